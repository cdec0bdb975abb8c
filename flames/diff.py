"""Lays two profiles over each other, function by function."""

from collections import Counter

import numpy as np

from flames import tree
from flames.functions import heaviest_first
from flames.model import Frame, Metric, Profile, ProfileDiff, Thread
from flames.names import function_of
from hearth.errors import BadRequest


def compare(base: Profile, head: Profile, metric_name: str = "", *, by_share: bool = False) -> ProfileDiff:
    in_base = {(metric.name, metric.unit): metric for metric in base.metrics}
    pairs = {each.name: (in_base[key], each) for each in head.metrics if (key := (each.name, each.unit)) in in_base}
    return overlay(base, head, pairs, _comparable_metric(base, head, metric_name), by_share=by_share)


def overlay(
    base: Profile, head: Profile, pairs: dict[str, tuple[Metric, Metric]], shown: str, *, by_share: bool
) -> ProfileDiff:
    """`pairs` holds a metric of each side by name, and `shown` is one of those names."""
    frames, base_rows, head_rows = _matched_frames(base, head, heaviest_first(head, pairs[shown][1]))
    # The -1 of a root picks the 0 at the end, which makes every thread the one merged root.
    labels = [np.array([*rows, 0], np.int32)[side.frame] for side, rows in ((base, base_rows), (head, head_rows))]
    split = len(base.parent)
    parent = np.concatenate([base.parent, np.where(head.parent < 0, -1, head.parent + split)])
    parent, frame, place = tree.merge(parent, np.concatenate(labels), 1)
    choices = {
        name: [
            Metric(side, metric.unit, tree.sum_by(places, metric.values, len(parent)), metric.samples)
            for side, metric, places in zip(("base", "head"), pair, np.split(place, [split]), strict=True)
        ]
        for name, pair in pairs.items()
    }
    warnings = [f"{name}: {warning}" for name, side in (("Base", base), ("Head", head)) for warning in side.warnings]
    estimated = base.estimated or head.estimated
    merged = Profile(head.format, frames, [Thread()], parent, frame, choices[shown], 1, estimated, warnings)
    return ProfileDiff(merged, shown, by_share, choices)


def _comparable_metric(base: Profile, head: Profile, name: str) -> str:
    base_names, head_names = ([metric.name for metric in side.metrics] for side in (base, head))
    # perf lists events as they first fired, so two runs of one command can differ in their default.
    wanted = [name] if name else [head.metric().name, base.metric().name]
    shared = next((each for each in wanted if each in base_names and each in head_names), None)
    if shared is None:
        has = f"the base has {_listed(base)} and the head has {_listed(head)}"
        if name:
            raise BadRequest(f"Both profiles need the metric {name!r}: {has}.")
        advice = " Choose one that both have, with the metric option." if set(base_names) & set(head_names) else ""
        raise BadRequest(f"Different metrics cannot be compared: {has}.{advice}")
    base_metric, head_metric = base.metric(shared), head.metric(shared)
    if base_metric.unit != head_metric.unit:
        units = f"{base_metric.unit} in the base and {head_metric.unit} in the head"
        raise BadRequest(f"Different units cannot be compared: {shared} is in {units}.")
    return shared


def _listed(profile: Profile) -> str:
    return ", ".join(f"{metric.name} ({metric.unit})" for metric in profile.metrics)


def _matched_frames(base: Profile, head: Profile, head_order: list[int]) -> tuple[list[Frame], list[int], list[int]]:
    """A frame per function, and the function of each frame of each side."""
    known = {frame: function_of(frame) for frame in {*base.frames, *head.frames}}
    base_keys, head_keys = ([known[frame] for frame in side.frames] for side in (base, head))
    moved = _moved(set(base_keys) - set(head_keys), set(head_keys) - set(base_keys))
    rows: dict[tuple[str, str], int] = {}
    frames: list[Frame] = []
    # The head goes first, so that a function links to its heaviest line in the newer code.
    heads = [(head.frames[each], head_keys[each]) for each in head_order]
    for frame, key in (*heads, *zip(base.frames, base_keys, strict=True)):
        if key not in moved and key not in rows:
            rows[key] = len(frames)
            frames.append(Frame(*key, frame.line, frame.module, frame.kind))
    return frames, [rows[moved.get(key, key)] for key in base_keys], [rows[key] for key in head_keys]


def _moved(gone: set[tuple[str, str]], new: set[tuple[str, str]]) -> dict[tuple[str, str], tuple[str, str]]:
    """Functions that kept their name and changed their path, as in a build in another folder.

    They pair up by the longest end of their paths that tells them from their namesakes.
    """
    moved = {}
    for steps in (4, 3, 2, 1, 0):
        old_ends, new_ends = (
            {key: (key[0], *key[1].replace("\\", "/").split("/")[::-1][:steps]) for key in side} for side in (gone, new)
        )
        old_counts, new_counts = Counter(old_ends.values()), Counter(new_ends.values())
        by_end = {end: key for key, end in new_ends.items()}
        pairs = {key: by_end[end] for key, end in old_ends.items() if old_counts[end] == new_counts[end] == 1}
        moved.update(pairs)
        gone, new = gone - pairs.keys(), new - set(pairs.values())
    return moved
