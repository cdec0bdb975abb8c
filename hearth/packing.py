"""The stored form of models and summaries: a version, a MessagePack struct and NumPy columns, under zstd."""

import importlib
from typing import Any, TypeVar

import msgspec
import numpy as np

from hearth.errors import HearthError
from hearth.inputs import ZSTD_MODULE

zstd = importlib.import_module(ZSTD_MODULE)
Stored = TypeVar("Stored")


def pack(value: object, version: int) -> bytes:
    """`value` is anything that msgspec encodes, and may hold one-dimensional arrays."""
    return bytes([version]) + bytes(zstd.compress(msgspec.msgpack.encode(value, enc_hook=_encode_array)))


def unpack(packed: bytes, shape: type[Stored], version: int) -> Stored:
    """Arrays come back read-only."""
    if packed[0] != version:
        raise HearthError(f"This was stored in version {packed[0]} of its form, and must be read again.")
    return msgspec.msgpack.decode(zstd.decompress(packed[1:]), type=shape, dec_hook=_decode_array)


def _encode_array(array: Any) -> object:
    if isinstance(array, np.generic):
        return array.item()
    return array.dtype.str, np.ascontiguousarray(array).data.cast("B")


def _decode_array(_shape: type, stored: Any) -> object:
    dtype, content = stored
    return np.frombuffer(content, dtype)
