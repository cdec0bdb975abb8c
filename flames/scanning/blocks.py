"""Feeds a text to a kernel block by block, while another thread reads and decompresses what comes next."""

import io
import threading
from collections.abc import Callable, Generator
from contextlib import closing
from queue import SimpleQueue

from hearth import limits
from hearth.inputs import Source

BLOCK_BYTES = 1 << 20
HEADROOM = 1 << 14  # ahead of each block, for what the last one left over
BLOCKS_AHEAD = 4

# Takes the text, a start, an end and whether this is the last call; gives the place up to which it read.
Scan = Callable[[bytearray, int, int, bool], int]


def scan_blocks(source: Source, scan: Scan) -> None:
    """What `scan` leaves unread comes again at the start of its next text. The last call must read everything."""
    rest, tried = bytearray(), 0
    with source.open_utf8() as stream, closing(_blocks(stream)) as blocks:
        for text, end in blocks:
            is_last = end < len(text)
            if _ends_lines_with_cr(source):
                text = text.replace(b"\r", b"\n")
            start = HEADROOM - len(rest)
            if start >= 0:
                text[start:HEADROOM] = rest
            else:
                rest += memoryview(text)[HEADROOM:end]
                # Trying again only when a long record has doubled keeps the work linear.
                if len(rest) < min(2 * tried, limits.LINE_BYTES.value) and not is_last:
                    continue
                text, start, end = rest, 0, len(rest)
            rest = text[scan(text, start, end, is_last) : end]
            tried = len(rest)
            limits.LINE_BYTES.check(tried)


def _ends_lines_with_cr(source: Source) -> bool:
    return b"\n" not in source.head and b"\r" in source.head


def _blocks(stream: io.BufferedReader) -> Generator[tuple[bytearray, int], None, None]:
    """Each buffer and the end of its text. Only the last one is not full."""
    free: SimpleQueue[bytearray | None] = SimpleQueue()
    filled: SimpleQueue[tuple[bytearray, int] | BaseException] = SimpleQueue()

    def fill(buffer: bytearray) -> tuple[bytearray, int]:
        return buffer, HEADROOM + stream.readinto(memoryview(buffer)[HEADROOM:])

    def read_ahead() -> None:
        try:
            while buffer := free.get():
                filled.put(fill(buffer))
        except BaseException as error:
            filled.put(error)

    buffer, end = fill(bytearray(HEADROOM + BLOCK_BYTES))
    if end < len(buffer):
        yield buffer, end
        return
    for _ in range(BLOCKS_AHEAD):
        free.put(bytearray(len(buffer)))
    reader = threading.Thread(target=read_ahead, daemon=True)
    reader.start()
    try:
        while end == len(buffer):
            yield buffer, end
            free.put(buffer)
            block = filled.get()
            if isinstance(block, BaseException):
                raise block
            buffer, end = block
        yield buffer, end
    finally:
        free.put(None)
        reader.join()
