"""A profile's values by function."""

from collections.abc import Callable, Hashable
from functools import cached_property
from typing import Generic, TypeVar

import numpy as np

from flames import tree
from flames.model import Frame, FrameKind, Indexes, Metric, Profile, Values

Key = TypeVar("Key", bound=Hashable)


class Functions(Generic[Key]):
    """A row for each distinct `key_of(frame)`. Threads and placeholders are not functions, and have the row -1."""

    def __init__(self, profile: Profile, key_of: Callable[[Frame], Key]) -> None:
        rows: dict[Key, int] = {}
        of_frame = [
            -1 if frame.kind == FrameKind.PLACEHOLDER else rows.setdefault(key_of(frame), len(rows))
            for frame in profile.frames
        ]
        self.parent = profile.parent
        self.keys = list(rows)
        self.of_frame = of_frame
        self.of_node: Indexes = np.array([*of_frame, -1], np.int32)[profile.frame]

    @cached_property
    def _outermost(self) -> Indexes:
        return tree.outermost(self.parent, self.of_node)

    def selves(self, metric: Metric) -> Values:
        return tree.sum_by(self.of_node, metric.values, len(self.keys))

    def totals(self, metric: Metric) -> Values:
        """A recursive function counts once per stack."""
        return tree.sum_by(self._outermost, tree.totals(self.parent, metric.values), len(self.keys))


class Ranking(Generic[Key]):
    """The functions that have a value, by self."""

    def __init__(self, functions: Functions[Key], metric: Metric) -> None:
        self.keys = functions.keys
        self.selves, self.totals = functions.selves(metric), functions.totals(metric)
        order = np.lexsort((-self.totals, -self.selves))
        self.order = order[(self.totals[order] != 0) | (self.selves[order] != 0)]

    def __len__(self) -> int:
        return len(self.order)

    def rows(self, most: int | None = None) -> list[tuple[Key, float, float]]:
        """Each one's key, self and total."""
        order = self.order[:most]
        own, total = (map(plain_number, column[order].tolist()) for column in (self.selves, self.totals))
        return list(zip(map(self.keys.__getitem__, order.tolist()), own, total, strict=True))


def heaviest_first(profile: Profile, metric: Metric) -> list[int]:
    """The frames by their totals, so that the first of each function is its heaviest line."""
    totals = tree.sum_by(profile.frame, tree.totals(profile.parent, metric.values), len(profile.frames))
    order: list[int] = np.argsort(-totals, kind="stable").tolist()
    return order


def plain_number(value: float) -> int | float:
    """A whole number stays whole in JSON and CSV, and a sum of fractions loses its rounding noise."""
    return int(value) if value.is_integer() and abs(value) < 2**63 else float(f"{value:.15g}")
