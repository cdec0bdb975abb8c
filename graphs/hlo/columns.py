"""A module's instructions as arrays, for the passes that look at every one of them."""

from collections.abc import Hashable, Sequence
from functools import cached_property
from itertools import chain
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

Places = NDArray[np.int64]
Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]
Value = TypeVar("Value", bound=Hashable)


def numbered(values: Sequence[Value]) -> tuple[list[Value], Places]:
    """The distinct values in order of appearance, and each value's place among them."""
    places = {value: place for place, value in enumerate(dict.fromkeys(values))}
    return list(places), np.fromiter(map(places.__getitem__, values), np.int64, len(values))


def chosen(mask: Mask) -> list[int]:
    places: list[int] = np.flatnonzero(mask).tolist()
    return places


def sums_at(places: Places, values: Floats, size: int) -> Floats:
    return np.bincount(places, values, size).astype(np.float64, copy=False)


class Edges:
    """A row per use of an operand or a callee, by user and then by slot."""

    def __init__(self, used: Sequence[tuple[int, ...]], size: int) -> None:
        self.size = size  # how many there are that could be used
        self.counts: Places = np.fromiter(map(len, used), np.int64, len(used))
        self.used: Places = np.fromiter(chain.from_iterable(used), np.int64)
        self.users: Places = np.repeat(np.arange(len(used)), self.counts)
        self.slots: Places = np.arange(len(self.used)) - (np.cumsum(self.counts) - self.counts)[self.users]

    def pairs(self, rows: Mask) -> list[tuple[int, int]]:
        """What is used, and its user."""
        return list(zip(self.used[rows].tolist(), self.users[rows].tolist(), strict=True))

    def users_of(self, used: int) -> list[int]:
        """In order, and once per use."""
        return self._users[self._starts[used] : self._starts[used + 1]]

    def uses_of(self, used: int) -> list[tuple[int, int]]:
        """Each user, with the slot that it fills there."""
        return self._uses[self._starts[used] : self._starts[used + 1]]

    @cached_property
    def _order(self) -> Places:
        return np.argsort(self.used, kind="stable")

    @cached_property
    def _starts(self) -> list[int]:
        return list(np.cumsum(np.bincount(self.used + 1, minlength=self.size + 1)).tolist())

    @cached_property
    def _users(self) -> list[int]:
        return list(self.users[self._order].tolist())

    @cached_property
    def _uses(self) -> list[tuple[int, int]]:
        return list(zip(self._users, self.slots[self._order].tolist(), strict=True))
