"""Each reader on a large file, as a whole process, beside the tool that its users would run for the same job.

speedscope is timed from page load to its first picture, in a browser that is already running. No tool that can be
installed reads Firefox's format or a flame-graph SVG, so those rows show the floor: a parser that builds no profile.
Peers are found on PATH: chromium, speedscope, callgrind_annotate, gprof2dot and jfr.
JAX_PYTHON names a Python that has jax.
"""

import json
import marshal
import os
import random
import shutil
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from playwright.sync_api import sync_playwright

from benchmarks.first_pictures import FLAGS, PATIENCE_SECONDS, first_picture, speedscope_package, speedscope_url
from benchmarks.harness import HEARTH, Bench, Timing

FUNCTIONS = 20_000
NODES = 200_000
SAMPLES = 1_000_000
LOAD_JSON = [sys.executable, "-c", "import json, sys; json.load(open(sys.argv[1]))"]
LOAD_XML = [sys.executable, "-c", "import sys, xml.etree.ElementTree as tree; tree.parse(sys.argv[1])"]
SHOW_PSTATS = "import pstats, sys; pstats.Stats(sys.argv[1]).sort_stats('tottime').print_stats(20)"
RANK_XPLANE = """import collections, sys, jax
times = collections.Counter()
for plane in jax.profiler.ProfileData.from_file(sys.argv[1]).planes:
    for line in plane.lines:
        for event in line.events:
            times[dict(event.stats).get("hlo_op", event.name)] += event.duration_ns
print(times.most_common(20))"""


class Job(NamedTuple):
    format: str
    file_name: str  # some peers go by its extension
    write: Callable[[], bytes]
    goal: str  # "table" or "picture"
    peer_name: str
    peer: list[str]  # its command, less the file; empty for speedscope


def run(bench: Bench) -> None:
    for job in jobs(bench.corpus):
        if not (shutil.which(job.peer[0]) if job.peer else shutil.which("chromium") and speedscope_package()):
            bench.skip(job.format, job.peer_name)
            continue
        path = bench.scratch / job.file_name
        path.write_bytes(job.write())
        command = ["info", path] if job.goal == "table" else ["render", path, "-o", bench.scratch / "ours.svg"]
        ours = bench.process([*HEARTH, *command])
        theirs = bench.process([*job.peer, path]) if job.peer else _in_speedscope(bench, path)
        peer = job.peer_name + (", stopped" if theirs.seconds == PATIENCE_SECONDS else "")
        bench.compare(f"{job.format}, {path.stat().st_size / 1e6:.0f} MB, to a {job.goal}", ours, peer, theirs)


def _in_speedscope(bench: Bench, profile: Path) -> Timing:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)
        return first_picture(bench, browser, speedscope_url(bench, speedscope_package() or Path(), profile))


def jobs(corpus: Path) -> Iterator[Job]:
    yield Job("Chrome trace", "trace.json", chrome_trace, "picture", "speedscope", [])
    yield Job("speedscope", "a.speedscope.json", speedscope, "picture", "speedscope", [])
    yield Job("V8 CPU profile", "a.cpuprofile", cpuprofile, "picture", "speedscope", [])
    yield Job("Firefox", "firefox.json", firefox, "table", "json.load, which only parses", LOAD_JSON)
    yield Job("flame-graph SVG", "a.svg", svg, "table", "ElementTree, which only parses", LOAD_XML)
    yield Job("callgrind", "a.out", callgrind, "table", "callgrind_annotate", ["callgrind_annotate", "--auto=no"])
    yield Job(
        "pstats", "a.prof", pstats, "table", "pstats, which builds no stacks", [sys.executable, "-c", SHOW_PSTATS]
    )
    yield Job("pstats", "a.prof", pstats, "picture", "gprof2dot, before dot draws it", ["gprof2dot", "-f", "pstats"])
    if corpus.is_dir():
        # Both of these formats may be concatenated.
        jfr, xplane = corpus / "profiles/jfr/jdk17.jfr", corpus / "hlo/profile/prof_transformer.xplane.pb"
        printer = ["jfr", "print", "--stack-depth", "64", "--events", "jdk.ExecutionSample,jdk.ObjectAllocationSample"]
        yield Job(
            "JFR", "a.jfr", lambda: jfr.read_bytes() * 200, "table", "jfr print, which only lists events", printer
        )
        jax = [os.environ.get("JAX_PYTHON", "jax-python"), "-c", RANK_XPLANE]
        yield Job("xplane", "a.pb", lambda: xplane.read_bytes() * 80, "table", "JAX's ProfileData, summed by name", jax)


def call_tree(count: int) -> tuple[list[int], list[int]]:
    """Each node's parent and function, in depth-first order, about 30 deep."""
    chance = random.Random(1)
    parents, path = [-1], [0]
    for node in range(1, count):
        del path[max(1, len(path) - chance.choice((0, 0, 1, 2 if len(path) < 30 else 5))) :]
        parents.append(path[-1])
        path.append(node)
    return parents, [int(FUNCTIONS * chance.random() ** 3) for _ in parents]


def subtree_sizes(parents: list[int]) -> list[int]:
    sizes = [1] * len(parents)
    for node in range(len(parents) - 1, 0, -1):
        sizes[parents[node]] += sizes[node]
    return sizes


def sampled_nodes(count: int) -> list[int]:
    return random.Random(2).choices(range(NODES), k=count)


def name_of(function: int) -> str:
    return f"package{function % 97}.module{function % 13}.function_{function}"


def as_json(document: Any) -> bytes:
    return json.dumps(document, separators=(",", ":")).encode()


def chrome_trace() -> bytes:
    parents, functions = call_tree(SAMPLES // 2)
    events = [
        {"ph": "X", "cat": "op", "name": name_of(function), "pid": 1, "tid": 1, "ts": 1e9 + node, "dur": size}
        | {"args": {"External id": node, "Input Dims": [[64, 128], [128]]}}
        for node, (function, size) in enumerate(zip(functions, subtree_sizes(parents), strict=True))
    ]
    return as_json({"traceEvents": events})


def speedscope() -> bytes:
    parents, functions = call_tree(NODES)
    stacks: list[list[int]] = []
    for parent, function in zip(parents, functions, strict=True):
        stacks.append([*(stacks[parent] if parent >= 0 else []), function])
    samples = [stacks[node] for node in sampled_nodes(NODES)]
    profile = {"type": "sampled", "name": "a", "unit": "seconds", "startValue": 0, "endValue": 0.01 * len(samples)}
    profile |= {"samples": samples, "weights": [0.01] * len(samples)}
    frames = [{"name": name_of(function), "file": "a.py", "line": function} for function in range(FUNCTIONS)]
    return as_json({"profiles": [profile], "shared": {"frames": frames}})


def cpuprofile() -> bytes:
    parents, functions = call_tree(NODES)
    nodes: list[dict[str, Any]] = []
    for node, function in enumerate(functions):
        frame = {"functionName": name_of(function), "url": f"file:///app/{function % 97}.js", "lineNumber": function}
        nodes.append({"id": node, "callFrame": frame, "hitCount": 0, "children": []})
        if node:
            nodes[parents[node]]["children"].append(node)
    times = {"startTime": 0, "endTime": 997 * SAMPLES, "timeDeltas": [997] * SAMPLES}
    return as_json({"nodes": nodes, "samples": sampled_nodes(SAMPLES), **times})


def firefox() -> bytes:
    parents, functions = call_tree(NODES)
    thread = {
        "samples": {"stack": sampled_nodes(SAMPLES), "time": [sample * 1.01 for sample in range(SAMPLES)]},
        "stackTable": {"prefix": [None, *parents[1:]], "frame": functions},
        "frameTable": {"func": list(range(FUNCTIONS))},
        "funcTable": {"name": list(range(FUNCTIONS))},
        "stringArray": [name_of(function) for function in range(FUNCTIONS)],
    }
    return as_json({"meta": {"preprocessedProfileVersion": 49}, "threads": [thread]})


def svg() -> bytes:
    parents, functions = call_tree(NODES // 4)
    depths: list[int] = []
    boxes = []
    for node, size in enumerate(subtree_sizes(parents)):
        depths.append(depths[parents[node]] + 1 if node else 0)
        label = f"{name_of(functions[node]) if node else 'all'} ({size:,} samples, {size / len(parents):.2%})"
        shape = f'<rect x="{node}" y="{16 * depths[node]}" width="{size}" height="15" fill="rgb(230,90,40)"/>'
        boxes.append(f'<g><title>{label}</title>{shape}<text x="{node}" y="0"></text></g>\n')
    return f'<svg xmlns="http://www.w3.org/2000/svg">{"".join(boxes)}</svg>'.encode()


def call_graph() -> dict[int, dict[int, int]]:
    """By function, what each of its callees cost."""
    parents, functions = call_tree(NODES // 2)
    calls: dict[int, dict[int, int]] = {function: {} for function in functions}
    for node, size in enumerate(subtree_sizes(parents)):
        if node:
            callees = calls[functions[parents[node]]]
            callees[functions[node]] = callees.get(functions[node], 0) + size
    return calls


def callgrind() -> bytes:
    chance = random.Random(3)
    lines = ["# callgrind format", "positions: instr line", "events: Ir Dr Dw"]
    for function, callees in call_graph().items():
        lines += ["", f"fl=file{function % 97}.c", f"fn={name_of(function)}", f"{hex(function * 4096)} 1 1"]
        lines += [f"+{chance.randrange(9)} +1 {chance.randrange(2000)} {chance.randrange(9)}" for _ in range(100)]
        for callee, cost in callees.items():
            lines += [f"cfi=file{callee % 97}.c", f"cfn={name_of(callee)}", "calls=1 0 0", f"* * {cost * 20_000}"]
    return "\n".join([*lines, ""]).encode()


def pstats() -> bytes:
    calls = call_graph()
    keys = {function: (f"file{function % 97}.py", function, name_of(function)) for function in calls}
    callers: dict[int, dict[Any, tuple[int, int, float, float]]] = {function: {} for function in calls}
    for function, callees in calls.items():
        for callee, cost in callees.items():
            callers[callee][keys[function]] = (1, 1, 0.001, cost / 1000)
    stats = {
        keys[function]: (len(own), len(own), len(own) / 1000, sum(call[3] for call in own.values()), own)
        for function, own in callers.items()
    }
    return marshal.dumps(stats)
