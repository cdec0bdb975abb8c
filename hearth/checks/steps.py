"""Finds steps that stay, by binary segmentation. The libraries that do this all bring in SciPy, which slows numba."""

import math
from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from hearth.checks.noise import Values, robust_deviation

SHORTEST_LEVEL = 3
DEVIATIONS = 4.5
CONFIRMING_DEVIATIONS = 3.5


def noise_of(values: Values) -> float:
    """From differences between neighbours, which a step hardly affects."""
    return robust_deviation(np.diff(values)) / 2**0.5 if len(values) > SHORTEST_LEVEL else 0.0


def find_steps(values: Values, smallest: float) -> list[int]:
    """The first place of each new level that lasts, and is more than `smallest` from the one before."""
    if len(values) < 2 * SHORTEST_LEVEL:
        return []
    noise = noise_of(values)
    # A running median keeps an edge where it is, and drops the one or two wild runs of a busy machine.
    calm = np.median(sliding_window_view(np.pad(values, 2, "reflect"), 5), axis=1)
    steps, pending = [], [(0, len(values))]
    while pending:
        start, end = pending.pop()
        if end - start >= 2 * SHORTEST_LEVEL and (split := _best_split(calm[start:end], noise)):
            steps.append(start + split)
            pending += [(start, start + split), (start + split, end)]
    steps.sort()
    while steps:
        strengths = [_strength(before, after, smallest, noise) for before, after in pairwise(np.split(values, steps))]
        if min(strengths) > CONFIRMING_DEVIATIONS:
            break
        del steps[int(np.argmin(strengths))]
    bounds = [0, *steps, len(values)]
    for place in range(1, len(bounds) - 1):
        bounds[place] = _exact_place(values, *bounds[place - 1 : place + 2])
    return bounds[1:-1]


def _strength(before: Values, after: Values, smallest: float, noise: float) -> float:
    """A step's size in standard errors. Noise comes in spells, so the two levels' own counts too."""
    size = abs(float(np.median(after) - np.median(before)))
    error = math.sqrt(sum(max(noise, noise_of(level)) ** 2 / len(level) for level in (before, after)))
    return 0 if size <= smallest else size / error if error else math.inf


def _exact_place(values: Values, start: int, step: int, end: int) -> int:
    """The split that puts each value with the nearer level. A further step pulls the first guess aside."""
    before, after = (np.abs(values[start:end] - np.median(level)) for level in (values[start:step], values[step:end]))
    misfit = np.cumsum(before - after)[SHORTEST_LEVEL - 1 : -SHORTEST_LEVEL]
    return start + SHORTEST_LEVEL + int(misfit.argmin())


def _best_split(values: Values, noise: float) -> int:
    """0 where no split is significant."""
    before = np.arange(1, len(values))
    strength = np.abs(np.cumsum(values - values.mean())[:-1]) / np.sqrt(before * (1 - before / len(values)))
    split = int(strength.argmax()) + 1
    # Near an end, the best split may be a level that has not lasted yet: the next best would name the wrong commit.
    lasts = SHORTEST_LEVEL <= split <= len(values) - SHORTEST_LEVEL
    return split if lasts and strength.max() > DEVIATIONS * noise and np.ptp(values) else 0
