"""The source text of a set's files, stored in compressed blocks so that one file opens without the rest."""

from collections.abc import Callable, Iterable
from functools import lru_cache

import msgspec

from hearth.packing import zstd

BLOCK_BYTES = 1024**2
# Gives a file's text by its path, or None if the set holds none for it.
TextReader = Callable[[str], str | None]


class Texts(msgspec.Struct):
    blocks: list[bytes] = []
    places: dict[str, tuple[int, int, int]] = {}  # block, start, end

    @classmethod
    def collect(cls, paths: Iterable[str], read: TextReader) -> "Texts":
        texts, block = cls(), bytearray()
        for path in paths:
            if (text := read(path)) is not None:
                start = len(block)
                block += text.encode(errors="replace")
                texts.places[path] = len(texts.blocks), start, len(block)
                if len(block) >= BLOCK_BYTES:
                    texts.blocks.append(zstd.compress(block, 1))
                    block.clear()
        texts.blocks.append(zstd.compress(block, 1))
        return texts

    def reader(self) -> TextReader:
        # A diff reads thousands of moved files in a row, and neighbours share a block.
        expanded = lru_cache(maxsize=1)(lambda block: zstd.decompress(self.blocks[block]))

        def read(path: str) -> str | None:
            if path not in self.places:
                return None
            block, start, end = self.places[path]
            return str(expanded(block)[start:end], "utf-8")

        return read
