import re
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from flames import tree
from flames.kind import ProfileKind
from flames.model import Frame
from hearth.inputs import Source
from hearth.options import Options
from tests.flames.formats.samples import ALL, STACKS, read, stacks, svg

PATHS = st.dictionaries(st.text("abc", min_size=1, max_size=4), st.integers(1, 2000), min_size=1)


def boxes_of(values):
    """Each letter of a path is a frame."""
    boxes, left = {}, 0
    for path, value in sorted(values.items()):
        for depth in range(len(path) + 1):
            boxes.setdefault(path[:depth], [path[:depth] or "all", left, 0, depth])[2] += value
        left += value
    return list(boxes.values())


@given(PATHS, st.sampled_from([16, -16]), st.randoms())
def test_geometry_gives_the_tree_in_any_order_and_direction(values, step, chance):
    boxes = boxes_of(values)
    chance.shuffle(boxes)
    expected = {";".join(path[: end + 1] for end in range(len(path))): value for path, value in values.items()}
    assert stacks(read(svg(boxes, sum(values.values()), step))) == expected


@given(PATHS, st.randoms())
def test_every_frame_that_survives_a_cut_keeps_its_total(values, chance):
    root, *boxes = boxes_of(values)
    kept = chance.sample(boxes, chance.randint(1, len(boxes)))
    profile = read(svg([root, *kept], root[2]).removesuffix("</svg>\n") + "<g><tit")
    totals = Counter()
    for frame, total in zip(profile.frame, tree.totals(profile.parent, profile.metric().values), strict=True):
        totals[profile.frames[frame].name if frame >= 0 else "all"] += total
    assert all(totals[name] == value for name, _, value, _ in [root, *kept])


def test_a_lost_parent_and_a_lost_root_become_a_placeholder():
    profile = read(svg([("work", 1, 6, 2), ("leaf", 2, 4, 3)]).removesuffix("</svg>\n"))
    assert stacks(profile) == {"(lost frames)": 1, "(lost frames);work": 2, "(lost frames);work;leaf": 4}
    assert any("the total is an estimate" in warning for warning in profile.warnings)


@pytest.mark.parametrize("name", ["thread (23485)", "f (1 samples, 2%)", "g (a.py:3)"])
def test_a_name_may_look_like_a_count(name):
    assert stacks(read(svg([("all", 0, 7, 0), (name, 0, 7, 1)]))) == {name: 7}


def test_py_spy_names_give_places():
    assert read(svg([("all", 0, 7, 0), ("g (a.py:3)", 0, 7, 1)])).frames == [Frame("g (a.py:3)", "a.py", 3)]


def test_a_drawing_inside_a_web_page_opens():
    icon = '<svg width="9"><title>Logo</title></svg>'
    page = f"<!doctype html><style>{'p {} ' * 100_000}</style><p>An &nbsp; <svg> file<br>{icon}{svg()}{icon}</html>"
    profile = read(page)
    assert (stacks(profile), profile.warnings) == (STACKS, [])


@pytest.mark.parametrize("prefix", ["_orig_", "fg:orig_"])
def test_a_drawing_saved_after_a_zoom_reads_as_before_it(prefix):
    boxes = boxes_of({"ab": 5, "cd": 5})
    zoomed = re.sub(
        r'x="50.000" (y="\d+") width="50.000"',
        rf'x="0" \1 width="100" {prefix}x="50" {prefix}width="50"',
        svg(boxes, 10),
    )
    profile = read(zoomed)
    assert (prefix in zoomed, stacks(profile), profile.warnings) == (True, {"a;ab": 5, "c;cd": 5}, [])


def test_the_unit_names_the_metric():
    metric = read(svg().replace("samples", "us")).metric()
    assert (metric.name, metric.unit) == ("us", "microseconds")


@pytest.mark.parametrize("name", ALL)
def test_hearths_own_drawing_reads_back(name):
    original = read(ALL[name])
    drawing = ProfileKind().read(Source.from_bytes(ALL[name]), Options()).export("svg", Options())
    profile = read(drawing)
    assert (stacks(profile), profile.warnings) == (STACKS, [])
    assert (profile.metric().name, profile.metric().unit) == (original.metric().name, original.metric().unit)


def test_the_swift_drawing_keeps_its_total(shared):
    profile = read((shared / "reference/swift-flamegraph-cut-off.svg").read_bytes())
    assert profile.metric().total == 25_897
    assert "of 3,541 lost their parent" in profile.warnings[1]
