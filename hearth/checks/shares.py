"""Tests each function's share of a profile against its own history. docs/check.md gives the method and its reasons."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from hearth.checks.blame import Blame
from hearth.checks.noise import Values, student_bound, to_angle, to_share
from hearth.checks.panel import TOP, Key, Panel
from hearth.checks.refactoring import find_renames, moved_work
from hearth.checks.verdict import Finding
from hearth.summary import Summary
from hearth.units import format_value

SMALLEST_SHARE = 0.01
LARGEST_SHARE = 0.9
PRIOR_WEIGHT = 20  # the typical function's noise counts as this many runs
FALSE_ALARMS = 0.01
SMALLEST_EFFECT = 0.04
SMALLEST_SURE_EFFECT = 0.02  # with three repeats, or for a function that the baseline never ran
MEDIAN_VARIANCE = 1.35  # of three or more repeats, relative to their mean's
EXACT_SAMPLES = 100_000  # what a profile of exact values counts as
ALREADY_THERE = 0.75
SMALLEST_TOTAL_NOISE = 0.02
MOST_FINDINGS = 5
FEWEST_SAMPLES_RENAMED = 10


@dataclass
class ShareFindings:
    slower: list[Finding] = field(default_factory=list)
    faster: list[Finding] = field(default_factory=list)
    inherited: list[Finding] = field(default_factory=list)  # slower, but so is the nearest baseline run
    suspects: list[Finding] = field(default_factory=list)  # the closest to the bar, of those that missed it
    renames: dict[Key, Key] = field(default_factory=dict)
    tested: int = 0
    sensitivity: float = 1.0  # about the smallest effect that would have been found


@dataclass
class Round:
    """One test of every function, on what the earlier findings left of the runs."""

    base: Values
    head: Values
    nearest: Values
    t: Values
    effect: Values
    passing: NDArray[np.bool_]
    suspect: NDArray[np.bool_]  # would pass if it were the only function tested
    tested: int
    sensitivity: float
    total_growth: float  # in logs, like its noise
    total_noise: float

    def is_old(self, column: int) -> bool:
        """The nearest baseline run had most of this growth already."""
        base = self.base[column]
        return bool(self.nearest[column] - base >= ALREADY_THERE * (self.head[column] - base))


def compare_shares(baseline: Sequence[Summary], heads: Sequence[Summary]) -> ShareFindings:
    """`baseline` is nearest first."""
    return ShareTest(baseline, heads).findings()


class ShareTest:
    def __init__(self, baseline: Sequence[Summary], heads: Sequence[Summary]) -> None:
        self.base, self.head = slice(len(baseline)), slice(len(baseline), None)
        self.panel = Panel([*baseline, *heads])
        self.renames = find_renames(self.panel, len(baseline))
        if self.renames:
            self.panel = Panel([*baseline, *heads], self.renames)
        self.samples = np.array([summary.samples or EXACT_SAMPLES for summary in self.panel.summaries])
        self.extracted, donors = moved_work(self.panel, self.head, self.base)
        self.inlined, receivers = moved_work(self.panel, self.base, self.head)
        self.is_new = ~self.panel.totals[self.base].any(axis=0) & (self.extracted == 0)
        # Nearly every stack holds `main`, so its total says nothing. Its own body is tested instead.
        self.by_body = self.panel.shares[self.base].mean(axis=0) >= LARGEST_SHARE
        self.is_open = np.ones(len(self.panel.keys), bool)
        self.is_open[[column for column in donors | receivers if column != TOP and self.by_body[column]]] = False

    def findings(self) -> ShareFindings:
        found = ShareFindings(renames=self._notable_renames())
        removed: list[int] = []
        for _ in range(MOST_FINDINGS):
            test = self._round(removed)
            if test and not removed:
                found.tested, found.sensitivity = test.tested, test.sensitivity
            if not test:
                break
            if not test.passing.any():
                if test.suspect.any() and not found.slower:
                    column = self._blame(int(np.where(test.suspect, test.t, 0).argmax()), test)
                    if not test.is_old(column):
                        found.suspects.append(self._finding(column, float(test.effect[column])))
                break
            column = self._blame(self._strongest(test), test)
            if test.head[column] < test.base[column]:
                group = found.faster
            else:
                group = found.inherited if test.is_old(column) else found.slower
            group.append(self._finding(column, float(test.effect[column])))
            # Without this, one function's speed-up would make all the others look slower.
            removed.append(column)
            self.is_open[column] = False
        for group in (found.slower, found.faster):
            group.sort(key=lambda finding: -abs(finding.effect or 0))
        return found

    def _notable_renames(self) -> dict[Key, Key]:
        """The largest first. Functions of a few samples come and go by chance, and pair up by chance."""
        shares = dict(zip(self.panel.keys, self.panel.shares[self.head].mean(axis=0).tolist(), strict=True))
        least = max(SMALLEST_SHARE, FEWEST_SAMPLES_RENAMED / self.samples[self.head].sum())
        pairs = sorted(self.renames.items(), key=lambda pair: -shares.get(pair[1], 0))
        return {old: new for old, new in pairs if shares.get(new, 0) >= least}

    def _round(self, removed: list[int]) -> Round | None:
        totals, selves, wholes = self.panel.without(
            [column for column in removed if not self.by_body[column]],
            [column for column in removed if self.by_body[column]],
        )
        left = wholes / self.panel.wholes
        if left.min() < SMALLEST_SHARE:
            return None
        shares = np.where(self.by_body, selves, totals) / wholes[:, None]
        # Moved work goes when its function does, as it may with an earlier finding's stacks.
        kept = totals.sum(axis=0) / np.maximum(self.panel.totals.sum(axis=0), np.finfo(float).tiny)
        shares[self.base] += self.extracted * kept / left[self.head].mean()
        shares[self.head] += self.inlined * kept / left[self.base].mean()
        before, after = to_angle(shares[self.base]), to_angle(shares[self.head])
        base_angle, head_angle = before.mean(axis=0), np.median(after, axis=0)
        base, head = to_share(base_angle), to_share(head_angle)
        tested = self.is_open & (np.maximum(base, head) >= SMALLEST_SHARE) & (base < LARGEST_SHARE)
        if not tested.any():
            return None

        runs, repeats = len(before), len(after)
        own, usual = before.var(axis=0, ddof=1), tested & (base >= SMALLEST_SHARE)
        typical = np.median(own[usual]) if usual.any() else 0.0
        variance = ((runs - 1) * own + PRIOR_WEIGHT * typical) / (runs - 1 + PRIOR_WEIGHT)
        # No run is more precise than its samples allow.
        base_variance, head_variance = (
            np.maximum(variance, 1 / (4 * np.median((self.samples * left)[side]))) for side in (self.base, self.head)
        )
        error = np.sqrt(base_variance / runs + head_variance * (MEDIAN_VARIANCE if repeats > 2 else 1) / repeats)
        t = (head_angle - base_angle) / error
        bound = student_bound(FALSE_ALARMS / tested.sum(), runs - 1 + PRIOR_WEIGHT)

        effect = _effect(base, head) * left[self.base].mean()
        smallest = SMALLEST_SURE_EFFECT if repeats > 2 else SMALLEST_EFFECT
        large = np.abs(effect) >= np.where(self.is_new, SMALLEST_SURE_EFFECT, smallest)
        visible = _effect(base, to_share(np.minimum(base_angle + bound * error, np.pi / 2)))
        logs = np.log(wholes)
        return Round(
            base=base,
            head=head,
            nearest=shares[0],
            t=t,
            effect=effect,
            passing=tested & large & (np.abs(t) > bound),
            suspect=tested & large & (t > student_bound(FALSE_ALARMS, runs - 1 + PRIOR_WEIGHT)),
            tested=int(tested.sum()),
            sensitivity=max(smallest, float(np.median(visible[tested]))),
            total_growth=float(np.median(logs[self.head]) - np.median(logs[self.base])),
            total_noise=max(float(logs[self.base].std(ddof=1)), SMALLEST_TOTAL_NOISE),
        )

    @staticmethod
    def _strongest(test: Round) -> int:
        """One half growing looks just like the other half shrinking. The total tells them apart, as far as it can."""

        def support(column: int) -> float:
            predicted = np.log((1 - test.base[column]) / max(1 - test.head[column], SMALLEST_SHARE))
            # A total that stands still, as in a recording of fixed length, favours neither.
            agreement = np.clip(test.total_growth / predicted, -1, 1)
            return float(test.t[column] ** 2 + agreement * (predicted / test.total_noise) ** 2)

        t = np.where(test.passing, test.t, 0)
        return max((int(column) for column in (t.argmax(), t.argmin()) if t[column]), key=support)

    def _blame(self, column: int, test: Round) -> int:
        heavy, light = (self.head, self.base) if test.t[column] > 0 else (self.base, self.head)
        # What an earlier finding explained has no effect left, and so is not named twice.
        eligible = self.is_open & ~self.by_body & (test.effect / test.effect[column] > 0.5)
        return column if self.by_body[column] else Blame(self.panel, heavy, light, eligible).settle(column)

    def _finding(self, column: int, effect: float) -> Finding:
        values = self.panel.selves if self.by_body[column] else self.panel.totals
        shares = values[:, column] / self.panel.wholes
        base, head = float(shares[self.base].mean()), float(np.median(shares[self.head]))
        chain = [column]
        while (caller := next(iter(self.panel.callers(chain[-1])), TOP)) not in (TOP, *chain):
            chain.append(caller)
        name, file = self.panel.keys[column]
        subject = "Its own body" if self.by_body[column] else "It"
        detail = f"{subject} went from {format_value(base, 'share')} to {format_value(head, 'share')} of the profile."
        return Finding(
            name,
            file,
            detail=detail if base else f"It is new, and takes {format_value(head, 'share')} of the profile.",
            select=name,
            effect=effect,
            base_share=base,
            head_share=head,
            path=[self.panel.keys[caller][0] for caller in reversed(chain[1:])],
        )


def _effect(base: Values, head: Values) -> Values:
    """The added cost as a fraction of the old run, if all else is unchanged."""
    effect: Values = (head - base) / np.maximum(1 - head, SMALLEST_SHARE)
    return effect
