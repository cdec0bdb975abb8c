"""Times whole processes and prints each comparison as a row of a Markdown table."""

import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

HEARTH = [sys.executable, "-m", "profiler_site"]
# A process starts with its parent's peak memory, so each command gets a small parent.
LAUNCHER = """
import os, sys, time
silence = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=silence), 0)
print(time.perf_counter() - start, usage.ru_maxrss)
sys.exit(status != 0)
"""


@dataclass(frozen=True)
class Timing:
    seconds: float
    peak_bytes: int = 0


@dataclass
class Bench:
    corpus: Path
    scratch: Path
    repeats: int
    has_heading: bool = False

    def process(
        self, command: Sequence[object], env: Mapping[str, str] | None = None, stop_after: float = 600
    ) -> Timing:
        """The fastest wall time. A command that is stopped counts the time it had, and slow ones run once."""
        timings = [self._once(command, env or {}, stop_after)]
        if timings[0].seconds < 20:
            timings += [self._once(command, env or {}, stop_after) for _ in range(self.repeats - 1)]
        return min(timings, key=lambda timing: timing.seconds)

    def call(self, function: Callable[[], object]) -> Timing:
        def once() -> float:
            start = time.perf_counter()
            function()
            return time.perf_counter() - start

        return Timing(min(once() for _ in range(self.repeats)))

    def compare(self, job: str, ours: Timing, peer_name: str, peer: Timing, goal: float | None = None) -> None:
        """The ratio is the peer's time over Hearth's, so "at most 5x the peer's time" is a goal of 0.2."""
        if not self.has_heading:
            print("| job | Hearth | peak memory | peer | its time | speed ratio | goal |\n" + "|---" * 7 + "|")
            self.has_heading = True
        ratio = peer.seconds / ours.seconds
        memory = f"{ours.peak_bytes / 1e6:.0f} MB" if ours.peak_bytes else ""
        verdict = "" if goal is None else f"{goal:.3g}x, {'met' if ratio >= goal else '**missed**'}"
        times = f"{ours.seconds:.3f} s | {memory} | {peer_name} | {peer.seconds:.3f} s"
        print(f"| {job} | {times} | {ratio:.3g}x | {verdict} |", flush=True)

    def skip(self, job: str, missing: str) -> None:
        print(f"Skipped {job}: it needs {missing}.", file=sys.stderr)

    def _once(self, command: Sequence[object], env: Mapping[str, str], stop_after: float) -> Timing:
        with tempfile.TemporaryFile("w+") as errors:
            launcher = subprocess.Popen(
                [sys.executable, "-S", "-c", LAUNCHER, *map(str, command)],
                env={**os.environ, **env},
                stdout=subprocess.PIPE,
                stderr=errors,
                start_new_session=True,
            )
            try:
                figures = launcher.communicate(timeout=stop_after)[0].split()
            except subprocess.TimeoutExpired:
                os.killpg(launcher.pid, signal.SIGKILL)
                launcher.communicate()
                return Timing(stop_after)
            if launcher.returncode:
                errors.seek(0)
                raise RuntimeError(f"{command} failed: {errors.read()[-2000:]}")
        return Timing(float(figures[0]), int(figures[1]) * 1024)
