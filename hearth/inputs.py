"""One input, whatever it is called and however it is compressed or encoded."""

import codecs
import importlib
import io
import json
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from hearth import limits
from hearth.errors import HearthError, UnreadableInput

if TYPE_CHECKING:
    from hearth.archives import Archive

HEAD_BYTES = 256 * 1024
BLOCK_BYTES = 1024 * 1024
ZSTD_MODULE = "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd"
# Modules are named, not imported, because most runs need none of them.
DECOMPRESSORS = {
    (b"\x1f\x8b\x08",): "gzip",
    (b"\x28\xb5\x2f\xfd", b"\x50\x2a\x4d\x18"): ZSTD_MODULE,
    tuple(b"BZh%d1AY&SY" % level for level in range(1, 10)): "bz2",
    (b"\xfd7zXZ\x00",): "lzma",
}
# Minified JSON and XML are one line, so in text that is read whole a comma or a tag ends a line too.
BREAKS = (b"\n", b"\r", b",", b"<")
CUT_OFF = "The compressed file is cut off: only the part before the cut was read."


class Source:
    """A file or folder that can be opened any number of times. `name` is for messages, never for detection.

    `warnings` fills while the source is read; a kind adds them to its own once it has read all it needs.
    """

    def __init__(self, name: str, opener: Callable[[], IO[bytes]], folder: Path | None = None) -> None:
        self.name = name
        self.open_raw = opener
        self.folder = folder
        self.warnings: list[str] = []

    @classmethod
    def from_path(cls, path: Path, name: str = "") -> "Source":
        if path.is_dir():
            return cls(name or path.resolve().name, io.BytesIO, folder=path)
        return cls(name or path.name, lambda: path.open("rb"))

    @classmethod
    def from_bytes(cls, content: bytes, name: str = "input") -> "Source":
        return cls(name, lambda: io.BytesIO(content))

    def open(self) -> io.BufferedReader:
        """The decompressed bytes, as a stream."""
        return io.BufferedReader(_Expanded(self))

    def open_utf8(self) -> io.BufferedReader:
        """The text as UTF-8 with no BOM. Line ends are as saved, and stray invalid bytes may remain."""
        stream = self.open()
        if self.encoding == "utf-8-sig":
            stream.read(len(codecs.BOM_UTF8))
        return stream if self.encoding.startswith("utf-8") else io.BufferedReader(_Recoded(stream, self.encoding))

    def read_bytes(self) -> bytes:
        return _read_whole(self.open())

    def read_utf8(self) -> bytes:
        return _read_whole(self.open_utf8(), is_text=True)

    def read_text(self) -> str:
        """The whole text, with every line end as LF."""
        return io.TextIOWrapper(io.BytesIO(self.read_utf8()), "utf-8", "replace").read()

    def lines(self) -> Iterator[str]:
        """The lines without their ends, in flat memory."""
        longest = limits.LINE_BYTES.value
        with io.TextIOWrapper(self.open_utf8(), "utf-8", "replace") as text:
            while line := text.readline(longest + 1):
                if len(line) > longest:
                    raise limits.LINE_BYTES.exceeded()
                yield line.rstrip("\n")

    @cached_property
    def head(self) -> bytes:
        """The start of the decompressed bytes, for recognising a format. Empty for a folder."""
        with self.open() as stream:
            return stream.read(HEAD_BYTES)

    @cached_property
    def head_text(self) -> str:
        return io.TextIOWrapper(io.BytesIO(self.head), self.encoding, "replace").read()

    @cached_property
    def encoding(self) -> str:
        return json.detect_encoding(self.head)

    @cached_property
    def archive(self) -> "Archive | None":
        """The files inside, if this is a folder, a tar or a zip."""
        is_zip = self.head.startswith((b"PK\x03\x04", b"PK\x05\x06"))
        if not (self.folder or is_zip or self.head[257:262] == b"ustar"):
            return None
        from hearth.archives import open_archive

        return open_archive(self, is_zip=is_zip)


def _read_whole(stream: io.BufferedReader, *, is_text: bool = False) -> bytes:
    content, unbroken = io.BytesIO(), 0
    with stream:
        while block := stream.read(BLOCK_BYTES):
            content.write(block)
            limits.DOCUMENT_BYTES.check(content.tell())
            unbroken = unbroken + len(block) if is_text and not any(mark in block for mark in BREAKS) else 0
            limits.LINE_BYTES.check(unbroken)
    return content.getvalue()


class _Expanded(io.RawIOBase):
    """Peels off each layer of compression, counts what comes out, and turns a cut into a warning."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.layers = ExitStack()
        self.stream: Any = None
        self.remaining = limits.EXPANDED_BYTES.value

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            self.stream = self.stream or self._innermost()
            count = self._fill(buffer)
        except EOFError:
            if CUT_OFF not in self.source.warnings:
                self.source.warnings.append(CUT_OFF)
            return 0
        except (HearthError, MemoryError, FileNotFoundError, PermissionError):
            raise
        except Exception as error:  # each decompressor has an error class of its own
            raise UnreadableInput(f"The compressed data is damaged: {error}.") from error
        self.remaining -= count
        if self.remaining < 0:
            raise limits.EXPANDED_BYTES.exceeded()
        return count

    def _fill(self, buffer: Any) -> int:
        if isinstance(self.stream, io.BufferedReader):
            return self.stream.readinto1(buffer)
        # A decompressor's own readinto1 may read on past its buffer, and lose that buffer at a cut.
        block = self.stream.read1(len(buffer))
        buffer[: len(block)] = block
        return len(block)

    def _innermost(self) -> Any:
        stream: Any = self.layers.enter_context(self.source.open_raw())
        for _ in range(limits.COMPRESSION_LAYERS.value + 1):
            stream = stream if hasattr(stream, "peek") else io.BufferedReader(stream)
            start = stream.peek(10)
            module = next((name for magic, name in DECOMPRESSORS.items() if start.startswith(magic)), None)
            if module is None:
                return stream
            stream = self.layers.enter_context(importlib.import_module(module).open(stream, "rb"))
        raise limits.COMPRESSION_LAYERS.exceeded()

    def close(self) -> None:
        self.layers.close()
        super().close()


class _Recoded(io.RawIOBase):
    def __init__(self, stream: io.BufferedReader, encoding: str) -> None:
        self.text = io.TextIOWrapper(stream, encoding, "replace", newline="")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        # A character takes at most four bytes, and BufferedReader never asks for less than its buffer holds.
        encoded = self.text.read(len(buffer) // 4).encode()
        buffer[: len(encoded)] = encoded
        return len(encoded)

    def close(self) -> None:
        self.text.close()
        super().close()
