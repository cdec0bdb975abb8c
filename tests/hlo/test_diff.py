import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.hlo.samples import DOT_FLOPS, KIND, LAYERS, LOOP, NONE, breaches, diff, read, size, trace

ARITIES = {"parameter": 0, "constant": 0, "tanh": 1, "negate": 1, "add": 2, "subtract": 2}
WITH_COPY = LAYERS.replace("  ROOT %second", "  %copy = f32[8,16]{0,1} copy(%fusion)\n  ROOT %second").replace(
    "dot(%fusion", "dot(%copy"
)
FUSED = LAYERS[LAYERS.index("%fused (") : LAYERS.index("ENTRY")]
INSIDE = FUSED[FUSED.index("  %square") : FUSED.rindex("}")].replace("%p", "%first").replace("ROOT %tanh", "%fusion")
BROKEN = LAYERS.replace("  %fusion = f32[8,16]{1,0} fusion(%first), kind=kLoop, calls=%fused\n", INSIDE).replace(
    FUSED, ""
)


@st.composite
def graphs(draw):
    """Few opcodes and one shape, so that most instructions look alike. Some are dead."""
    nodes = [("parameter", ())]
    for opcode in draw(st.lists(st.sampled_from(sorted(ARITIES)), min_size=1, max_size=30)):
        nodes.append((opcode, tuple(draw(st.integers(0, len(nodes) - 1)) for _ in range(ARITIES[opcode]))))
    return nodes


def written(nodes, random=None):
    """With `random`, under other names and in another valid order."""
    names, order = list(range(len(nodes))), []
    waiting = list(names)
    if random:
        random.shuffle(names)
        random.shuffle(waiting)
    while waiting:
        order.append(next(index for index in waiting if {*nodes[index][1]} <= {*order}))
        waiting.remove(order[-1])
    lines = []
    for index in order:
        opcode, operands = nodes[index]
        literals = {"parameter": str([each for each, _ in nodes[:index]].count("parameter")), "constant": "1"}
        inside = literals.get(opcode, ", ".join(f"v{names[operand]}" for operand in operands))
        lines.append(f"{'ROOT' * (index == len(nodes) - 1)} v{names[index]} = f32[] {opcode}({inside})")
    return "ENTRY e {\n" + "\n".join(lines) + "\n}"


@given(graphs(), st.randoms(use_true_random=False))
def test_renumbering_and_reordering_change_nothing(nodes, random):
    assert size(diff(written(nodes), written(nodes, random)).data(NONE)) == 0


@given(graphs(), graphs())
def test_a_diff_applied_to_the_base_gives_the_head(first, second):
    changes = diff(written(first), written(second)).changes
    base, head, changed = changes.base, changes.head, {change.head for change in changes.changed}
    for new, old in enumerate(changes.base_of):
        if new not in changed and new not in changes.added:
            assert base.instructions[old].opcode == head.instructions[new].opcode
    edges = [(operand, user) for user, each in enumerate(base.instructions) for operand in each.operands]
    for edge in changes.removed_edges:
        edges.remove(edge)
    edges = [(changes.head_of[operand], changes.head_of[user]) for operand, user in edges] + changes.added_edges
    assert sorted(edges) == sorted(
        (operand, user) for user, each in enumerate(head.instructions) for operand in each.operands
    )
    assert all(finding.sentence for finding in changes.findings)


@given(st.integers(2, 40), st.data())
def test_one_edit_among_identical_layers_is_one_change(layers, data):
    nodes = [("parameter", ())]
    for _ in range(layers):
        last = len(nodes) - 1
        nodes += [("parameter", ()), ("subtract", (last, last + 1)), ("tanh", (last + 2,)), ("add", (last, last + 3))]
    place = 4 * data.draw(st.integers(0, layers - 1)) + 3
    edited = [*nodes[:place], ("negate", nodes[place][1]), *nodes[place + 1 :]]
    found = diff(written(nodes), written(edited, data.draw(st.randoms(use_true_random=False)))).data(NONE)
    assert (size(found), found["changed"][0]["base"]) == (1, f"v{place}")


@pytest.mark.parametrize(
    ("old", "new", "changed"),
    [
        ("constant(3)", "constant(4)", {"stride": ["literal"]}),
        ("=LT", "=LE", {"below": ["direction"]}),
        ("compare(i, limit)", "compare(limit, i)", {"below": ["operands"]}),
        ("f32[4,4] dot", "f32[4,4]{0,1} dot", {"product": ["layout"]}),
        ("f32[4,4] dot", "f32[4,4]{1,0} dot", {}),
        ("add(i, stride)", "add(i, stride), control-predecessors={m}", {"next": ["control"]}),
        ("add(i, stride)", 'add(i, stride), metadata={op_name="a/b"}', {}),
        ("condition=test, body=step", "body=step, condition=test", {}),
    ],
)
def test_a_change_names_its_field(old, new, changed):
    data = diff(LOOP, LOOP.replace(old, new)).data(NONE)
    assert {each["head"]: each["fields"] for each in data["changed"]} == changed
    assert size(data) == len(changed)


@pytest.mark.parametrize(
    "edited",
    [
        "a = f32[] parameter(1) b = f32[] parameter(0) n = f32[] negate(a) ROOT s = f32[] subtract(n, b)",
        "a = f32[] parameter(0) b = f32[] parameter(1) ROOT n = f32[] negate(a) s = f32[] subtract(n, b)",
    ],
    ids=["parameters", "root"],
)
def test_the_same_instructions_with_another_meaning_differ(edited):
    first = "a = f32[] parameter(0) b = f32[] parameter(1) n = f32[] negate(a) ROOT s = f32[] subtract(n, b)"
    assert size(diff(f"ENTRY e {{ {first} }}", f"ENTRY e {{ {edited} }}").data(NONE)) in (1, 2)


def test_an_added_copy_leads_to_its_users_line():
    difference = diff(LAYERS, WITH_COPY)
    data, [culprit] = difference.data(NONE), difference.culprits()
    assert (data["added"], data["removed_edges"]) == (["copy"], [["fusion", "second"]])
    assert data["summary"] == "`copy` added in `jit(step)/dense_1` (model.py:11). Bytes accessed +20.0%, copies +1."
    assert (culprit.name, culprit.file, culprit.line, culprit.select) == (
        "jit(step)/dense_1",
        "/app/model.py",
        11,
        "copy",
    )
    assert "copies" in breaches(read(LAYERS), read(WITH_COPY))
    assert diff(WITH_COPY, LAYERS).culprits() == []


def test_a_broken_fusion_leads_to_its_line():
    [culprit] = diff(LAYERS, BROKEN).culprits()
    assert (culprit.file, culprit.line) == ("/app/model.py", 12)
    assert culprit.detail.startswith("multiply and tanh no longer fused")
    assert "kernels" in breaches(read(LAYERS), read(BROKEN))


def test_a_batch_change_is_one_finding():
    [finding] = diff(LAYERS, LAYERS.replace("[8,", "[24,")).changes.findings
    assert finding.sentence == "The batch size went from 8 to 24, which changes 7 instructions"
    assert finding.flops == 2 * (2 * DOT_FLOPS + 128)


def test_a_longer_loop_carries_the_cost_of_its_unchanged_body():
    [finding] = diff(LOOP, LOOP.replace("constant(10)", "constant(30)")).changes.findings
    assert finding.flops == 6 * 130


def test_measured_time_is_compared_by_instruction():
    base, head = (read(LAYERS, trace(("first", 0, length), ("second", 50, 5))) for length in (5, 15))
    report = KIND.diff(base, head, NONE).report(NONE)
    assert report.headline.endswith("measured time +100.0%.")
    assert report.tables[-1].rows == [["first", 5000, 15000, 10000]]


def layered(*steps):
    """Two layers of the same steps, each an opcode, its primitive and its source line."""
    lines = ["v0 = f32[64,64] parameter(0)"]
    for layer in ("one", "two"):
        for opcode, primitive, line in steps:
            operands = ", ".join([f"v{len(lines) - 1}"] * (2 if opcode == "dot" else 1))
            dimensions = "lhs_contracting_dims={1}, rhs_contracting_dims={0}, " * (opcode == "dot")
            metadata = f'op_name="f/{layer}/{primitive}" source_file="m.py" source_line={line}'
            lines.append(f"v{len(lines)} = f32[64,64] {opcode}({operands}), {dimensions}metadata={{{metadata}}}")
    return "ENTRY e {\n" + "\n".join(lines) + "\n}"


def test_a_new_line_is_blamed_once_for_what_it_did_to_the_lines_around_it():
    base = layered(("tanh", "tanh", 1), ("negate", "neg", 2))
    head = layered(("tanh", "tanh", 1), ("abs", "abs", 2), *[("negate", "neg", 3)] * 4)
    (culprit,) = diff(base, head).culprits()
    assert (culprit.file, culprit.line) == ("m.py", 2)
    assert "in 1 more scope" in culprit.detail


def test_a_new_line_is_not_blamed_for_more_products_at_an_old_one():
    base = layered(("tanh", "tanh", 1), ("dot", "dot_general", 2))
    head = layered(("tanh", "tanh", 1), ("abs", "abs", 2), *[("dot", "dot_general", 3)] * 2)
    assert [culprit.line for culprit in diff(base, head).culprits()] == [3, 2]


def test_the_headline_leads_with_the_cause_however_many_findings_there_are():
    base = layered(("tanh", "tanh", 1), ("negate", "neg", 2))
    summary = diff(base, layered(("sine", "tanh", 1), ("abs", "neg", 2))).data(NONE)["summary"]
    assert (
        summary == "`tanh` became `sine` in `f/one` (m.py:1), with 3 smaller findings. FLOPs and bytes are unchanged."
    )


def test_swapped_fusions_are_one_change_and_not_two_new_insides():
    text = """f { p = f32[4] parameter(0) r = f32[4] tanh(p) } g { p = f32[4] parameter(0) r = f32[4] abs(p) }
      ENTRY e { x = f32[4] parameter(0) a = f32[4] fusion(x), calls=f b = f32[4] fusion(x), calls=g
        d = f32[4] subtract(a, b) }"""
    data = diff(text, text.replace("(a, b)", "(b, a)")).data(NONE)
    assert (size(data), data["changed"]) == (1, [{"base": "d", "head": "d", "fields": ["operands"]}])
