"""Tests of whole-run numbers: noisy ones against their history, exact ones against a budget."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from msgspec.structs import replace

from hearth.checks.noise import robust_deviation, student_bound
from hearth.checks.verdict import Outcome, TotalChange
from hearth.summary import Summary, Total
from hearth.units import plural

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


def against_budgets(head: Summary, base: Summary, budgets: Mapping[str, float]) -> list[TotalChange]:
    """A total that is a sum over parts is taken over those that both sides have."""
    before, after = ({total.name: total.value for total in side.totals} for side in (base, head))
    totals = [total for total in head.totals if total.name in before]
    if head.parts and base.parts and head.parts.names != base.parts.names:
        shared = set(head.parts.names) & set(base.parts.names)
        if shared and len(shared) < max(len(head.parts.names), len(base.parts.names)):
            before, after = before | base.parts.sums(shared), after | head.parts.sums(shared)
            among = f" in the {plural(len(shared), head.parts.label)} that both sides have"
            totals = [replace(total, label=total.label + among * (total.name in head.parts.values)) for total in totals]
    return [
        against_budget(replace(total, value=after[total.name]), before[total.name], budgets.get(total.name))
        for total in totals
    ]


def against_budget(head: Total, base: float, allowed: float | None) -> TotalChange:
    outcome: Outcome = "unchanged"
    leeway = head.leeway if allowed else 0
    if allowed is not None and abs(head.value - base) > max(allowed * base * (1 + 1e-9), leeway):
        outcome = "regressed" if head.value > base else "improved"
    return TotalChange(head.name, head.label, head.unit, base, head.value, allowed, outcome)
