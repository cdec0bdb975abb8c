"""How a process treats its memory. One that reads and ends wants the opposite of one that serves for months."""

import ctypes
import gc
import platform

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_ARENA_MAX = -1, -3, -8  # from <malloc.h>
LARGE_BUFFER_BYTES = 256 * 1024
LARGEST_REUSED_BYTES = 32 * 1024 * 1024  # glibc's own bound
MOST_KEPT_BYTES = 256 * 1024 * 1024


def tune_for_one_job() -> None:
    # Readers make millions of small objects that live on, and the collector would keep looking through them.
    gc.set_threshold(200_000, 50, 100)
    # Each of NumPy's passing arrays would otherwise get fresh pages from the kernel.
    _tell_glibc(M_MMAP_THRESHOLD, LARGEST_REUSED_BYTES)
    _tell_glibc(M_TRIM_THRESHOLD, MOST_KEPT_BYTES)


def tune_for_serving() -> None:
    # glibc would keep freed chunks of uploads for reuse.
    _tell_glibc(M_MMAP_THRESHOLD, LARGE_BUFFER_BYTES)
    # With a heap for each thread, which keeps its buffers, a burst of uploads would treble the memory.
    _tell_glibc(M_ARENA_MAX, 1)


def _tell_glibc(setting: int, value: int) -> None:
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(setting, value)
