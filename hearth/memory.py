"""How a process treats its memory. One that reads and ends wants the opposite of one that serves for months."""

import ctypes
import gc
import platform

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3
LARGE_BUFFER_BYTES = 256 * 1024
LARGEST_REUSED_BYTES = 32 * 1024 * 1024  # glibc's own bound
MOST_KEPT_BYTES = 256 * 1024 * 1024


def tune_for_one_job() -> None:
    # Readers make millions of small objects that live on, and the collector would keep looking through them.
    gc.set_threshold(200_000, 50, 100)
    # Each of NumPy's passing arrays would otherwise get fresh pages from the kernel.
    _tell_glibc(M_MMAP_THRESHOLD, LARGEST_REUSED_BYTES)
    _tell_glibc(M_TRIM_THRESHOLD, MOST_KEPT_BYTES)


def return_large_buffers() -> None:
    """glibc would keep freed chunks of uploads for reuse, apart for each of many threads."""
    _tell_glibc(M_MMAP_THRESHOLD, LARGE_BUFFER_BYTES)


def _tell_glibc(setting: int, value: int) -> None:
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(setting, value)
