"""The stored form of a profile: its own fields, with each column in the narrowest type that loses nothing."""

from collections.abc import Callable
from typing import Any

import numpy as np
from msgspec.structs import astuple, replace

from flames.model import Profile, Timeline
from hearth import packing

VERSION = 1


def pack(profile: Profile) -> bytes:
    return packing.pack(_with_columns(_flip_parents(profile), _narrow), VERSION)


def unpack(packed: bytes) -> Profile:
    return _flip_parents(_with_columns(packing.unpack(packed, Profile, VERSION), _widen))


def _flip_parents(profile: Profile) -> Profile:
    """Between a parent's index and its distance, which is mostly 1 and so compresses well."""
    return replace(profile, parent=np.arange(len(profile.parent), dtype=np.int32) - profile.parent)


def _with_columns(profile: Profile, convert: Callable[[Any], Any]) -> Profile:
    metrics = [
        replace(
            metric,
            values=convert(metric.values),
            timeline=metric.timeline and Timeline(*map(convert, astuple(metric.timeline))),
        )
        for metric in profile.metrics
    ]
    return replace(profile, parent=convert(profile.parent), frame=convert(profile.frame), metrics=metrics)


def _narrow(column: Any) -> Any:
    with np.errstate(over="ignore"):
        narrow = column.astype(np.float32 if column.dtype.kind == "f" else np.int16)
    return narrow if np.array_equal(narrow, column) else column


def _widen(column: Any) -> Any:
    return column.astype(np.float64 if column.dtype.kind == "f" else np.int32)
