"""HLO beside jaxlib's C++ parser, XLA's own DOT output and Graphviz's `dot`.

JAX_PYTHON names a Python that has jaxlib 0.10 or later; `dot` is found on PATH. A picture is timed from the file to
an SVG, as whole processes. The peer is stopped at 60 s, and that counts as its time. Reading is timed both as whole
processes and as the bare calls, where starting Python hides nothing.
"""

import os
import shutil
import subprocess
from pathlib import Path

from benchmarks.harness import HEARTH, Bench, Timing
from graphs.hlo.kind import HloKind
from hearth import memory
from hearth.inputs import Source
from hearth.options import Options

PEER_SECONDS = 60
CLICK_SECONDS = 0.5
PICTURES = {
    "generated/mlp_train.after.hlo": ("MLP", None),
    "generated/transformer_scan.after.hlo": ("transformer", 2),
    "generated/gpu_transformer_fsdp.after.hlo": ("sharded GPU transformer", 2),
    "public/hloenv_lambda__256.hlo": ("HloEnv module", 2),
    "generated/gpu_resnet_small.after.hlo.zst": ("small GPU ResNet", 2),
    "generated/resnet50.after.hlo.zst": ("ResNet-50", 25),
}
PARSE = """import sys, time
from jaxlib import _hlo
start = time.perf_counter()
module = _hlo.hlo_module_from_text(open(sys.argv[1]).read())
print(time.perf_counter() - start)
"""
DRAW = f"""{PARSE}import subprocess
drawing = _hlo.hlo_module_to_dot_graph(module)
subprocess.run(["dot", "-Tsvg", "-o", sys.argv[2]], input=drawing, text=True, check=True)
"""
KIND = HloKind()


def run(bench: Bench) -> None:
    memory.tune_for_one_job()  # as a worker does
    python = os.environ.get("JAX_PYTHON")
    if not (bench.corpus / "hlo").is_dir():
        return bench.skip("HLO", "the corpus")
    huge = _plain(bench, "generated/huge.before.hlo.zst")
    if python and shutil.which("dot"):
        _pictures(bench, python)
        _reading(bench, python, huge)
    else:
        bench.skip("HLO beside XLA", "JAX_PYTHON and dot")
    _diff(bench, huge, _plain(bench, "pairs/huge_swap_renumbered.hlo.zst"))
    return _click(bench, huge)


def _plain(bench: Bench, name: str) -> Path:
    """The peer reads no compressed files."""
    path = bench.scratch / Path(name).name.removesuffix(".zst")
    path.write_bytes(Source.from_path(bench.corpus / "hlo" / name).read_bytes())
    return path


def _read(path: Path):
    return KIND.read(Source.from_path(path), Options())


def _pictures(bench: Bench, python: str) -> None:
    picture = bench.scratch / "picture.svg"
    for name, (label, goal) in PICTURES.items():
        path = _plain(bench, name)
        ours = bench.process([*HEARTH, "render", path, "-o", picture])
        peer = bench.process([python, "-c", DRAW, path, picture], stop_after=PEER_SECONDS)
        job = f"first picture: {label}, {len(_read(path).module.instructions):,} instructions"
        bench.compare(job, ours, "jaxlib and dot", peer, goal)


def _reading(bench: Bench, python: str, path: Path) -> None:
    parse = [python, "-c", PARSE, path]
    ours = bench.process([*HEARTH, "info", path, "--format", "json"])
    bench.compare("`info` on 60,801 instructions", ours, "jaxlib's parser", bench.process(parse), 1 / 5)
    seconds = min(float(subprocess.check_output(parse)) for _ in range(bench.repeats))
    ours = bench.call(lambda: _read(path))
    bench.compare("reading them, with costs: the call alone", ours, "jaxlib's parser", Timing(seconds), 1 / 5)


def _diff(bench: Bench, base: Path, head: Path) -> None:
    reading = bench.call(lambda: (_read(base), _read(head)))
    ours = bench.process([*HEARTH, "diff", base, head, "--format", "json"])
    bench.compare("`diff` of 60,801 renumbered instructions", ours, "reading both sides", reading, 1 / 3)


def _click(bench: Bench, path: Path) -> None:
    """What a worker does for the page: unpack the stored module and lay out another neighbourhood."""
    KIND.warm_up()
    document = _read(path)
    packed, module = document.pack(), document.module
    products = [index for index, opcode in enumerate(module.plain_opcodes) if opcode == "dot"]
    around = Options({"around": module.ids[products[len(products) // 2]]})
    ours = bench.call(lambda: KIND.unpack(packed).view("first", around))
    bench.compare("another neighbourhood in 60,801 instructions", ours, "the budget", Timing(CLICK_SECONDS), 1)
