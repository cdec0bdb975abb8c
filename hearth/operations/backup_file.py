"""The backup's format: one zstd frame with a checksum, of MessagePack records that each follow their length.

A `Header` comes first, then each `Table` followed by its rows as arrays, and last an `End`. docs/operating.md has more.
"""

from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import IO, Any

import msgspec

from hearth.errors import HearthError
from hearth.packing import zstd

MAGIC = b"Hearth backup\n"
VERSION = 1
LENGTH_BYTES = 4
DAMAGED = "The backup is damaged"


class Header(msgspec.Struct, tag=True):
    release: str
    made_at: datetime
    migrations: list[tuple[str, str]]  # they say what shape the tables have


class Table(msgspec.Struct, tag=True):
    model: str
    columns: list[str]


class End(msgspec.Struct, tag=True):
    pass


Record = Header | Table | End | list[Any]


def write(file: IO[bytes], records: Iterable[Record]) -> None:
    # Most of the bytes are compressed already, so the level is the quickest.
    options = {zstd.CompressionParameter.compression_level: 1, zstd.CompressionParameter.checksum_flag: 1}
    with zstd.ZstdFile(file, "w", options=options) as stream:
        stream.write(MAGIC + bytes([VERSION]))
        for content in map(msgspec.msgpack.encode, records):
            stream.write(len(content).to_bytes(LENGTH_BYTES, "big") + content)


def read(file: IO[bytes]) -> Iterator[Record]:
    """Damage may show only at the end, so trust no record until `check` has passed."""
    if not is_backup(file):
        raise HearthError("This is not a backup that `hearth backup` made, or its start is damaged.")
    decoder = msgspec.msgpack.Decoder(Record)
    record = None
    try:
        with zstd.ZstdFile(file) as stream:
            if stream.read(len(MAGIC) + 1)[-1] > VERSION:
                raise HearthError("The backup is from a newer release of Hearth. Upgrade this one.")
            while length := stream.read(LENGTH_BYTES):
                record = decoder.decode(stream.read(int.from_bytes(length, "big")))
                yield record
    except EOFError:
        record = None
    except (zstd.ZstdError, msgspec.DecodeError, UnicodeDecodeError) as error:
        raise HearthError(f"{DAMAGED}: it does not match its checksum.") from error
    if not isinstance(record, End):
        raise HearthError(f"{DAMAGED}: it is cut short.")


def check(file: IO[bytes]) -> Header:
    """Reads it to the end."""
    (header,) = (record for record in read(file) if isinstance(record, Header))
    return header


def is_backup(file: IO[bytes]) -> bool:
    file.seek(0)
    try:
        with zstd.ZstdFile(file) as stream:
            return bool(stream.read(len(MAGIC)) == MAGIC)
    except (EOFError, zstd.ZstdError):
        return False
    finally:
        file.seek(0)
