"""Hot loops, written once: numba compiles them for large inputs, and small ones run them as plain Python.

Starting numba takes longer than a small input does, so nothing imports it until a loop has enough to do.
A kernel takes numbers, bytearrays and one-dimensional arrays, which it may only index and measure.
Its caller owns every buffer. numba caches the code beside the source or, if that is read-only, in the user's cache.
"""

import sys
import threading
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])
# A job runs several kernels. If one has this many steps, plain Python needs as long for all as numba does to start.
STEPS_WORTH_COMPILING = 400_000
COMPILING_NOTE = "Compiling Hearth's loops for this machine. This happens once, and takes some seconds."
# Kernels allocate nothing, and counting references to their arrays would take longer than the work.
OPTIONS: Any = {"_nrt": False, "no_cfunc_wrapper": True}

_unregistered_helpers: list[Callable[..., Any]] = []
_lock = threading.Lock()
_started = False
_noted = False


def helper(function: Function) -> Function:
    """Lets kernels call `function`."""
    _unregistered_helpers.append(function)
    return function


class Kernel:
    """A decorator. The first argument of a call is about how many steps it will take, and is not passed on."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        self.compiled: Any = None

    def __call__(self, steps: int, *arguments: Any) -> Any:
        if steps < STEPS_WORTH_COMPILING and not _started:
            # A memoryview is quicker to index than an array, and gives Python's own numbers.
            return self.function(*(given.data if isinstance(given, np.ndarray) else given for given in arguments))
        plain = list(map(_as_plain_array, arguments))
        if self.compiled is None:
            self._load(plain)
        return self.compiled(*plain)

    def _load(self, arguments: list[Any]) -> None:
        with _lock:
            if self.compiled is None:
                self.compiled = _compile(self.function, arguments)


def _as_plain_array(given: Any) -> Any:
    if isinstance(given, bytearray):
        return np.frombuffer(given, np.uint8)
    # numba would need another version of the kernel for a read-only or strided array.
    return given.copy() if isinstance(given, np.ndarray) and not given.flags.carray else given


def start() -> None:
    """From here on, every kernel runs compiled."""
    global _started
    import numba.extending

    import flames.scanning.native_bytes  # noqa: F401

    while _unregistered_helpers:
        numba.extending.register_jitable(forceinline=True, **OPTIONS)(_unregistered_helpers.pop())
    _started = True


@cache
def _checksum_of_helpers() -> int:
    sources = [Path(__file__), *sorted(Path(__file__).with_name("scanning").glob("*.py"))]
    return zlib.crc32(b"".join(map(Path.read_bytes, sources)))


def _compile(function: Callable[..., Any], arguments: list[Any]) -> Any:
    start()
    import numba
    from numba.core import event

    class Note(event.Listener):
        def on_start(self, _event: object) -> None:
            global _noted
            if not _noted:
                _noted = True
                print(COMPILING_NOTE, file=sys.stderr, flush=True)

        def on_end(self, _event: object) -> None:
            pass

    # numba looks only at a kernel's own file, so a change to its helpers must change its name in the cache.
    function.__qualname__ += f"_{_checksum_of_helpers():08x}"
    try:
        compiled = numba.njit(cache=True, nogil=True, **OPTIONS)(function)
    except RuntimeError:  # no folder is writable, not even the user's cache
        compiled = numba.njit(nogil=True, **OPTIONS)(function)
    with event.install_listener("numba:compile", Note()):
        compiled.compile(tuple(map(numba.typeof, arguments)))
    compiled.disable_compile()
    return compiled
