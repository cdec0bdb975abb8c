import json

import pytest

from graphs.hlo.kind import HloKind
from graphs.hlo.views.changes import ChangesExplorer
from graphs.hlo.views.explorer import ModuleExplorer
from graphs.hlo.views.outline import Outline
from hearth.errors import BadRequest
from hearth.inputs import Source
from hearth.options import Options
from tests.graphs.modules import SMALL, layered, read


@pytest.fixture
def small(tmp_path):
    return read(tmp_path, SMALL)


def exported(document, **options):
    graph = json.loads(document.export("json", Options(options)))
    return [node["id"] for node in graph["nodes"]], graph["edges"]


def drawn(document, **options):
    return ModuleExplorer(document.module).page(Options(options)).drawing


def boxes_of(drawing):
    return {box.id: box for box in drawing.boxes}


def test_full_has_every_instruction_and_every_use(small):
    nodes, edges = exported(small, full="1")
    assert len(nodes) == 11
    assert [edge["operand"] for edge in edges if (edge["from"], edge["to"]) == ("product", "square")] == [0, 1]
    assert [edge for edge in edges if edge.get("control")] == [{"from": "product", "to": "total", "control": True}]
    assert len(edges) == 13


def test_it_speaks_xlas_visual_language(small):
    drawing = drawn(small)
    boxes, edges = boxes_of(drawing), {(edge.source, edge.target): edge for edge in drawing.edges}
    tones = [boxes[name].tone for name in ("a", "product", "activation", "total", "loop")]
    assert tones == ["orange", "deep-blue", "slate", "purple", "deep-green"]
    assert boxes.keys().isdisjoint({"zero", "result"})
    assert {"subcomputation: add", "operand 1 = f32[] 0"} <= set(boxes["total"].lines)
    assert "operand 0 = element 0 of loop" in boxes["out"].lines
    assert (edges["b", "product"].head_label, edges["b", "product"].hollow) == ("1", False)
    assert edges["total", "packed"].hollow


def test_a_neighbourhood_goes_both_ways_and_marks_its_edge(small):
    assert set(exported(small, around="square", radius="1", full="1")[0]) == {"product", "square", "activation"}
    boxes = drawn(small, around="packed", radius="1").boxes
    assert [(box.id, box.dashed, box.focus) for box in boxes] == [
        ("total", True, False),
        ("packed", False, True),
        ("loop", True, False),
    ]
    assert boxes[0].opens["around"] == "total"


def test_between_holds_all_paths_and_nothing_else(small):
    expected = {"b", "product", "square", "activation"}
    assert set(exported(small, between=["b", "activation"])[0]) == expected
    assert set(exported(small, between=["activation", "b"])[0]) == expected
    assert drawn(small, between=["a", "b"]).title.startswith("No path")


def test_a_fusion_opens_in_place_and_its_operands_reach_its_parameters(small):
    drawing = drawn(small, open="activation")
    pairs = {(edge.source, edge.target) for edge in drawing.edges}
    assert {("square", "activation/p"), ("b", "activation/q"), ("activation/t", "total")} <= pairs
    assert [cluster.id for cluster in drawing.clusters] == ["activation"]


def test_a_loop_is_stepped_into_with_a_way_back(small):
    page = ModuleExplorer(small.module).page(Options(boxes_of(drawn(small))["loop"].opens))
    assert "now" in boxes_of(page.drawing)
    assert [link.label for link in page.breadcrumb] == ["small", "loop", "body"]


@pytest.mark.parametrize(
    "options",
    [{"around": "no"}, {"computation": "no"}, {"between": "a"}, {"between": ["a", "now"]}, {"colour": "time"}],
)
def test_wrong_options_are_refused(small, options):
    with pytest.raises(BadRequest):
        small.view("graph", Options(options))


def test_opening_groups_leads_to_every_operation_in_small_pictures(tmp_path):
    document = read(tmp_path, layered(45))
    explorer, pending, seen = ModuleExplorer(document.module), [{}], set()
    for state in pending:
        drawing = explorer.page(Options(state)).drawing
        assert len(drawing.boxes) <= 40
        pending += [{"open": box.id} for box in drawing.boxes if box.shape == "stack" and box.id not in seen]
        seen |= boxes_of(drawing).keys()
    assert {f"{name}_{layer}" for name in ("dot", "out") for layer in range(1, 46)} <= seen


def test_the_overview_is_a_chain_where_the_model_is_one(tmp_path):
    drawing = drawn(read(tmp_path, layered(200)))
    assert [box.title for box in drawing.boxes[:2]] == ["layer_1 … layer_20", "layer_21 … layer_40"]
    assert drawing.boxes[0].lines == ["20 scopes · 20.5 kFLOP · 10.0%"]
    assert [(edge.source, edge.target) for edge in drawing.edges] == [
        (one.id, other.id) for one, other in zip(drawing.boxes, drawing.boxes[1:], strict=False)
    ]


def test_a_scope_from_a_table_is_revealed_by_its_panel(tmp_path):
    explorer = ModuleExplorer(read(tmp_path, layered(200)).module)
    panel = explorer.panel("scope:jit(f)/layer_77", Options())
    assert panel.box in boxes_of(explorer.page(Options(panel.reveal)).drawing)
    assert panel.history == ("jit(f)/layer_77", "")


def test_the_flame_graph_adds_up_to_the_module(small):
    profile = ModuleExplorer(small.module).flame(Options())
    assert [metric.total for metric in profile.metrics] == list(small.module.wholes.values())


def test_a_diff_draws_only_the_change_and_its_neighbours(tmp_path):
    base, head = read(tmp_path, layered(50)), read(tmp_path, layered(50, lambda at: "sine" if at == 20 else "tanh"))
    explorer = ChangesExplorer(HloKind().diff(base, head, Options()).changes)
    boxes = boxes_of(explorer.page(Options()).drawing)
    assert {name: box.tone for name, box in boxes.items()} == {"dot_20": "grey", "out_20": "changed", "dot_21": "grey"}
    assert explorer.panel("out_20", Options()).sections[0].text == "opcode\n− tanh\n+ sine"


def test_a_removed_instruction_is_drawn_with_its_former_edges(tmp_path):
    with_copy = SMALL.replace(
        "square = f32[64,64] multiply(product, product)",
        "c = f32[64,64] copy(product)\n" + "square = f32[64,64] multiply(c, c)",
    )
    difference = HloKind().diff(read(tmp_path, with_copy), read(tmp_path, SMALL), Options())
    drawing = ChangesExplorer(difference.changes).page(Options()).drawing
    assert boxes_of(drawing)["c"].tone == "removed"
    marked = {(edge.source, edge.target, edge.tone) for edge in drawing.edges if edge.tone != "plain"}
    assert marked == {("product", "c", "removed"), ("c", "square", "removed"), ("product", "square", "added")}


@pytest.mark.parametrize(
    "name",
    ["generated/resnet50.after.hlo.zst", "generated/deep_chain.before.hlo.gz", "public/tpu_maxtext_llama3_8b.hlo"],
)
def test_large_real_modules_start_from_a_few_boxes(shared, name):
    document = HloKind().read(Source.from_path(shared / "hlo" / name), Options())
    drawing = json.loads(document.view("first", Options()))["drawing"]
    assert 5 <= len(drawing["boxes"]) <= 40
    assert drawing["width"] < 2200


def test_xlas_own_drawing_keeps_its_nodes_edges_and_focus(shared):
    drawing = drawn(HloKind().read(Source.from_path(shared / "reference/resnet-hlo-paths.svg"), Options()))
    assert (len(drawing.boxes), len(drawing.edges)) == (14, 18)
    assert [box.id for box in drawing.boxes if box.focus] == ["custom-call.160", "fusion.292"]


def test_a_large_inner_computation_has_groups_of_its_own(tmp_path):
    text = layered(60).replace("ENTRY main", "inner") + (
        "\nENTRY main { x = f32[8,8] parameter(0)  y = f32[8,8] call(x, x), to_apply=inner\n"
        "ROOT z = f32[8,8] call(y, y), to_apply=inner }"
    )
    page = json.loads(read(tmp_path, text).view("graph", Options({"computation": "inner"})))
    panels = dict(page["panels"])
    assert sum(int(dict(panels[box["select"]]["facts"])["Operations"]) for box in page["drawing"]["boxes"]) == 120


def test_an_arrow_through_a_tuple_comes_from_its_own_element(tmp_path):
    lines = ["x = f32[4] parameter(0)"]
    lines += [f'{name} = f32[4] negate(x), metadata={{op_name="f/{name}/neg"}}' for name in "ab"]
    lines += ["both = (f32[4], f32[4]) tuple(a, b)", "held = (f32[4], f32[4]) opt-barrier(both)"]
    lines += ["second = f32[4] get-tuple-element(held), index=1", "user = f32[4] abs(second)"]
    module = read(tmp_path, "ENTRY e {\n" + "\n".join(lines) + "\n}").module
    links = Outline(module, module.entry).links.tolist()
    assert [(module.ids[maker], module.ids[user], size) for maker, user, size in links] == [("b", "user", 16)]
