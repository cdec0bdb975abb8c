"""The statistics that checks and charts share."""

import math
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

Values = NDArray[np.float64]
MAD_TO_DEVIATION = 1.4826


def student_bound(tail: float, degrees: float) -> float:
    """The t that Student's distribution exceeds with probability `tail`, by Peizer and Pratt's approximation."""
    normal = NormalDist().inv_cdf(tail)
    stretch = (degrees - 5 / 6) / (degrees - 2 / 3 + 0.1 / degrees) ** 2
    return math.sqrt(degrees * math.expm1(normal**2 * stretch))


def robust_deviation(values: Values) -> float:
    """A standard deviation that a few wild values do not move."""
    return MAD_TO_DEVIATION * float(np.median(np.abs(values - np.median(values))))


def to_angle(shares: Values) -> Values:
    """On this scale, large and small shares are about equally noisy."""
    return np.arcsin(np.sqrt(np.clip(shares, 0, 1)))


def to_share(angles: Values) -> Values:
    return np.sin(angles) ** 2
