"""Records labelled runs of a generated Node program, for `benchmarks.check`: `python -m benchmarks.record_node DIR`.

The program has 4,000 functions in five layers over a few shared helpers (JSON, regular expressions, sorting,
allocation), so its profiles carry the noise of a JIT and a garbage collector. Changed runs do real extra work in one
function, on any layer, and are shuffled among the unchanged. The folder gets a manifest like the corpus's.
"""

import json
import random
import statistics
import subprocess
import sys
from itertools import pairwise
from pathlib import Path
from typing import Any

LAYERS = (8, 40, 200, 950, 2800)
PASSES = 7
HELPERS = """
const sample = Array.from({length: 24}, (_, i) => ({id: i, name: `user${i * 7919}`, tags: ["a", "b"]}));
const text = JSON.stringify(sample);
function encode(x) { return x + JSON.stringify(sample).length; }
function decode(x) { return x + JSON.parse(text).length; }
function scan(x) { return x + text.replace(/user(\\d+)/g, "$1").length; }
function order(x) { return Array.from({length: 40}, (_, i) => (i * 7919 + x) % 101).sort((a, b) => a - b)[3]; }
function index(x) { const m = new Map(); for (let i = 0; i < 80; i++) m.set("k" + i, [x]); return x + m.size; }
"""
HELPER_NAMES = ("encode", "decode", "scan", "order", "index")
OWN_WORK = "x = (x + Math.sqrt(x + i)) % 9973;"
COUNTS = {"baseline": 15, "unchanged": 75, "rename": 12, "speedup": 12, "new_function": 10}
SLOWDOWNS = {0.05: 10, 0.1: 25, 0.25: 15}


def call_graph() -> dict[str, list[str]]:
    """Each function's callees: functions of the next layer, and on the last layer a helper."""
    chance = random.Random(1)
    layers = [["main"], *([f"step{depth}_{n}" for n in range(size)] for depth, size in enumerate(LAYERS))]
    callees: dict[str, list[str]] = {name: [] for layer in layers for name in layer}
    for callers, layer in pairwise(layers):
        popularity = [chance.lognormvariate(0, 0.7) for _ in callers]
        for name in layer:
            callees[chance.choices(callers, popularity)[0]].append(name)
    for name in layers[-1]:
        callees[name] += [chance.choice(HELPER_NAMES)] * chance.choice((1, 1, 2, 4))
    return callees


def source(callees: dict[str, list[str]], extra: dict[str, str]) -> str:
    functions = [
        f"function {name}(x) {{ for (let i = 0; i < 60; i++) {OWN_WORK} "
        f"{' '.join(f'x = {callee}(x);' for callee in called)} {extra.get(name, '')} return x; }}"
        for name, called in callees.items()
    ]
    return HELPERS + "\n".join(functions) + f"\nfor (let pass = 0; pass < {PASSES}; pass++) main(pass);\n"


def record(folder: Path, name: str, program: str) -> int:
    """Returns the number of samples."""
    (folder / "program.js").write_text(program)
    command = ["node", "--cpu-prof", "--cpu-prof-interval=200", f"--cpu-prof-name={name}", "program.js"]
    subprocess.run(command, cwd=folder, check=True)
    return len(json.loads((folder / name).read_text())["samples"])


def rounds_per_run(folder: Path, callees: dict[str, list[str]], work: str) -> float:
    """How many rounds of `work` cost as much as a whole unchanged run, from the share that a trial amount takes."""
    rounds, ratios = (1_500_000 if work == OWN_WORK else 4000), []
    for _ in range(3):
        trial = f"function trial(x) {{ for (let i = 0; i < {rounds}; i++) {work} return x; }}"
        record(folder, "trial.cpuprofile", source(callees, {"main": "x = trial(x);"}) + trial)
        nodes = {node["id"]: node for node in json.loads((folder / "trial.cpuprofile").read_text())["nodes"]}
        inside = [node for node in nodes.values() if node["callFrame"]["functionName"] == "trial"]
        for node in inside:
            inside += [nodes[child] for child in node.get("children", [])]
        hits = sum(node.get("hitCount", 0) for node in inside)
        ratios.append(sum(node.get("hitCount", 0) for node in nodes.values()) / hits - 1)
    return rounds * statistics.median(ratios)


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    chance, callees = random.Random(3), call_graph()
    rounds = {work: rounds_per_run(folder, callees, work) for work in (OWN_WORK, "x = decode(x);", "x = scan(x);")}
    plan = [(kind, 0.05 * (kind == "new_function")) for kind, count in COUNTS.items() for _ in range(count)]
    plan += [("slowdown", size) for size, count in SLOWDOWNS.items() for _ in range(count)]
    chance.shuffle(plan)
    manifest: dict[str, list[Any]] = {"baseline": [], "unchanged": [], "changed": []}
    for number, (kind, size) in enumerate([("baseline", 0.0)] * 20 + plan):
        depth = chance.randrange(len(LAYERS) if size else 2)
        culprit, work = f"step{depth}_{chance.randrange(LAYERS[depth])}", chance.choice(list(rounds))
        loop = f"for (let i = 0; i < {round(size * rounds[work])}; i++) {work}"
        if kind == "slowdown":
            program = source(callees, {culprit: loop})
        elif kind == "new_function":
            program = source(callees, {culprit: "x = audit(x);"}) + f"function audit(x) {{ {loop} return x; }}"
            culprit = "audit"
        elif kind == "speedup":
            program = source({**callees, culprit: callees[culprit][: len(callees[culprit]) // 4]}, {})
        else:
            program = source(callees, {}).replace(f" {culprit}(", " renamed(" if kind == "rename" else f" {culprit}(")
        file = f"run-{number:04}.cpuprofile"
        record(folder, file, program)
        if kind in manifest:
            manifest[kind].append(file)
        else:
            manifest["changed"].append({"file": file, "kind": kind, "culprit": culprit, "size": size})
    (folder / "manifest.json").write_text(json.dumps(manifest, indent=1))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
