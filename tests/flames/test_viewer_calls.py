"""The call graph: its numbers against a plain list of stacks, its layout, and its use."""

import base64
import itertools
from collections import defaultdict

from hypothesis import given, settings
from hypothesis import strategies as st

from flames import views
from hearth.options import Options
from tests.flames.pictures import SHOP, difference_of, profile_of

stacks = st.dictionaries(
    st.lists(st.sampled_from("abcdefg"), min_size=1, max_size=9).map(";".join), st.integers(1, 99), min_size=1
)
CALL_GRAPH = """async ([packed, boxCount, centre]) => {
  const modules = ["payload", "tree", "calls"].map((name) => loadModule(`flames/${name}.js`));
  const [{ readProfile }, { CallTree }, { callGraph }] = await Promise.all(modules);
  const profile = await readProfile(await fetch(`data:;base64,${packed}`));
  const [{ names }, [{ values, baseValues }]] = [profile.functions, profile.metrics];
  const tree = new CallTree(profile, [values, baseValues], { focus: [] });
  const graph = callGraph(tree, { boxCount, centre: names.indexOf(centre), measure: (head, base) => head + base });
  return {
    boxes: graph.rows.map((row) => names[row]),
    calls: graph.calls.map((one) => [names[one.caller] + names[one.callee], [one.base, one.head, one.isIndirect]]),
    recursive: [...graph.recursive].map((row) => names[row]),
    hidden: graph.hiddenCalls,
  };
}"""
LAY_OUT = """async ([sizes, ends, width]) => {
  const { layOutLayers } = await loadModule("flames/layers.js");
  const blocks = sizes.map(([width, height]) => ({ width, height }));
  const arrows = ends.map(([from, to]) => ({ from: blocks[from], to: blocks[to], thickness: 2 }));
  const size = layOutLayers(blocks, arrows, { width, height: 700 });
  const edges = blocks.map(({ x, y, width, height }) => [x - width / 2, y, x + width / 2, y + height]);
  return [size, edges, arrows.map(({ points }) => points)];
}"""


def plain_calls(sides, boxes):
    """By caller and callee: the base's value, the head's, and whether a function was skipped."""
    calls = defaultdict(lambda: [0, 0, False])
    for side, weighted in enumerate(sides):
        for stack, value in weighted.items():
            kept = [(depth, name) for depth, name in enumerate(stack.split(";")) if name in boxes]
            steps = [(caller + callee, end - start > 1) for (start, caller), (end, callee) in itertools.pairwise(kept)]
            for pair in dict(steps):
                calls[pair][side] += value
                calls[pair][2] |= (pair, True) in steps
    return calls


def boxes(page):
    return {" ".join(text.split()) for text in page.locator(".flames-function").all_inner_texts()}


def arrows(page, selector="g"):
    return {" ".join(text.split()) for text in page.locator(f".flames-calls {selector} title").all_text_contents()}


def test_the_calls_agree_with_plain_python(viewer, page):
    viewer.open(profile_of({"a": 1}))

    @settings(max_examples=100)
    @given(stacks, stacks, st.integers(1, 7), st.sampled_from("abcdefg"))
    def check(base, head, count, centre):
        packed = base64.b64encode(views.diff_view(difference_of(base, head), "tree", Options())).decode()
        graph = page.evaluate(CALL_GRAPH, [packed, count, centre])
        functions = set(";".join([*base, *head]).split(";"))
        assert len(set(graph["boxes"])) == min(count, len(functions))
        assert (centre in graph["boxes"]) == (centre in functions)
        expected = plain_calls([base, head], graph["boxes"])
        assert set(graph["recursive"]) == {name for name in functions if expected.pop(name * 2, None)}
        assert graph["calls"] == [[pair, expected[pair]] for pair, _ in graph["calls"]]
        assert len(graph["calls"]) + graph["hidden"] == len(expected)
        assert {pair[1] for pair, _ in graph["calls"]} == {pair[1] for pair in expected}

    check()


def test_boxes_never_overlap_and_arrows_pass_beside_them(viewer, page):
    viewer.open(profile_of({"a": 1}))
    sizes = st.lists(st.tuples(st.integers(30, 400), st.integers(30, 60)), min_size=10, max_size=10)
    pairs = st.lists(st.sampled_from(list(itertools.permutations(range(10), 2))), unique=True, max_size=25)

    @given(sizes, pairs, st.sampled_from([300, 1400]))
    def check(sizes, ends, width):
        size, blocks, lines = page.evaluate(LAY_OUT, [sizes, ends, width])
        for left, top, right, bottom in blocks:
            assert 0 <= left < right <= size["width"] and 0 <= top < bottom <= size["height"]
            assert not any(left < x < right and top + 1e-6 < y < bottom - 1e-6 for line in lines for x, y in line)
        for one, other in itertools.combinations(blocks, 2):
            assert one[2] < other[0] or other[2] < one[0] or one[3] < other[1] or other[3] < one[1]
        for pair, line in zip(ends, lines, strict=True):
            for block, (x, y) in zip(pair, (line[0], line[-1]), strict=True):
                left, top, right, bottom = blocks[block]
                assert left < x < right and y in (top, bottom)

    check()


def test_a_click_opens_the_neighbourhood_and_a_second_the_sandwich(viewer, page):
    viewer.open(profile_of(SHOP))
    viewer.press("Call graph")
    assert {"main 95.0%", "parse 40.0% · self 10.0%", "read self 50.0%", "idle self 5.0%"} < boxes(page)
    assert "render → read Total 20.0% 20 samples" in arrows(page)
    page.click(".flames-function:has-text('render')")
    page.reload()
    assert viewer.text(".flames-caption span") == "In the stacks through render: 4 functions"
    assert boxes(page) == {"main 55.0%", "render 55.0%", "Draw self 35.0%", "read self 20.0%"}
    page.click("[aria-current]")
    assert viewer.rows(1) == [["render"], ["Draw", "read"]]
    page.go_back()
    viewer.press("Reset zoom")
    assert viewer.text(".flames-caption span") == "6 functions"


def test_the_keyboard_follows_the_heaviest_arrows(viewer, page):
    viewer.open(profile_of(SHOP), "hide=idle")
    page.keyboard.press("5")
    page.focus(".flames-function:has-text('parse')")
    for key in ["ArrowUp", "ArrowDown", "Enter", "ArrowDown"]:
        page.keyboard.press(key)
    assert "select=render" in page.url
    assert viewer.text(":focus") == "Draw self 35.0%"


def test_it_says_what_it_leaves_out_and_a_search_brings_that_in(viewer, page):
    chain = ";".join(f"pass{depth}" for depth in range(40))
    profile = profile_of({f"main;{chain};work;work": 9990, "main;rare": 10})
    viewer.open(profile, "view=calls")
    assert viewer.text(".flames-caption span") == "24 of 43 functions, with 99.9% of all self"
    assert "work ↻ self 99.9%" in boxes(page)
    assert any(title.endswith("→ … → work Total 99.9% 9,990 samples") for title in arrows(page, ".indirect"))
    page.fill("[type=search]", "rare")
    assert viewer.text(".found") == "rare self 0.1%"
    viewer.press("More")
    assert viewer.text(".flames-caption span") == "43 functions"
    assert arrows(page, ".indirect") == set()


def test_a_diff_shows_the_changes(viewer, page):
    base, head = {"main;legacy": 20, "main;render": 40}, {"main;render": 100, "main;audit": 60}
    viewer.open(difference_of(base, head), "view=calls")
    assert boxes(page) == {"main +100", "render self +60", "audit new self +60", "legacy removed self −20"}
    assert arrows(page, ".better") == {"main → legacy Total −20 20 → 0"}
    viewer.press("By share")
    assert "render self −4.2 pt" in boxes(page)
