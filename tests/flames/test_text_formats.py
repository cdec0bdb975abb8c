import gzip
import os
import subprocess

import pytest

from flames.kind import ProfileKind
from flames.model import Frame, FrameKind
from hearth.errors import UnreadableInput
from hearth.inputs import Source
from hearth.kinds import Match
from hearth.options import Options
from tests.flames.reference import folded, read

PERF = """\
my app  7/8 [001]    10.000000:       1000 cycles:u:
\tffffffff81000001 vfs_read+0x1f ([kernel.kallsyms])
\t            1a2b work(int)+0x3 (/bin/app)
\t            1a00 main (/bin/app)

my app  7/9 [000]    10.500000:       3000 cycles:u:
\t            7f00 [unknown] (/lib/libz.so)
\t            1a00 main (/bin/app)

"""
STACKS = ["my app;main;[libz.so] 3000", "my app;main;work(int);vfs_read 1000"]
DTRACE = """\
CPU     ID                    FUNCTION:NAME
  0  64091                        :tick-60s

  mysqld
              unix`read+0x2

              libc.so`read+0xa
              0x4005d0
                3
"""
BPFTRACE = """\
Attaching 1 probe...

@[
    vfs_read+12
    do_syscall_64+91
,
    read+20
    main+4
, my app]: 5
@[
    idle+1
, , swapper/0]: 2
"""


@pytest.mark.parametrize(
    "saved",
    [
        PERF,
        PERF.rstrip(),
        PERF.replace("\n", "\r\n").encode("utf-16"),
        PERF.replace("\n", "\r"),
        PERF.replace("\n", "\n\n"),
        PERF.replace("\n\n", "\n"),
        PERF.expandtabs(),
        "$ perf script\nNightly run 12\n\n# captured on: Thu Jul  7 20:48:39 2016\n" + PERF,
        "my app 7 9.0: PERF_RECORD_COMM: my app:7/7\nmy app 7 9.1: PERF_RECORD_MMAP2 7/7: [0x1(0x2)]: r-xp /a\n" + PERF,
        gzip.compress(PERF.encode("utf-8-sig")),
    ],
)
def test_perf_reads_the_same_however_it_was_saved(saved):
    assert (folded(saved), read(saved).warnings) == (STACKS, [])


def test_perf_keeps_threads_times_modules_and_kinds():
    profile = read(PERF).profile
    assert [thread.label for thread in profile.threads] == ["my app (8)", "my app (9)"]
    assert Frame("vfs_read", module="[kernel.kallsyms]", kind=FrameKind.KERNEL) in profile.frames
    metric = profile.metric()
    assert (metric.name, metric.unit, metric.samples) == ("cycles:u", "period", 2)
    assert metric.timeline.start.tolist() == [0, 0.5]


@pytest.mark.parametrize(
    ("text", "stacks"),
    [
        ("app 12     250000 cycles:\n\t1a f (/a)\n\napp 12          5 cycles:\n\t1a f (/a)\n", ["app;f 250005"]),
        ("pool 2 16440 cycles:\n\t1a f (/a)\n", ["pool 2;f 1"]),
        ("app 1/2 \n\t  1a0 f\n\t  1b0 main\n\napp 1/2 \n\t  1b0 main\n", ["app;main 1", "app;main;f 1"]),
        ("\t 1a f (/a)\n\t 1b main (/a)\n\n\t 1b main (/a)\n", ["main 1", "main;f 1"]),
        ("python3 \n\t 1a f (/a)\n\nbash \n\t 1b g (/a)\n", ["bash;g 1", "python3;f 1"]),
        ("app     250000 \n\t 1a f (/a)\n\napp          5 \n\t 1b f (/a)\n", ["app;f 250005"]),
        ("    250000 \n\t 1a f (/a)\n\n         5 \n\t 1b f (/a)\n", ["f 250005"]),
        ("13634 \n\t 1a f (/a)\n\n13634 \n\t 1a f (/a)\n", ["f 2"]),
        ("app 12 [001] K     3.5: cycles:\n\t1a f (/a)\napp 12 U     3.6: cycles:\n\t1a f (/a)\n", ["app;f 2"]),
        ("Title\n\n\t 1a f (/a)\n\t 1b g (/a)\n\n\t 1c h (/a)\n", ["g;f 1", "h 1"]),
        ("  app 12 3.5:            401136 main (/a)\n", ["app;main 1"]),
        ("app 12 [000] 3.5: sched:sched_switch: prev_comm=app ==> next_pid=0\n\t1a f (/a)\n", ["app;f 1"]),
        ("app 1 1.0: cycles:\n\t1a f+0x1 (inlined)\n\t1a g+0x1 (/a)\n", ["app;g;f_[i] 1"]),
        ("java 1 1.0: cycles:\n\t1a A::a->B::b (/tmp/perf-1.map)\n", ["java;A::a;B::b_[i] 1"]),
        ("app 1 1.0: cycles:\n\t1a P::operator->() (/a)\n", ["app;P::operator->() 1"]),
    ],
)
def test_perf_with_other_fields(text, stacks):
    assert folded(text) == stacks


def test_perf_keeps_source_lines():
    text = "app 1 1.0: cycles:\n\t1a f+0x1\n  a.h:3 (inlined)\n\t1a main+0x1 (/a)\n  a.c:12\n\t2b start (/a)\n  ??:0\n"
    assert folded(text) == ["app;start;main;f_[i] 1"]
    assert {("f", "a.h", 3), ("main", "a.c", 12)} < {(f.name, f.file, f.line) for f in read(text).profile.frames}


def test_a_message_inside_perf_text_is_no_sample():
    text = PERF.replace("\n\n", "\n\nWarning:\nProcessed 10 events and lost 2 chunks!\n\n", 1)
    assert folded(text) == STACKS
    assert read(text).warnings == ["Left out 2 lines without the header of a sample (the first is line 6)."]


def test_a_cut_off_perf_sample_keeps_its_weight_under_a_placeholder():
    cut = PERF[:-14]
    assert folded(cut) == ["my app;(lost frames);[libz.so] 3000", STACKS[1]]
    assert "cut off" in read(cut).warnings[0]
    assert "(lost frames)" not in [function["name"] for function in read(cut).data(Options())["functions"]]


def test_a_perf_sample_cut_in_the_indent_of_a_frame_has_lost_its_callers():
    assert folded(PERF[:-25]) == ["my app;(lost frames);[libz.so] 3000", STACKS[1]]


def test_a_cut_off_compressed_file_never_gives_part_of_a_count():
    cut = gzip.compress(b"a;b 100\na;c 12345\n", 0)[:-11]
    assert folded(cut) == ["a;b 100"]
    assert "cut off" in read(cut).warnings[0]


@pytest.mark.parametrize(
    ("text", "stacks"),
    [
        ("a;b 1\na;b\t2\n\n# a;b 9\n#<Class:A>;b 1e+02\n", ["#<Class:A>;b 100", "a;b 3"]),
        ("a;thread 2 11\na 3\n", ["a 3", "a;thread 2 11"]),
        ("a;b 1 2\n" * 400 + "a 3\n", ["a 3", "a;b 1 800"]),
        ("a; b; c 0.25\n 2\n", [" 2", "a;b;c 0.25"]),
        ("a;[T; _]::f_[k] 1\n", ["a;[T; _]::f_[k] 1"]),
    ],
)
def test_folded_lines(text, stacks):
    assert folded(text) == stacks


def test_folded_says_which_lines_it_left_out():
    assert read("Title\na;b 1\na;c 2\na;d").warnings == [
        "The last line, 4, has no count and was left out. The file may be cut off.",
        "Left out 1 line without a stack and a count (line 1).",
    ]


@pytest.mark.parametrize(
    ("text", "stacks", "warning"),
    [
        ("CPU of build 1234\r\n\r\na;b 1\r\na;c 2\r\n", ["a;b 1", "a;c 2"], "left out as a title"),
        ("CPU of build 1234\na;b 1 2\na;c 2 3\n", ["a;b 2", "a;c 3"], "left out as a title"),
        ("GC thread 7\na;b 1\n", ["GC thread 7", "a;b 1"], "counted as a stack"),
        ("GC thread 7\n\na;b 1\n\n", ["GC thread 7", "a;b 1"], "counted as a stack"),
        ("GC thread 7\n\nGC thread;b 1\n", ["GC thread 7", "GC thread;b 1"], None),
        ("run (a.py:1) 7\n\na;b 1\n", ["a;b 1", "run (a.py:1) 7"], None),
    ],
)
def test_a_title_that_ends_in_a_number_is_never_counted_silently(text, stacks, warning):
    assert folded(text) == stacks
    assert [warning in each for each in read(text).warnings] == ([True] if warning else [])


def test_two_columns_are_two_metrics():
    document = read("a;b 1 2\na;c 0 5\n")
    totals = [document.data(Options({"metric": name}))["total"] for name in ("before", "after", "")]
    assert (document.format, totals) == ("folded-diff", [1, 7, 7])


def test_dtrace_joins_kernel_and_user_stacks():
    assert folded(DTRACE) == ["mysqld;0x4005d0;libc.so`read;unix`read 3"]
    assert "cut off" in read(DTRACE + "\n              unix`re").warnings[0]


def test_bpftrace_with_two_stacks_and_a_command():
    assert folded(BPFTRACE) == ["my app;main;read;do_syscall_64;vfs_read 5", "swapper/0;idle 2"]
    assert [metric.name for metric in read(BPFTRACE + "@bytes[\n    f+1\n]: 9\n").profile.metrics] == ["@", "@bytes"]


@pytest.mark.parametrize(
    "text",
    ["", "#define A 1\n#define B 2\n", "Dear all,\nsee page 3\nThanks\n", "a,b\n1,2\n", "int f() {\n\tadd (x);\n}\n"],
)
def test_other_text_is_no_profile(text):
    assert ProfileKind().recognise(Source.from_bytes(text.encode())) == Match.NO


def test_a_server_says_what_to_run_on_raw_perf_data():
    with pytest.raises(UnreadableInput, match="perf script -i"):
        read(b"PERFILE2" + bytes(100))


def test_a_command_without_perf_says_what_to_run(hearth, tmp_path):
    (tmp_path / "perf.data").write_bytes(b"PERFILE2" + bytes(100))
    done = hearth("info", tmp_path / "perf.data", env={"PATH": str(tmp_path), "PERF": ""})
    assert done.returncode == 2
    assert "perf is not installed" in done.stderr


def test_a_command_runs_perf_script_on_a_real_recording(hearth, tmp_path):
    record = "perf record -q -g -e cpu-clock:u -o perf.data -- awk 'BEGIN { while (i < 1e6) i++ }'"
    subprocess.run(record, shell=True, cwd=tmp_path, capture_output=True, env={**os.environ, "HOME": str(tmp_path)})
    recording = tmp_path / "perf.data"
    if not recording.exists() or not recording.stat().st_size:
        pytest.skip("perf cannot record here")
    recording.write_bytes(gzip.compress(recording.read_bytes()))
    assert '"format":"perf-script","metric":"cpu-clock:u"' in hearth("info", recording, "--format", "json").stdout
