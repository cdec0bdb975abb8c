"""Tests of whole-run numbers: noisy ones against their history, exact ones against a budget."""

import math
from collections.abc import Sequence

import numpy as np

from hearth.checks.noise import robust_deviation, student_bound
from hearth.checks.verdict import Outcome, TotalChange
from hearth.summary import Total

FEWEST_RUNS = 5
STEADY_DEVIATION = 0.02
DEVIATIONS = 4
SMALLEST_GROWTH = 0.05
FALSE_ALARMS = 0.005
CPU_SECONDS = "cpu_seconds"
RATE_SUFFIX = "_per_second"  # the one kind of measure where more is better


def measure_total(name: str, value: float) -> Total:
    """A number that was sent beside the files. The end of its name gives its unit."""
    unit = name.rpartition("_")[2]
    return Total(
        name,
        "CPU time" if name == CPU_SECONDS else name,
        value,
        unit if unit in ("seconds", "milliseconds", "bytes") else "count",
    )


def against_history(head: Total, history: Sequence[float]) -> TotalChange:
    """`history` is nearest first. A total that follows the machine's load is shown, but not tested."""
    change = TotalChange(head.name, head.label, head.unit, float(np.median(history)), head.value)
    if len(history) < FEWEST_RUNS or min(*history, head.value) <= 0:
        return change
    logs = np.log(history)
    if logs.std(ddof=1) > STEADY_DEVIATION and head.name != CPU_SECONDS:
        return change
    # A short history understates its noise.
    deviations = max(DEVIATIONS, student_bound(FALSE_ALARMS, (len(logs) - 1) / 2))
    change.allowed = max(SMALLEST_GROWTH, math.expm1(deviations * robust_deviation(logs)))
    # What the nearest run had already is not this run's doing.
    is_new = abs(math.log(head.value / history[0])) > math.log1p(change.allowed) / 2
    if is_new and abs(math.log(head.value / change.base)) > math.log1p(change.allowed):
        change.outcome = "regressed" if (head.value > change.base) != head.name.endswith(RATE_SUFFIX) else "improved"
    return change


def against_budget(head: Total, base: float, allowed: float | None) -> TotalChange:
    outcome: Outcome = "unchanged"
    if allowed is not None and abs(head.value - base) > allowed * base * (1 + 1e-9):
        outcome = "regressed" if head.value > base else "improved"
    return TotalChange(head.name, head.label, head.unit, base, head.value, allowed, outcome)
