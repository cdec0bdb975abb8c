"""How often the check flags labelled runs, beside a t-test on the total, and what one check costs.

The second program is recorded by `benchmarks.record_node`, which takes a few minutes and needs `node`. Set
HEARTH_BENCH_RECORDING to a folder to keep that recording, and to use it again.
"""

import json
import os
import random
import shutil
import statistics
import tarfile
from collections import defaultdict
from pathlib import Path

from benchmarks import record_node
from benchmarks.harness import Bench
from hearth.checks.judge import BASELINE_RUNS, Observation, judge
from hearth.checks.noise import student_bound
from hearth.options import Options
from hearth.summary import Summary
from profiler_site.cli.reading import read_local

GROUPS = {"rename": "renames and speed-ups", "speedup": "renames and speed-ups", "new_function": "a new function"}


def run(bench: Bench) -> None:
    corpus = bench.corpus / "history"
    if corpus.is_dir():
        with tarfile.open(corpus / "runs.tar.gz") as archive:
            archive.extractall(bench.scratch, filter="data")
        print_detection("A Python pipeline under py-spy", detection(bench.scratch, corpus / "manifest.json"))
    else:
        bench.skip("detection on the Python pipeline", "the corpus")
    recording = Path(os.environ.get("HEARTH_BENCH_RECORDING") or bench.scratch / "node")
    if not (recording / "manifest.json").exists() and shutil.which("node"):
        record_node.main(recording)
    if (recording / "manifest.json").exists():
        print_detection("A Node program of 4,000 functions", detection(recording, recording / "manifest.json"))
    else:
        bench.skip("detection on the Node program", "node")
    cost(bench)


def summarise(path: Path) -> Summary:
    return read_local(path, Options())[1].summarise(Options())


def detection(folder: Path, manifest_path: Path) -> dict[str, list[tuple[bool, bool, bool]]]:
    """By group, for each run: was it flagged, was the right function its first culprit or else its suspect, and did
    the t-test flag it.
    """
    manifest = json.loads(manifest_path.read_text())
    known = {file: Observation(summarise(folder / file)) for file in manifest["baseline"]}
    cases = [{"file": file, "kind": "unchanged"} for file in manifest["unchanged"]]
    results = defaultdict(list)
    for case in cases + sorted(manifest["changed"], key=lambda case: (case["kind"], case["size"])):
        baseline = [known[file] for file in sorted(known, reverse=True) if file < case["file"]][:BASELINE_RUNS]
        head = summarise(folder / case["file"])
        verdict = judge([Observation(head)], baseline, {})
        is_right = [finding.name for finding in verdict.culprits + verdict.suspects][:1] == [case.get("culprit")]
        totals = [run.summary.totals[0].value for run in baseline]
        spread = statistics.stdev(totals) * (1 + 1 / len(totals)) ** 0.5
        t_flags = head.totals[0].value > statistics.mean(totals) + student_bound(0.01, len(totals) - 1) * spread
        sized = {"slowdown": "one function adds {size:.0%}", "uniform": "everything {size:.0%} slower"}
        group = (GROUPS | sized).get(case["kind"], case["kind"]).format(**case)
        results[group].append((verdict.verdict == "regressed", is_right, t_flags))
    return results


def print_detection(title: str, results: dict[str, list[tuple[bool, bool, bool]]]) -> None:
    print(f"{title}:\n\n| runs | flagged | right function first | t-test on the total |")
    print("|---|--:|--:|--:|")
    for group, rows in results.items():
        flagged, right, by_total = (f"{sum(hits)} ({sum(hits) / len(rows):.0%})" for hits in zip(*rows, strict=True))
        print(f"| {len(rows)}, {group} | {flagged} | {right if 'function' in group else ''} | {by_total} |")
    print(flush=True)


def cost(bench: Bench) -> None:
    """The head has a regression, which is the check's slow case."""
    chance, path = random.Random(1), bench.scratch / "large.folded"
    stacks = [["main"]]
    while len(stacks) < 480_000:
        parent = stacks[int(len(stacks) * chance.random() ** 2)]
        stacks.append([*parent, f"service::module{chance.randrange(200)}::function{chance.randrange(150)}"])
    path.write_text("".join(f"{';'.join(stack)} {chance.randint(1, 9)}\n" for stack in stacks))
    packed_base = summarise(path).pack()
    with path.open("a") as file:
        file.write("main;audit 200000\n")
    packed_head = summarise(path).pack()

    def check() -> None:
        head, *baseline = (Observation(Summary.unpack(one)) for one in [packed_head] + [packed_base] * BASELINE_RUNS)
        assert judge([head], baseline, {}).culprits[0].name == "audit"

    job = f"check against {BASELINE_RUNS} runs of a {path.stat().st_size / 1e6:.0f} MB profile"
    bench.compare(job, bench.call(check), "reading it once", bench.call(lambda: summarise(path)), goal=1)
