import io
import os
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from flames import jit, tree
from flames.kind import ProfileKind
from flames.model import FrameKind
from flames.readers import folded, perf_script
from flames.scanning import blocks, recent, stacks, strings
from hearth.errors import LimitExceeded
from hearth.inputs import Source
from hearth.options import Options
from tests.flames import reference

ROOT = Path(__file__).parents[2]
NAMES = ["main", "add", "a b", "f(int, char (*)(x))", "(anonymous namespace)::g", "operator+", "é日本", "<[T; _]>::d"]
MODULES = ["/bin/app", "[kernel.kallsyms]", "/lib/a b.so (deleted)"]
names = st.sampled_from(NAMES)
frames = st.tuples(st.integers(0, 2**64 - 1), names, st.sampled_from(["", "+0x1f"]), st.sampled_from(MODULES))
samples = st.tuples(
    st.sampled_from(["app", "dd", "[io pool] 2", "kworker/0:1", "tmux:server"]),
    st.integers(1, 3),
    st.integers(1, 10**12),
    st.sampled_from(["cycles:u", "cpu-clock/freq=9/"]),
    st.lists(frames, min_size=1, max_size=5),
)


@pytest.fixture(scope="module", params=["plain", "compiled, with tiny blocks and tables"])
def any_mode(request):
    with ExitStack() as patches:
        if request.param == "plain":
            patches.enter_context(patch.multiple(jit, _started=False))
        else:
            jit.start()
            patches.enter_context(patch.multiple(blocks, BLOCK_BYTES=100, HEADROOM=30))
            patches.enter_context(patch.multiple(stacks, ROWS_BEFORE_JOINING=5))
            patches.enter_context(patch.multiple(strings, FIRST_SLOTS=2, FIRST_BYTES=4))
            patches.enter_context(patch.multiple(recent, LINE_SLOTS=4, LINE_BYTES=200, ROW_SLOTS=4))
        yield


@given(
    st.lists(samples, min_size=1, max_size=12),
    st.sampled_from(["{tid:7}", "9/{tid} [003]"]),
    st.sampled_from(["", " {time:12.6f}:", " {time:12.6f}: {period:10}"]),
    st.sampled_from(["\n", "\r\n"]),
    st.booleans(),
)
def test_perf_agrees_with_the_reference(any_mode, samples, task, timing, line_end, has_chains):
    lines = []
    for time, (comm, tid, period, event, stack) in enumerate(samples):
        header = f"{(task + timing).format(tid=tid, time=time, period=period)} {event}: "
        chain = [f"{address:16x} {name}{offset} ({module})" for address, name, offset, module in stack]
        if has_chains:
            lines += [f"{comm} {header}", *(f"\t{frame}" for frame in chain), ""]
        else:
            lines.append(f"{comm:>16} {header} {chain[0]}")
    text = line_end.join(lines)
    profile = reference.read(text).profile
    assert (profile.format, profile.warnings) == ("perf-script", [])
    assert reference.stacks_of(profile) == reference.perf_stacks(text)


@given(st.lists(st.tuples(st.lists(names, max_size=6), st.integers(0, 10**9), st.sampled_from([1, 8])), min_size=1))
def test_folded_agrees_with_the_reference(any_mode, lines):
    text = "\n".join(f"{';'.join(stack)} {count if part == 1 else count / part}" for stack, count, part in lines)
    assert reference.stacks_of(folded.read(Source.from_bytes(text.encode()))) == reference.folded_stacks(text)


@given(st.lists(st.tuples(st.integers(0, 99), st.integers(0, 3)), max_size=40))
def test_a_recursive_label_counts_once_per_stack(any_mode, rows):
    parent = np.array([-1] + [above % node for node, (above, _) in enumerate(rows, 1)], np.int32)
    label = np.array([-1] + [own for _, own in rows], np.int32)
    paths = [set()]
    for node in range(1, len(parent)):
        paths.append(paths[parent[node]] | {label[node]})
    found = tree.sum_by(tree.outermost(parent, label), tree.totals(parent, np.ones(len(parent))), 4)
    assert found.tolist() == [sum(wanted in path for path in paths) for wanted in range(4)]


def test_mutated_text_stays_in_bounds_and_reads_the_same_compiled(tmp_path):
    environment = {**os.environ, "NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": str(tmp_path)}
    command = [sys.executable, "-m", "tests.flames.fuzz_kernels", "400"]
    done = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)
    assert done.stdout == "800 agree\n", done.stderr
    assert done.stderr == jit.COMPILING_NOTE + "\n"


def test_a_small_input_does_not_start_numba(hearth, tmp_path):
    (tmp_path / "in").write_text("app 1 1.0: cycles:\n\t1a main (/app)\n\n" * 2000)
    done = hearth("render", tmp_path / "in", "-o", tmp_path / "out.svg", env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert done.returncode == 0
    assert "numpy" in done.stderr
    assert "numba" not in done.stderr


def test_warming_up_loads_every_kernel_so_that_no_job_compiles():
    script = """
import gc
from flames import jit
from flames.kind import ProfileKind
ProfileKind().warm_up()
kernels = [each for each in gc.get_objects() if type(each) is jit.Kernel]
print(len(kernels) > 5, [each.function.__name__ for each in kernels if each.compiled is None])
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=ROOT, capture_output=True, text=True)
    assert done.stdout == "True []\n", done.stderr


def test_a_short_address_takes_no_kernel_mark_from_the_line_above(any_mode):
    profile = reference.read("app 1 1.0: cycles:\n\t1 fffffffffffffff\n\t2 main\n").profile
    assert {frame.kind for frame in profile.frames} == {FrameKind.NORMAL}


@pytest.mark.parametrize("reader", [folded, perf_script])
def test_an_endless_line_is_refused_after_its_limit(reader, monkeypatch):
    monkeypatch.setenv("HEARTH_MAX_LINE_BYTES", "4000000")

    class Endless(io.RawIOBase):
        given = 0

        def readable(self):
            return True

        def readinto(self, buffer):
            buffer[:] = (b"a;" * len(buffer))[: len(buffer)]
            Endless.given += len(buffer)
            return len(buffer)

    with pytest.raises(LimitExceeded, match="the length of one line"):
        reader.read(Source("endless", Endless))
    assert Endless.given < 12e6


@pytest.mark.parametrize("shape", ["5,000 deep", "a million stacks"])
def test_a_huge_tree_opens_draws_and_diffs(shape):
    if shape == "5,000 deep":
        text, count = ";".join(f"f{depth}" for depth in range(5000)) + " 1\n", 1
    else:
        leaves = "".join(f"@;g{leaf} 1\n" for leaf in range(1000))
        text, count = "".join(leaves.replace("@", f"f{top}") for top in range(1000)), 10**6
    kind, options = ProfileKind(), Options()
    base, head = reference.read(text), kind.unpack(reference.read(text + "f0;new 7\n").pack())
    assert base.data(options)["total"] == count
    assert base.summarise(options).paths.weight.sum() == count
    difference = kind.diff(base, head, options)
    assert [culprit.name for culprit in difference.culprits()] == ["new"]
    for document in (head, difference):
        assert b"f0" in document.export("svg", options)
        assert document.view("first", options)
