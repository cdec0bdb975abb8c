"""How a process treats its memory. One that reads and ends wants the opposite of one that serves for months."""

import gc

M_MMAP_THRESHOLD = -3
LARGE_BUFFER_BYTES = 256 * 1024


def collect_rarely() -> None:
    """Readers make millions of small objects that live on, and the collector would keep looking through them."""
    gc.set_threshold(200_000, 50, 100)


def return_large_buffers() -> None:
    """glibc would keep freed chunks of uploads for reuse, apart for each of many threads."""
    import ctypes
    import platform

    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(M_MMAP_THRESHOLD, LARGE_BUFFER_BYTES)
