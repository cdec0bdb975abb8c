import gzip

import pytest

from hearth.errors import LimitExceeded, UnreadableInput
from hearth.kinds import Match
from tests.hlo.samples import KIND, LAYERS, LOOP, NONE, info, read, source


def entry(*lines):
    return "HloModule m\nENTRY e {\n" + "\n".join(lines) + "\n}\n"


def test_it_counts_over_all_computations():
    data = info(LAYERS)
    assert (data["entry"], data["computations"], data["instructions"], data["edges"]) == ("main", 2, 8, 8)
    assert data["opcodes"] == {"parameter": 3, "dot": 2, "multiply": 1, "tanh": 1, "fusion": 1}


@pytest.mark.parametrize(
    "saved",
    [
        LAYERS.replace("\n", "\r\n").encode("utf-8-sig"),
        LAYERS.encode("utf-16"),
        gzip.compress(LAYERS.encode()),
        "Bob's \"HLO, of step {3}\n\n" + LAYERS,
        LAYERS.replace("%", ""),
        LAYERS.replace("(%x, %w)", "(f32[8,16]{1,0} %x, /*index=1*/f32[16,16]{1,0} %w) // a } comment\n"),
    ],
    ids=["crlf", "utf-16", "gzip", "title", "no percent", "operand shapes"],
)
def test_a_file_as_users_save_it_reads_the_same(saved):
    assert KIND.recognise(source(saved)) == Match.SURE
    assert info(saved) == info(LAYERS)


def test_header_entry_and_root_are_optional():
    data = info("f {\n a = f32[] parameter(0) b = f32[] negate(a) }")
    assert (data["entry"], data["root"], data["partial"]) == ("f", "b", False)


def test_unknown_opcodes_and_attributes_are_kept():
    line = """ROOT %a = f32[] teleport(), note="} // , calls=%x", groups=mesh['x'=4] {'x'}, deep={{{{{{{{{1}}}}}}}}}"""
    assert read(entry(line)).module.text(0) == line


def test_the_source_is_the_innermost_line_outside_libraries():
    module = read(LAYERS).module
    first = module.find_instruction("first")
    assert [str(frame) for frame in module.stack(first)] == [
        "/venv/site-packages/flax/linear.py:700",
        "/app/model.py:11",
        "/app/train.py:5",
    ]
    assert str(module.source(first)) == "/app/model.py:11"
    assert module.scopes[module.find_instruction("fusion")] == ("jit(step)", "act")


def test_old_dumps_name_their_source_directly():
    line = r'a = f32[] constant(1), metadata={op_name="s\303\251/a[b=c/d]" source_file="C:\\m.py" source_line=7}'
    module = read(entry(line)).module
    assert (str(module.source(0)), module.scopes[0]) == ("C:\\m.py:7", ("sé",))


def test_a_repeated_name_is_qualified():
    module = read(LOOP).module
    assert {"test/i", "step/i", "limit"} <= {*module.ids}
    assert module.ids[module.find_instruction("m")] == "main/m"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (entry("/* two\nlines */ a = f32[] negate(b)"), "line 4: `a` uses `b`, which is not defined"),
        (entry("a = f32[] negate(a)"), "line 3: `a` uses itself"),
        (entry("a = f32[] constant(1)", "a = f32[] constant(1)"), "line 4: `a` is defined twice"),
        (entry("a = f32[] call(), to_apply=e"), "line 3: The computation `e` is not defined"),
        (entry("a = f32[] constant(1)", "<<<<<<< HEAD", "b = f32[] negate(a)"), "line 4: Expected an instruction"),
        (entry("a = f32[x] constant(1)"), "line 3: Expected an instruction"),
        (LAYERS[: LAYERS.index("dense_1")], "line 36: The text ends in the middle"),
    ],
)
def test_a_broken_module_is_refused_with_its_line(text, message):
    with pytest.raises(UnreadableInput, match=message):
        read(text)


def test_a_module_cut_between_computations_is_partial_and_has_no_budgeted_totals():
    document = read(LAYERS[: LAYERS.index("ENTRY")])
    assert document.data(NONE)["partial"]
    assert document.report(NONE).headline == "Part of `jit_step`: 3 instructions."
    assert [total.name for total in document.summarise(NONE).totals] == ["instructions"]


def test_a_second_module_is_not_dropped_silently():
    assert "What follows it was not read" in info(LOOP + LAYERS)["warnings"][0]


def test_nesting_past_the_limit_is_refused():
    with pytest.raises(LimitExceeded, match="HEARTH_MAX_HLO_NESTING"):
        read(entry("a = " + "(" * 5000 + ")" * 5000 + " parameter(0)"))


@pytest.mark.parametrize("other", ["main;HloModule parse;run 5\n", "xla::HloModule::Clone 1\n", "digraph G { a -> b }"])
def test_other_files_are_not_hlo(other):
    assert KIND.recognise(source(other)) == Match.NO


def test_packing_loses_nothing():
    document = read(LOOP)
    again = KIND.unpack(document.pack())
    assert (again.data(NONE), again.report(NONE)) == (document.data(NONE), document.report(NONE))
