import shutil
import subprocess

import pytest

from flames.jit import STEPS_WORTH_COMPILING
from flames.model import Frame, FrameKind, Thread
from flames.readers.jfr_chunks import BYTES_PER_STEP
from hearth.errors import UnreadableInput
from tests.flames.formats import samples
from tests.flames.formats.samples import STACKS, frame_named, read, stacks


def test_pprof_keeps_inlined_frames_threads_and_its_default_metric():
    message = samples.pprof_message()
    message.string_table.extend([b"alloc", b"bytes", b"thread", b"worker"])
    message.sample_type.add(type=7, unit=8)
    for sample in message.sample:
        sample.value.append(-100)
        sample.label.add(key=9, str=10)
    message.location[2].line.add(function_id=2**40, line=99)
    assert read(message.SerializeToString()).metric().name == "alloc"
    message.default_sample_type = 1
    profile = read(message.SerializeToString())
    assert stacks(profile) == {"main": 1, "main;work": 2, "main;work;main;leaf": 4}
    assert frame_named(profile, "leaf") == Frame("leaf", "a.go", 12, kind=FrameKind.INLINED)
    assert (profile.threads, profile.metric("alloc").total) == ([Thread("worker")], -300)


def test_pprof_names_a_frame_with_no_symbol_by_its_offset():
    message = samples.pprof_message()
    message.mapping.add(id=1, memory_start=0x7000, file_offset=0x100)
    message.location[2].ClearField("line")
    message.location[2].mapping_id, message.location[2].address = 1, 0x7010
    assert stacks(read(message.SerializeToString()))["main;work;0x110"] == 4


def test_pprof_that_lost_its_names_keeps_its_total():
    profile = read(samples.BINARY["pprof"][:-8])
    assert (profile.metric().total, bool(profile.warnings)) == (7, True)


def test_speedscope_joins_units_of_time_and_no_others():
    document = samples.speedscope()
    events = [{"type": "O", "frame": 0, "at": 1000}, {"type": "C", "frame": 0, "at": 3000}]
    document["profiles"] += [
        {"type": "evented", "unit": "milliseconds", "endValue": 9000, "events": events},
        {"type": "sampled", "unit": "bytes", "samples": [[1]], "weights": [64]},
    ]
    profile = read(document)
    assert (stacks(profile), stacks(profile, "weight (bytes)")) == (STACKS | {"main": 3}, {"work": 64})
    assert len(profile.threads) == 3


def test_a_cpuprofile_keeps_places_and_times():
    profile = read(samples.cpuprofile())
    assert frame_named(profile, "leaf") == Frame("leaf", "/a b.js", 5)
    assert stacks(profile, "duration") == {path: 100 * count for path, count in STACKS.items()}


def test_a_cpuprofile_whose_nodes_form_a_loop_is_refused():
    document = samples.cpuprofile()
    document["nodes"][0]["children"] = [1]
    with pytest.raises(UnreadableInput, match="its own caller"):
        read(document)


def test_a_deep_heap_profile_opens():
    node = '{"callFrame": {"functionName": "f"}, "selfSize": 1, "children": ['
    assert read('{"head": ' + node * 700 + "]}" * 700 + "}").metric().total == 700


@pytest.mark.skipif(not shutil.which("node"), reason="node is not installed")
def test_a_real_node_profile_shows_the_busy_function(tmp_path):
    script = "function spin() { for (let i = 0, x = 0; i < 1e8; i++) x += i % 3 }; spin()"
    subprocess.run(["node", "--cpu-prof", "--cpu-prof-name=out", "-e", script], cwd=tmp_path, check=True)
    assert any(path.endswith(";spin") for path in stacks(read((tmp_path / "out").read_bytes())))


def test_a_bpftrace_map_with_no_stacks_is_no_metric():
    profile = read("@calls[app]: 70\n@stacks[]: 1\n@stacks[\n    work+1\n    main+2\n]: 3\n")
    assert ([metric.name for metric in profile.metrics], profile.threads) == (["samples"], [Thread()])
    assert stacks(profile) == {"": 1, "main;work": 3}


def test_firefox_keeps_places():
    assert frame_named(read(samples.firefox()), "main") == Frame("main", "src/a.rs", 7)
    assert read(samples.gecko()).frames[:2] == [Frame("main", "http://host/a.js", 3), Frame("work", module="libw.so")]


def test_firefox_threads_share_the_newest_tables():
    tables = samples.firefox()["threads"][0] | {"stackTable": {"prefixOffset": [0, 1, 1], "frame": [0, 1, 2]}}
    threads = [{"tid": tid, "samples": {"stack": [tid], "timeDeltas": [1], "weight": [2**tid]}} for tid in range(3)]
    profile = read({"meta": {"preprocessedProfileVersion": 70}, "shared": tables, "threads": threads})
    assert (stacks(profile), len(profile.threads), len(profile.parent)) == (STACKS, 3, 9)


def test_jfr_keeps_threads_lines_times_and_other_events():
    profile = read(samples.jfr(owner="app/Orders"))
    assert profile.threads == [Thread("worker 😀", "9")]
    assert frame_named(profile, "app.Orders.leaf").line == 300
    assert stacks(profile, "jdk.ThreadPark.duration") == {"app.Orders.main;app.Orders.work": 250e6}
    assert list(profile.metric().timeline.start) == pytest.approx([0.01 * row for row in range(7)])


def test_each_jfr_chunk_has_its_own_types():
    assert stacks(read(samples.jfr() + samples.jfr(first_id=200))) == {path: 2 * n for path, n in STACKS.items()}


def test_a_jfr_large_enough_for_the_compiled_kernels_reads_alike():
    copies = STEPS_WORTH_COMPILING * BYTES_PER_STEP // len(samples.jfr()) + 1
    assert stacks(read(samples.jfr() * copies)) == {path: copies * count for path, count in STACKS.items()}


def test_a_cut_off_jfr_gives_its_whole_events():
    profile = read(samples.jfr()[:-2])
    assert (profile.metric().total, "cut off" in profile.warnings[0]) == (6, True)
