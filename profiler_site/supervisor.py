"""Keeps `hearth web` and `hearth worker` running for `hearth serve`, and leaves neither behind."""

import contextlib
import logging
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from pathlib import Path

logger = logging.getLogger("hearth.serve")
STOP_SECONDS = 8
RESTART_PAUSE_SECONDS = 1


class Supervised:
    def __init__(self, arguments: Sequence[str], pass_fds: Sequence[int] = ()) -> None:
        self.arguments, self.pass_fds = arguments, pass_fds
        self.start()

    def start(self) -> None:
        # -P keeps the current folder off the path, where a user's own `graphs/` would hide ours.
        command = [sys.executable, "-P", "-m", "profiler_site", *self.arguments, "--supervised"]
        search_path = os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), str(Path(__file__).parents[1])]))
        self.process = subprocess.Popen(
            command,
            env={**os.environ, "PYTHONPATH": search_path},
            stdin=subprocess.PIPE,
            pass_fds=self.pass_fds,
            process_group=0,
        )

    def kill_group(self) -> None:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.communicate()


def stop_on_signals() -> threading.Event:
    stopping = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # nohup ignores it on purpose
            signal.signal(number, lambda *_: stopping.set())
    return stopping


def supervise(children: Sequence[Supervised], stopping: threading.Event) -> None:
    try:
        while not stopping.wait(0.2):
            for child in children:
                if (status := child.process.poll()) is not None:
                    logger.warning("restarting", extra={"part": child.arguments[0], "exit_status": status})
                    child.kill_group()
                    if not stopping.wait(RESTART_PAUSE_SECONDS):
                        child.start()
    finally:
        _stop(children)


def end_with_supervisor() -> None:
    """In a supervised process: the pipe on standard input closes even when the supervisor gets `kill -9`."""

    def watch() -> None:
        os.read(lifeline, 1)
        os.killpg(0, signal.SIGKILL)

    lifeline = os.dup(0)
    threading.Thread(target=watch, daemon=True).start()


def _stop(children: Sequence[Supervised]) -> None:
    deadline = time.monotonic() + STOP_SECONDS
    for child in children:
        child.process.terminate()
    for child in children:
        with contextlib.suppress(subprocess.TimeoutExpired):
            child.process.wait(max(0, deadline - time.monotonic()))
        child.kill_group()
