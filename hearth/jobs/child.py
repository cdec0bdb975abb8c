"""Runs one function in a fresh process with a time and a memory limit, so that no upload can hurt the worker."""

import contextlib
import multiprocessing
import resource
import signal
import threading
import traceback
from collections.abc import Callable
from multiprocessing.process import BaseProcess
from typing import Any, ParamSpec, TypeVar

from hearth import limits
from hearth.errors import BadRequest, HearthError
from hearth.processes import end_with_parent

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
context = multiprocessing.get_context("forkserver")
running: set[BaseProcess] = set()
closing = threading.Event()


class ChildDied(Exception):
    """Killed or crashed, which may not happen again."""


class ReaderFault(HearthError):
    """An error that Hearth did not expect. `trace` is for the log."""

    def __init__(self, message: str, trace: str) -> None:
        super().__init__(message)
        self.trace = trace


def run_limited(function: Callable[Arguments, Result], *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
    receiver, sender = context.Pipe(duplex=False)
    child = context.Process(target=_child_main, args=(sender, function, args, kwargs))
    with receiver:
        with sender:
            # This waits for the fork server's warm-up, which so never counts against the time limit.
            child.start()
        running.add(child)
        try:
            if closing.is_set():
                child.kill()
            if not receiver.poll(limits.JOB_SECONDS.value):
                raise limits.JOB_SECONDS.exceeded()
            result, error = receiver.recv()
        except (EOFError, OSError):
            child.join(5)
            raise ChildDied(f"The process that read this ended suddenly ({_cause(child.exitcode)}).") from None
        finally:
            running.discard(child)
            child.kill()
            child.join()
    if error:
        error_class, *arguments = error
        raise error_class(*arguments)
    typed_result: Result = result
    return typed_result


def kill_all() -> None:
    """Those that are just starting, too."""
    closing.set()
    for child in list(running):
        child.kill()


def _cause(exit_code: int | None) -> str:
    return signal.strsignal(-exit_code) or "a signal" if exit_code and exit_code < 0 else f"exit status {exit_code}"


def _child_main(sender: Any, function: Callable[..., object], args: Any, kwargs: Any) -> None:
    # Ctrl-C reaches the whole process group, and it is for the worker to stop its jobs.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    end_with_parent()
    # The alarm ends a child that is stuck in C code after its worker was killed.
    signal.alarm(limits.JOB_SECONDS.value + 5)
    with contextlib.suppress(ValueError):  # the operator's own limit is lower
        resource.setrlimit(resource.RLIMIT_DATA, (limits.JOB_MEMORY_BYTES.value,) * 2)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    error: tuple[Any, ...]
    out_of_memory = (HearthError, str(limits.JOB_MEMORY_BYTES.exceeded()))
    try:
        sender.send((function(*args, **kwargs), None))
        return
    except HearthError as known:
        error = (BadRequest if isinstance(known, BadRequest) else HearthError, str(known))
    except MemoryError:
        error = out_of_memory
    except Exception as fault:
        message = f"Hearth hit a fault of its own on this input ({type(fault).__name__}). The server's log has more."
        error = (ReaderFault, message, traceback.format_exc())
    sender.send((None, error))
