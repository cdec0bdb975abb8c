import json

import pytest

from hearth.errors import BadRequest
from hearth.kinds import Match
from hearth.options import Options
from tests.hlo.samples import KIND, LAYERS, LOOP, NONE, read, source, tar, trace

STEP = "module_0007.jit_step"
FILES = {
    f"{STEP}.before_optimizations.txt": LAYERS.replace(" tanh(", " sine("),
    f"{STEP}.0003.after_layout.after_algsimp.before_dce.txt": LAYERS.replace(" tanh(", " cosine("),
    f"{STEP}.sm_8.0_gpu_after_optimizations.txt": LAYERS,
    f"{STEP}.sm_8.0_gpu_after_optimizations-buffer-assignment.txt": "allocation 0: size 40,\nallocation 1: size 2,\n",
    f"{STEP}.ir-with-opt.ll": "define void @f()",
    "module_0009.loop.sm_8.0_gpu_after_optimizations.txt": LOOP,
}
DUMP = tar({f"dump/{name}": content for name, content in FILES.items()})
EVENTS = (("first", 0, 5), ("fusion", 10, 8), ("second", 12, 2), ("first", 20, 1))


def test_the_main_optimised_module_is_the_default():
    data = read(DUMP).data(NONE)
    assert (data["module"], data["pass"], data["allocated_bytes"]) == ("jit_step", "sm_8.0_gpu_after_optimizations", 42)
    assert data["modules"] == [
        {"name": "jit_step", "passes": ["before_optimizations", "0003.after_algsimp", data["pass"]]},
        {"name": "loop", "passes": [data["pass"]]},
    ]


@pytest.mark.parametrize(
    ("text", "allocated"),
    [
        ("  allocation 0:\xa0size 40,\r\n\x1b[1mallocation 1: size 2,\r\n", 42),
        ("allocation 0: size 40,\nallocation 1: sighs 2,\nallocation 2: size 2,\n", None),
    ],
    ids=["pasted", "damaged"],
)
def test_what_xla_allocates_is_right_or_absent(text, allocated):
    files = FILES | {f"{STEP}.sm_8.0_gpu_after_optimizations-buffer-assignment.txt": text}
    assert read(tar(files)).module.allocated_bytes == allocated


def test_a_stored_dump_still_has_every_module_and_pass():
    stored = KIND.unpack(read(DUMP).pack())
    assert stored.data(Options({"module": "loop"}))["root"] == "loop"
    compared = stored.data(Options({"against": "before_opt", "pass": "algsimp"}))
    assert compared["summary"].startswith("`sine` became `cosine`")


def test_the_command_compares_two_passes_of_a_folder(hearth, tmp_path):
    for name, content in FILES.items():
        (tmp_path / name).write_text(content)
    done = hearth("diff", tmp_path, tmp_path, "--against", "0003", "--format", "json")
    assert json.loads(done.stdout)["changed"] == [{"base": "tanh", "head": "tanh", "fields": ["opcode"]}]


@pytest.mark.parametrize(
    ("options", "message"),
    [({"pass": "optimizations"}, "Several passes"), ({"module": "../x"}, "There are: jit_step, loop")],
)
def test_an_unclear_choice_lists_the_choices(options, message):
    with pytest.raises(BadRequest, match=message):
        read(DUMP).data(Options(options))


def test_dumps_compare_by_module_name_whatever_their_numbers():
    head = tar({"module_0001.loop.cpu_after_optimizations.txt": LOOP, "notes.txt": "hello"})
    assert KIND.diff(read(DUMP), read(head), NONE).changes.findings == []


@pytest.mark.parametrize(
    ("files", "match"),
    [
        ({"a.hlo": LOOP, "b.txt": "hello"}, Match.SURE),
        ({"a.h": "#include <b.h>", "tests/a.hlo": LOOP}, Match.NO),
        ({"a.txt": "hello", "b.pb": b"\n\x01a"}, Match.NO),
    ],
)
def test_only_an_archive_of_modules_is_hlo(files, match):
    assert KIND.recognise(source(tar(files))) == match


def test_a_trace_gives_total_and_self_time():
    assert read(LAYERS, trace(*EVENTS)).data(NONE)["measured"] == {
        "first": {"count": 2, "total_ns": 6000, "self_ns": 6000},
        "fusion": {"count": 1, "total_ns": 8000, "self_ns": 6000},
        "second": {"count": 1, "total_ns": 2000, "self_ns": 2000},
    }


def test_the_headline_gives_one_runs_time_and_the_panel_says_that_it_adds_up_runs():
    document = read(LAYERS, trace(("first", 0, 5), ("first", 10, 7)))
    assert "per run, measured at 6 µs" in document.report(NONE).headline
    assert json.loads(document.view("first", NONE))["start"]["facts"][0] == ["Measured time, 2 runs", "12 µs"]


def test_two_files_of_one_recording_count_once():
    assert read(LAYERS, trace(*EVENTS), trace(*EVENTS)).data(NONE) == read(LAYERS, trace(*EVENTS)).data(NONE)


def test_a_trace_inside_a_dump_times_only_the_last_pass():
    document = read(tar(FILES | {"host.trace.json": trace(*EVENTS)}))
    assert document.data(NONE)["measured"]["first"]["total_ns"] == 6000
    assert "measured" not in document.data(Options({"pass": "algsimp"}))


@pytest.mark.parametrize(
    ("other", "warnings"),
    [
        (trace(*EVENTS, module="jit_other"), 1),
        (trace(("first", 0, 1), ("fusion.9", 1, 1), ("dot.7", 2, 1)), 1),
        ('{"traceEvents": [{"ph": "X", "name": "Frontend", "ts": 1, "dur": 2}]}', 0),
    ],
    ids=["another module", "another compilation", "not XLA's"],
)
def test_a_trace_that_does_not_fit_is_left_out(other, warnings):
    data = read(LAYERS, other).data(NONE)
    assert "measured" not in data
    assert len(data["warnings"]) == warnings


def test_the_viewer_gets_the_difference_between_two_passes():
    stored = KIND.unpack(read(DUMP).pack())
    assert b"cosine" in stored.view("first", Options({"against": "algsimp"}))
    assert b"cosine" not in stored.view("first", NONE)
