"""A profile's threads under one root, whole or pruned to what is wide enough to draw."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from functools import reduce

import numpy as np
from numpy.typing import NDArray

from flames import tree
from flames.model import FrameKind, Indexes, Metric, Profile, Values

THREAD, ROOT = len(FrameKind), len(FrameKind) + 1  # two more kinds of box
MOST_THREADS_APART = 16
SMALLEST = np.finfo(np.float64).smallest_subnormal


@dataclass
class Outline:
    """Nodes in preorder; node 0 is the root. A label is a frame, or past the frames a thread, and then the root."""

    parent: Indexes
    label: Indexes
    depth: Indexes
    selves: list[Values]


def thread_names(profile: Profile) -> list[str]:
    return [thread.name or thread.id or "(no name)" for thread in profile.threads]


def splits_threads(profile: Profile) -> bool:
    """A few named threads are worth a row. Many would cut the picture into slivers."""
    return 1 < len({thread.name for thread in profile.threads}) <= MOST_THREADS_APART


def drawable(metric: Metric) -> Values:
    return np.maximum(metric.values, 0) if metric.values.min() < 0 else metric.values


def first_of_each(keys: Iterable[Hashable]) -> Indexes:
    """For each key, the place of the first that equals it."""
    places: dict[Hashable, int] = {}
    return np.array([places.setdefault(key, place) for place, key in enumerate(keys)], np.int32)


def whole(profile: Profile, metrics: list[Metric]) -> tuple[Outline, Indexes]:
    """Every thread and frame, and where each of the profile's nodes went."""
    frame_count, thread_count = len(profile.frames), len(profile.threads)
    parent, label = _under_one_root(profile, np.arange(frame_count), np.arange(thread_count) + frame_count)
    label[0] = frame_count + thread_count
    order = tree.preorder(parent)
    place = np.empty(len(order), np.int32)
    place[order] = np.arange(len(order))
    selves = [np.append(0, drawable(metric))[order] for metric in metrics]
    return _outline(parent, label, order, selves), place[1:]


def pruned(
    profile: Profile, columns: list[Values], scales: list[float], same_frame: Indexes, least_share: float, most: int
) -> Outline:
    """Joins the frames that `same_frame` maps together, and leaves the weight of narrow ones with their callers.

    A node's width is the sum of its totals, each times its column's scale. The widest sibling comes first.
    """
    frame_count, thread_count = len(profile.frames), len(profile.threads)
    parent, label = profile.parent, profile.frame
    if thread_count > 1 or not np.array_equal(same_frame, np.arange(frame_count)):
        threads = first_of_each(thread_names(profile)) + frame_count if splits_threads(profile) else [-1] * thread_count
        parent, label, place = tree.merge(*_under_one_root(profile, same_frame, np.asarray(threads)), 1)
        columns = [tree.sum_by(place[1:], values, len(parent)) for values in columns]
    totals = [tree.totals(parent, values) for values in columns]
    width = totals[0] if scales == [1] else reduce(np.add, map(np.multiply, totals, scales))
    kept = np.flatnonzero(width >= max(width[0] * least_share, SMALLEST) if width[0] else parent < 0)
    if len(kept) > most:
        # A caller is at least as wide as its callee and comes before it, so a stable sort keeps every ancestor.
        kept = np.sort(kept[np.argsort(-width[kept], kind="stable")[:most]])
    parent = tree.select(parent, kept)
    order = tree.preorder(parent, -width[kept])
    selves = [np.maximum(total[kept] - tree.sum_by(parent, total[kept], len(kept)), 0)[order] for total in totals]
    return _outline(parent, np.append(np.int32(frame_count + thread_count), label[kept[1:]]), order, selves)


def _under_one_root(
    profile: Profile, frame_labels: NDArray[np.integer], thread_labels: NDArray[np.integer]
) -> tuple[Indexes, Indexes]:
    parent = np.concatenate([[-1], profile.parent + 1], dtype=np.int32)
    label = np.concatenate([[0], thread_labels, frame_labels[profile.frame[len(profile.threads) :]]], dtype=np.int32)
    return parent, label


def _outline(parent: Indexes, label: Indexes, order: Indexes, selves: list[Values]) -> Outline:
    ordered = tree.select(parent, order)
    return Outline(ordered, label[order], tree.depths(ordered), selves)
