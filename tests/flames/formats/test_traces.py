import shutil
import subprocess
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from flames.readers.spans import Span, nest
from flames.readers.xspace import read_xspace
from hearth.errors import UnreadableInput
from hearth.inputs import Source
from tests.flames.formats import samples
from tests.flames.formats.samples import event, frame_named, read, stacks


@given(st.lists(st.tuples(st.integers(0, 20), st.integers(0, 20)), max_size=8))
def test_each_instant_counts_once_and_each_span_keeps_its_length(extents):
    spans = [Span(str(row), 10 * start, 10 * (start + length)) for row, (start, length) in enumerate(extents)]
    nesting = nest(spans)
    covered = {instant for span in spans for instant in range(span.start, span.end)}
    assert sum(nesting.self_times()) == len(covered)
    totals = Counter()
    for piece, time in enumerate(nesting.self_times()):
        while piece >= 0:
            totals[nesting.pieces[piece].name] += time
            piece = nesting.parents[piece]
    assert all(totals[span.name] == span.end - span.start for span in spans)


def test_spans_that_all_overlap_stay_few():
    nesting = nest([Span("a", 10 * row, 10 * row + 50_000) for row in range(2000)])
    assert len(nesting.pieces) <= 20_000


def test_threads_and_times_are_kept():
    profile = read(samples.chrome_trace())
    timeline = profile.metric().timeline
    assert profile.threads[0].name == "worker"
    assert list(timeline.start * 1e6) == pytest.approx([0, 1, 2, 6])
    assert list(timeline.duration * 1e6) == pytest.approx([1, 1, 4, 1])


def test_an_overlap_gives_the_time_to_the_later_event():
    profile = read([event("X", "a", 0, dur=10), event("X", "b", 5, dur=10)])
    assert stacks(profile) == {"a": 5, "a;b": 5, "b": 5}
    assert "1 overlap" in profile.warnings[0]


def test_missing_and_stray_ends_are_reported():
    profile = read([event("E", "z", 1), event("B", "a", 2), event("X", "b", 3, dur=4)])
    assert stacks(profile) == {"a": 1, "a;b": 4}
    assert len(profile.warnings) == 2


def test_an_event_with_no_time_is_reported():
    profile = read([event("X", "a", 1, dur=2), event("X", "b", None, dur=4)])
    assert (stacks(profile), profile.warnings) == ({"a": 2}, ["Left out: 1 event with no time."])


def test_an_xplane_timed_since_1970_keeps_its_nanoseconds():
    assert list(read(samples.BINARY["xplane"]).metric().timeline.start * 1e9) == pytest.approx([0, 1, 2, 6])


def test_timestamps_since_1970_keep_their_precision():
    assert stacks(read([event("X", "a", 1.7e15, dur=3), event("X", "b", 1.7e15 + 1, dur=0.001)]))["a;b"] == 0.001


def test_new_clang_has_sources_as_async_pairs_and_totals_as_threads():
    def source(path, start, end):
        begin = event("b", "Source", start, cat="Source", id=0, args={"detail": path})
        return [begin, event("e", "Source", end, cat="Source", id=0)]

    totals = event("X", "Total Source", 0, dur=6, tid=3)
    profile = read([*source("x/../b.h", 2, 5), *source("a.h", 1, 7), event("X", "Frontend", 0, dur=9), totals])
    assert stacks(profile) == {"Frontend": 3, "Frontend;Source": 3, "Frontend;Source;Source": 3}
    assert [frame.file for frame in profile.frames] == ["", "a.h", "b.h"]


@pytest.mark.skipif(not shutil.which("clang++"), reason="clang is not installed")
def test_a_real_clang_trace_lasts_as_long_as_the_compiler(tmp_path):
    (tmp_path / "a.h").write_text("int f();\n")
    (tmp_path / "a.cpp").write_text('#include "a.h"\n')
    subprocess.run(["clang++", "-c", "-ftime-trace", "-ftime-trace-granularity=0", "a.cpp"], cwd=tmp_path, check=True)
    profile = read((tmp_path / "a.json").read_bytes())
    assert frame_named(profile, "Source").file.endswith("a.h")
    assert len(profile.threads) == 1


def test_pytorch_names_its_places_and_its_whole_recording_is_no_work():
    whole = event("X", "PyTorch Profiler (0)", 1, dur=99, cat="Trace", pid="Spans", tid="PyTorch Profiler")
    profile = read({"traceEvents": [whole, event("X", "nn/linear.py(114): forward", 2, dur=5)]})
    assert profile.metric().total == 5
    assert (profile.frames[0].file, profile.frames[0].line) == ("nn/linear.py", 114)


def test_samples_in_a_trace_are_metrics_of_their_own():
    nodes = [{**node, "parent": node["id"] - 1, "children": []} for node in samples.v8_nodes()]
    chunks = [{"nodes": nodes, "samples": [2, 3, 3]}, {"samples": [4, 4, 4, 4]}]
    events = [event("X", "RunTask", 1, dur=50), event("P", "Profile", 1, id="0x1", args={"data": {"startTime": 1}})]
    for chunk in chunks:
        data = {"cpuProfile": chunk, "timeDeltas": [5] * len(chunk["samples"])}
        events.append(event("P", "ProfileChunk", 9, id="0x1", tid=8, args={"data": data}))
    profile = read(events)
    assert (stacks(profile), stacks(profile, "samples")) == ({"RunTask": 50}, samples.STACKS)
    assert (profile.metric("sampled duration").total, len(profile.threads)) == (35, 1)


def test_a_trace_of_samples_alone_has_their_duration():
    frames = {"1": {"name": "b(a.js:3:1)", "parent": 2}, "2": {"name": "a"}}
    sampled = [{"ts": str(ts), "sf": frame} for ts, frame in ((10, 1), (20, 2), (30, 1))]
    profile = read({"traceEvents": [], "stackFrames": frames, "samples": sampled})
    assert stacks(profile, "duration") == {"a": 10, "a;b(a.js:3:1)": 20}


def test_a_trace_of_counters_says_what_it_lacks():
    with pytest.raises(UnreadableInput, match="no slices"):
        read([event("C", "memory", 1)])


def test_a_device_counts_once_and_its_instructions_find_their_module():
    events = [
        event("X", "step 1", 0, dur=9, tid=1),
        event("X", "jit_f(12)", 1, dur=8),
        event("X", "add.1", 2, dur=3, tid=3),
    ]
    for tid, name in enumerate(["Steps", "XLA Modules", "XLA Ops"], 1):
        events.append(event("M", "thread_name", 0, tid=tid, args={"name": name}))
    profile = read(events)
    assert (stacks(profile), profile.frames[0].module) == ({"add.1": 3}, "jit_f")


def test_an_xplane_names_instructions_and_gives_its_modules():
    space = samples.xplane_message()
    embedded = space.planes[0].event_metadata.add(key=9).value
    embedded.name = b"jit_step(3)"
    embedded.stats.append(samples.xstat(metadata_id=5, bytes_value=b"module"))
    assert frame_named(read(space.SerializeToString()), "leaf").module == "jit_step"
    assert read_xspace(Source.from_bytes(space.SerializeToString())).hlo_protos == {"jit_step(3)": b"module"}
