from textwrap import indent

import pytest

from graphs.hlo.readers.proto_schema import messages
from hearth.errors import UnreadableInput
from tests.hlo.samples import DOT, NONE, PROTO_AS_TEXT, STABLEHLO, diff, info, module_proto, read, size


def test_a_proto_equals_its_text():
    assert size(diff(PROTO_AS_TEXT, module_proto()).data(NONE)) == 0


def test_an_hlo_proto_gives_what_xla_allocates():
    wrapped = messages()["Hlo"](module=module_proto(), buffers={"allocations": [{"size": 64}, {"size": 8}]})
    data = info(wrapped.SerializeToString())
    assert (data["format"], data["instructions"], data["allocated_bytes"]) == ("hlo-proto", 4, 72)


@pytest.mark.parametrize(("operand", "message"), [(2**33 + 4, "depends on itself"), (5, "refers to a missing")])
def test_a_proto_with_a_bad_operand_is_refused(operand, message):
    with pytest.raises(UnreadableInput, match=message):
        read(module_proto(lambda instructions: instructions[1].operands.append(operand)))


def test_stablehlo_counts_as_mlir_does():
    data = info(STABLEHLO)
    assert data == info(STABLEHLO.replace(" init: ", "\xa0init:\xa0").replace("applies ", "applies\xa0"))
    assert (data["computations"], data["instructions"], data["edges"]) == (2, 16, 19)
    assert (data["opcodes"]["stablehlo.add"], data["opcodes"]["func.return"]) == (2, 2)


def test_stablehlo_has_costs_scopes_and_lines():
    document = read(STABLEHLO)
    assert document.data(NONE)["flops_executed"] == 5 * (128 + 2) + 15
    module = document.module
    product = module.plain_opcodes.index("dot")
    assert module.scopes[product] == ("jit(f)", "while", "body", "jit(square)", "inner")
    assert str(module.source(product)) == "/app/model.py:7"


@pytest.mark.parametrize("text", [STABLEHLO, STABLEHLO.partition("\n")[2], DOT], ids=["locations", "mlir", "dot"])
@pytest.mark.parametrize(
    "paste",
    [
        lambda text: indent(text, "    "),
        lambda text: text.replace(" ", "\xa0"),
        lambda text: f"Here:\n```\n{text}```\n",
    ],
    ids=["indented", "non-breaking", "fenced"],
)
def test_a_pasted_module_keeps_its_scopes_and_lines(text, paste):
    assert read(paste(text)).report(NONE) == read(text).report(NONE)


@pytest.mark.parametrize("text", [STABLEHLO.partition("\n")[2], DOT], ids=["mlir", "dot"])
def test_a_module_may_follow_a_loggers_prefix(text):
    assert info("I0101 dump.cc:12] " + text) == info(text)


def test_stablehlo_diffs_by_structure():
    assert size(diff(STABLEHLO, STABLEHLO.replace("%3", "%30")).data(NONE)) == 0
    changed = diff(STABLEHLO, STABLEHLO.replace("%0#1", "%arg0")).data(NONE)["changed"]
    assert changed == [{"base": "1", "head": "1", "fields": ["operands"]}]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (STABLEHLO.replace("add %i,", "add %j,"), "line 12: `%j` is not defined"),
        (STABLEHLO[: STABLEHLO.index("    } do")], "line 10: The text ends in the middle"),
    ],
)
def test_broken_stablehlo_is_refused_with_its_line(text, message):
    with pytest.raises(UnreadableInput, match=message):
        read(text)


def test_a_drawing_gives_back_its_fusions_and_marks():
    module = read(DOT).module
    assert module.partial
    assert [module.text(index) for index in range(5)] == [
        "%param_0 = f32[8]{0} parameter(0)",
        "ROOT %mul.2 = f32[8]{0} multiply(%param_0), operand 0=f32[] 2",
        "%x.1 = f32[8]{0} parameter(0)",
        "%fusion.1 = f32[8]{0} fusion(%x.1), kind=kLoop, calls=%fused_fusion.1",
        "ROOT %tanh.3 = f32[8]{0} tanh(%fusion.1)",
    ]
    assert (module.cut_nodes, module.focus, module.operand_numbers[1]) == ([2], [4], [1])
    assert str(module.source(3)) == "/app/model.py:9"
