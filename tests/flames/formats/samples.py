"""A small file of each format, all of one run: main (1) calls work (2), which calls leaf (4)."""

import json
import marshal
import struct
from collections import Counter

from flames.readers import format_of
from flames.readers.jfr_bytes import CHAR_STRING, POOLED_STRING
from flames.readers.pprof_schema import ProfileMessage
from flames.readers.xspace import MESSAGES
from hearth.inputs import Source

STACKS = {"main": 1, "main;work": 2, "main;work;leaf": 4}
NAMES = ["main", "work", "leaf"]
SAMPLED = [0, 1, 1, 2, 2, 2, 2]


def read(content):
    source = Source.from_bytes(encoded(content))
    return format_of(source).read(source)


def encoded(content):
    return (
        content
        if isinstance(content, bytes)
        else (content if isinstance(content, str) else json.dumps(content)).encode()
    )


def stacks(profile, metric=""):
    paths, values = [], Counter()
    for parent, frame, value in zip(profile.parent, profile.frame, profile.metric(metric).values, strict=True):
        paths.append([] if parent < 0 else [*paths[parent], profile.frames[frame].name])
        values[";".join(paths[-1])] += float(value)
    return {path: value for path, value in values.items() if value}


def frame_named(profile, name):
    return next(frame for frame in profile.frames if frame.name == name)


def pprof_message():
    message = ProfileMessage(string_table=[text.encode() for text in ["", "cpu", "nanoseconds", "a.go", *NAMES]])
    message.sample_type.add(type=1, unit=2)
    for row in range(3):
        message.function.add(id=2**40 - row, name=4 + row, filename=3)
        message.location.add(id=2**63 + row).line.add(function_id=2**40 - row, line=10 + row)
        message.sample.add(location_id=[2**63 + caller for caller in range(row, -1, -1)], value=[2**row])
    return message


def speedscope():
    profile = {"type": "sampled", "unit": "seconds", "samples": [[0], [0, 1], [0, 1, 2]], "weights": [1, 2, 4]}
    return {"shared": {"frames": [{"name": name, "file": "a.py", "line": 3} for name in NAMES]}, "profiles": [profile]}


def event(phase, name, ts, **rest):
    return {"ph": phase, "name": name, "ts": ts, "pid": 1, "tid": 2, **rest}


def chrome_trace():
    events = [
        event("B", "main", 10),
        event("X", "leaf", 12, dur=4),
        event("X", "work", 11, dur=6),
        event("E", "main", 17),
    ]
    return {"traceEvents": [*events, event("M", "thread_name", 0, args={"name": "worker"})]}


def v8_nodes():
    frames = [{"functionName": name, "url": "file:///a%20b.js", "lineNumber": 4} for name in NAMES]
    frames.insert(0, {"functionName": "(root)"})
    return [{"id": row + 1, "callFrame": frame, "children": [row + 2][: 3 - row]} for row, frame in enumerate(frames)]


def cpuprofile():
    return {"nodes": v8_nodes()[::-1], "startTime": 5, "samples": [row + 2 for row in SAMPLED], "timeDeltas": [100] * 7}


def heapprofile():
    children = []
    for name, size in zip(NAMES[::-1], (4, 2, 1), strict=True):
        children = [{"callFrame": {"functionName": name}, "selfSize": size, "children": children}]
    return {"head": {"callFrame": {"functionName": "(root)"}, "selfSize": 0, "children": children}}


def firefox():
    thread = {
        "name": "worker",
        "stringArray": [*NAMES, "git:github.com/team/app:src/a.rs:abc123"],
        "funcTable": {"name": [0, 1, 2], "fileName": [3, None, None], "resource": [-1, -1, -1]},
        "frameTable": {"func": [0, 1, 2], "line": [7, None, None]},
        "stackTable": {"prefix": [None, 0, 1], "frame": [0, 1, 2]},
        "samples": {"stack": [*SAMPLED, None], "time": list(range(8))},
    }
    return {"meta": {"preprocessedProfileVersion": 49}, "threads": [thread]}


def gecko():
    thread = {
        "stringTable": ["main (http://host/a.js:3:9)", "work (in libw.so) + 12", "leaf"],
        "frameTable": {"schema": {"location": 0, "line": 1}, "data": [[0], [1], [2, 5]]},
        "stackTable": {"schema": {"prefix": 0, "frame": 1}, "data": [[None, 0], [0, 1], [1, 2]]},
        "samples": {"schema": {"stack": 0, "time": 1}, "data": [[row, time] for time, row in enumerate(SAMPLED)]},
    }
    return {"meta": {"stackwalk": 1}, "threads": [], "processes": [{"threads": [thread]}]}


CALLGRIND = """# callgrind format
creator: callgrind-3.19.0
positions: instr line
events: Ir Dr
summary: 7 1

fl=(1) a.c
fn=(1) main
0x10 3 1
cfn=(2) work
calls=1 0x20 8
+1 * 6 1

fn=(2)
0x20 8 1
jump=1 +4 *
* *
fi=(2) inlined.h
+4 90 1 1
cfi=(1)
cfn=(3) leaf
calls=2 0x30 12
* * 4

fl=(1)
fn=(3)
0x30 12 0x4

totals: 7 1
"""


def pstats(version=marshal.version):
    main, work, leaf = (("a.py", row + 1, name) for row, name in enumerate(NAMES))
    stats = {
        leaf: (2**40, 2**40, 4.0, 4.0, {work: (2**40, 2**40, 4.0, 4.0)}),
        work: (1, 1, 2.0, 6.0, {main: (1, 1, 2.0, 6.0)}),
        main: (1, 1, 1.0, 7.0, {}),
    }
    return marshal.dumps(stats, version)


def svg(boxes=(("all", 0, 7, 0), ("main", 0, 7, 1), ("work", 1, 6, 2), ("leaf", 2, 4, 3)), total=7, step=-16):
    """A box is its name, left edge, value and depth."""
    drawn = "".join(
        f"<g><title>{name} ({value:,} samples, {value / total:.2%})</title>"
        f'<rect x="{left * 100 / total:.3f}" y="{99 + depth * step}" width="{value * 100 / total:.3f}"/></g>\n'
        for name, left, value, depth in boxes
    )
    return f'<?xml version="1.0"?>\n<svg xmlns="http://www.w3.org/2000/svg">\n{drawn}</svg>\n'


def xplane_message():
    space = MESSAGES["Space"]()
    plane = space.planes.add(name="/host:CPU")
    for key, name in enumerate(["hlo_op", "hlo_module", "leaf", "jit_step", "Hlo Proto"], 1):
        plane.stat_metadata.add(key=key).value.name = name.encode()
    for key, name in enumerate(["main", "work", "a kernel", "end: leaf"], 1):
        plane.event_metadata.add(key=key).value.name = name.encode()
    line = plane.lines.add(name="worker", timestamp_ns=10**18)
    for key, start, length in ((1, 0, 7), (2, 1, 6), (3, 2, 4), (4, 6, 1)):
        line.events.add(metadata_id=key, offset_ps=start * 1000, duration_ps=length * 1000)
    line.events[2].stats.extend([xstat(metadata_id=1, ref_value=3), xstat(metadata_id=2, str_value=b"jit_step")])
    return space


def xstat(**fields):
    return MESSAGES["Stat"](**fields).SerializeToString()


JFR_TYPES = {
    "long": "",
    "boolean": "",
    "byte": "",
    "jdk.types.ChunkHeader": "payload:[byte",
    "java.lang.String": "",
    "jdk.types.Symbol": "string:java.lang.String",
    "java.lang.Class": "name:*jdk.types.Symbol",
    "jdk.types.Method": "type:*java.lang.Class name:*jdk.types.Symbol",
    "java.lang.Thread": "javaName:java.lang.String javaThreadId:long",
    "jdk.types.StackFrame": "method:*jdk.types.Method lineNumber:long",
    "jdk.types.StackTrace": "truncated:boolean frames:[jdk.types.StackFrame",
    "jdk.ExecutionSample": "startTime:long sampledThread:*java.lang.Thread stackTrace:*jdk.types.StackTrace",
    "jdk.ThreadPark": "startTime:long duration:long eventThread:*java.lang.Thread stackTrace:*jdk.types.StackTrace",
}


def jfr(first_id=2, owner=""):
    ids = {name: first_id + place for place, name in enumerate(JFR_TYPES)}
    strings = {}

    def varint(number):
        return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)

    def packed(*values):
        texts = (value.encode("utf-8", "surrogatepass") if isinstance(value, str) else value for value in values)
        return b"".join(varint(text) if isinstance(text, int) else b"\3" + varint(len(text)) + text for text in texts)

    def record(body):
        return varint(len(body) + (1 if len(body) < 127 else 2)) + body

    def element(tag, attributes, children=()):
        words = [tag, *(str(word) for pair in attributes.items() for word in pair)]
        first, *rest = (strings.setdefault(word, len(strings)) for word in words)
        return packed(first, len(attributes), *rest, len(children)) + b"".join(children)

    def field(text):
        name, spelled = text.split(":")
        marks = {"*": {"constantPool": "true"}, "[": {"dimension": 1}}.get(spelled[0], {})
        return element("field", {"name": name, "class": ids[spelled.lstrip("*[")], **marks})

    classes = [
        element("class", {"name": name, "id": ids[name]}, [field(text) for text in fields.split()])
        for name, fields in JFR_TYPES.items()
    ]
    root = element("root", {}, [element("metadata", {}, classes)])
    pools = {
        "jdk.types.ChunkHeader": [(1, 2, 7, 7), (2, 0)],
        "java.lang.String": [(5, "work")],
        "jdk.types.Symbol": [(1, "main"), (2, POOLED_STRING, 5), (3, CHAR_STRING, 4, *b"leaf"), (4, owner)],
        "java.lang.Class": [(1, 4)],
        "jdk.types.Method": [(key, 1, key) for key in (1, 2, 3)],
        "java.lang.Thread": [(1, "worker \ud83d\ude00", 9)],
        "jdk.types.StackTrace": [(1, 0, 1, 1, 10), (2, 0, 2, 2, 20, 1, 10), (3, 0, 3, 3, 300, 2, 20, 1, 10)],
    }
    constants = b"".join(
        packed(ids[name], len(rows), *(value for row in rows for value in row)) for name, rows in pools.items()
    )
    body = b"".join(
        [
            record(packed(0, 0, 0, 0, len(strings), *strings) + root),
            record(packed(1, 0, 0, 0, 0, len(pools)) + constants),
            record(packed(ids["jdk.ThreadPark"], 50, 250, 1, 2)),
            *(record(packed(ids["jdk.ExecutionSample"], 10 * time, 1, row + 1)) for time, row in enumerate(SAMPLED)),
        ]
    )
    return struct.pack(">4sHHqqqqqqqI", b"FLR\0", 2, 1, 68 + len(body), 0, 0, 0, 0, 0, 1000, 1) + body


BINARY = {
    "pprof": pprof_message().SerializeToString(),
    "pstats": pstats(),
    "xplane": xplane_message().SerializeToString(),
    "jfr": jfr(),
}
TEXT = {
    "speedscope": encoded(speedscope()),
    "chrome-trace": encoded(chrome_trace()),
    "cpuprofile": encoded(cpuprofile()),
    "v8-heapprofile": encoded(heapprofile()),
    "firefox": encoded(firefox()),
    "firefox raw": encoded(gecko()),
    "callgrind": encoded(CALLGRIND),
    "svg": encoded(svg()),
}
ALL = BINARY | TEXT
