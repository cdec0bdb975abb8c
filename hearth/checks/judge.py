"""The verdict on one series: a statistical test for noisy kinds, budgets for exact ones."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import median

from msgspec.structs import replace

from hearth.checks.libraries import own_caller
from hearth.checks.panel import Panel
from hearth.checks.shares import SMALLEST_SURE_EFFECT, ShareFindings, compare_shares
from hearth.checks.totals import CPU_SECONDS, FEWEST_RUNS, against_budgets, against_history, measure_total
from hearth.checks.verdict import Finding, Outcome, SeriesVerdict, TotalChange
from hearth.kinds import Culprit
from hearth.reports import quoted
from hearth.summary import Summary, Total
from hearth.units import format_value, plural

BASELINE_RUNS = 20
FEWEST_SAMPLES = 100
COARSEST_SENSITIVITY = 0.5
MOST_CULPRITS = 10
MOST_NAMED = 3
NO_BUDGET = "the two sides share no total that has a budget"
NOT_REPEATS = "files of this name measure different things, and only the last was checked; give each its own `--name`"


@dataclass(frozen=True)
class Observation:
    """One file, with the numbers that were sent beside it."""

    summary: Summary
    measures: Mapping[str, float] = field(default_factory=dict)


def judge(
    heads: Sequence[Observation],
    baseline: Sequence[Observation],
    budgets: Mapping[str, float],
    explain: Callable[[], list[Culprit]] = list,
) -> SeriesVerdict:
    """`heads` are repeats, and `baseline` is nearest first. With `budgets`, the kind is exact, and `explain` gives the
    culprits in the difference between the nearest baseline and the last head.
    """
    if not baseline:
        return SeriesVerdict("inconclusive", "there is no baseline to compare with yet")
    repeats = [head for head in heads if _is_repeat(head.summary, heads[-1].summary, budgets)]
    verdict = _judge_exact(repeats, baseline, budgets, explain) if budgets else _judge_profiles(repeats, baseline)
    if len(repeats) < len(heads) and verdict.verdict in ("unchanged", "improved"):
        verdict.verdict, verdict.reason = "inconclusive", NOT_REPEATS
    return verdict


def adds(culprit: Finding) -> str:
    clause = f"{quoted(culprit.name)} adds {format_value(culprit.effect or 0, 'share')} to the run"
    return f"{clause}, called from {_named_at(culprit.caller)}" if culprit.caller else clause


def _named_at(finding: Finding) -> str:
    return quoted(finding.name) + (f" at {quoted(finding.place.rpartition('/')[2])}" if finding.place else "")


def describe(change: TotalChange) -> str:
    base, head = format_value(change.base, change.unit), format_value(change.head, change.unit)
    # A label that is only the total's name comes from the input.
    label = quoted(change.label) if change.label == change.name else change.label
    if change.growth is None:
        return f"{label} went from {base} to {head}"
    direction = "rose" if change.growth > 0 else "fell"
    return f"{label} {direction} {format_value(abs(change.growth), 'share')}, from {base} to {head}"


def _metric_of(summary: Summary) -> tuple[str, str]:
    return summary.totals[0].name, summary.totals[0].unit


def _is_repeat(one: Summary, other: Summary, budgets: Mapping[str, float]) -> bool:
    """`api.cpu.pprof` and `api.heap.pprof` get one name by default, as do `step.train.hlo` and `step.test.hlo`."""
    if budgets:
        return all(total.outcome == "unchanged" for total in against_budgets(one, other, budgets))
    return _metric_of(one) == _metric_of(other)


def _judge_exact(
    heads: Sequence[Observation],
    baseline: Sequence[Observation],
    budgets: Mapping[str, float],
    explain: Callable[[], list[Culprit]],
) -> SeriesVerdict:
    totals = against_budgets(heads[-1].summary, baseline[0].summary, budgets)
    totals += _changes(heads, baseline, _measures)
    outcome, moved = _outcome_of(totals)
    if not moved:
        if all(total.allowed is None for total in totals):
            return SeriesVerdict("inconclusive", NO_BUDGET, totals=totals)
        return SeriesVerdict("unchanged", "every total is within its budget", totals=totals)
    verdict = SeriesVerdict(outcome, describe(moved), totals=totals)
    if outcome == "regressed":
        verdict.culprits = [Finding(**vars(culprit)) for culprit in explain()[:MOST_CULPRITS]]
        for cause in verdict.culprits[:1]:
            verdict.reason += f"; the main cause is {_named_at(cause)}"
    return verdict


def _judge_profiles(heads: Sequence[Observation], baseline: Sequence[Observation]) -> SeriesVerdict:
    metric = _metric_of(heads[-1].summary)
    heads, baseline = (
        [run for run in runs if _metric_of(run.summary) == metric and run.summary.self_values.sum() > 0]
        for runs in (heads, baseline)
    )
    if not heads:
        return SeriesVerdict("inconclusive", "the profile holds no stacks; record for longer")
    if len(baseline) >= FEWEST_RUNS:
        return _judge_noisy(heads, baseline)
    reason = (
        f"the baseline has {plural(len(baseline), 'profile')} of {quoted(metric[0])}, and it takes {FEWEST_RUNS} to "
        f"know the noise; {FEWEST_RUNS - len(baseline)} more would settle it, and repeats of one commit count"
    )
    return SeriesVerdict("inconclusive", reason)


def _judge_noisy(heads: Sequence[Observation], baseline: Sequence[Observation]) -> SeriesVerdict:
    before, after = [run.summary for run in baseline], [run.summary for run in heads]
    found = compare_shares(before, after)
    for finding in found.slower:
        finding.caller = own_caller(finding, after[-1])
    totals = _changes(heads, baseline, lambda run: run.summary.totals) + _changes(heads, baseline, _measures)
    outcome, moved = _outcome_of(totals)
    verdict = SeriesVerdict(outcome, "", found.slower, found.faster, totals, _notes(found), found.suspects)
    samples = sum(summary.samples or FEWEST_SAMPLES for summary in after)
    has_total = any(total.allowed is not None for total in totals)

    if found.slower:
        verdict.verdict = "regressed"
        verdict.reason = adds(found.slower[0])
        if len(heads) == 1 and outcome != "regressed":
            verdict.notes.append("This rests on one profile. If you doubt it, a second run would settle it.")
    elif moved and outcome == "regressed":
        verdict.culprits = _grown_bodies(before, after) if moved is totals[0] else []
        cause = (
            f"most of it in {quoted(verdict.culprits[0].name)}" if verdict.culprits else "and no function stands out"
        )
        verdict.reason = f"{describe(moved)}, {cause}"
    elif samples < FEWEST_SAMPLES:
        verdict.verdict = "inconclusive"
        verdict.reason = f"{plural(int(samples), 'sample')} cannot show a change; record for longer, or more often"
    elif found.faster:
        best = found.faster[0]
        verdict.verdict = "improved"
        verdict.reason = f"{quoted(best.name)} takes {format_value(-(best.effect or 0), 'share')} off the run"
    elif moved:
        verdict.reason = describe(moved)
    elif found.sensitivity > COARSEST_SENSITIVITY and not has_total:
        verdict.verdict = "inconclusive"
        verdict.reason = f"shares cannot show a change in these profiles; record for longer, or send {CPU_SECONDS}"
    else:
        verdict.reason = f"no function's share moved beyond its noise ({found.tested:,} tested)"
        if found.tested:
            verdict.notes.append(f"A function that added about {found.sensitivity:.0%} to the run would have shown.")
    if not has_total and verdict.verdict != "regressed":
        advice = quoted(f"--measure {CPU_SECONDS}=…")
        verdict.notes.append(f"The total is too noisy to show an even slowdown of everything. Send {advice} for that.")
    _add_lines(verdict.culprits + verdict.improvements, after[-1])
    return verdict


def _add_lines(findings: list[Finding], head: Summary) -> None:
    if findings and head.lines is not None:
        lines = dict(zip(zip(head.names, head.files, strict=True), head.lines.tolist(), strict=True))
        for finding in findings:
            finding.line = lines.get((finding.name, finding.file)) or None


def _measures(run: Observation) -> list[Total]:
    return [measure_total(*measure) for measure in run.measures.items()]


def _changes(
    heads: Sequence[Observation], baseline: Sequence[Observation], totals_of: Callable[[Observation], list[Total]]
) -> list[TotalChange]:
    def values(runs: Sequence[Observation], name: str) -> list[float]:
        return [total.value for run in runs for total in totals_of(run) if total.name == name]

    return [
        against_history(replace(total, value=median(values(heads, total.name))), history)
        for total in {total.name: total for run in heads for total in totals_of(run)}.values()
        if (history := values(baseline, total.name))
    ]


def _outcome_of(totals: list[TotalChange]) -> tuple[Outcome, TotalChange | None]:
    moved = [total for outcome in ("regressed", "improved") for total in totals if total.outcome == outcome]
    return (moved[0].outcome, moved[0]) if moved else ("unchanged", None)


def _grown_bodies(before: list[Summary], after: list[Summary]) -> list[Finding]:
    """When a steady total grew and no share did: a function that holds most of the growth, if one does."""
    panel, count = Panel([*before, *after]), len(before)
    if not panel.keys:
        return []
    base_whole = panel.wholes[:count].mean()
    effects = (panel.selves[count:].mean(axis=0) - panel.selves[:count].mean(axis=0)) / base_whole
    growth, column = panel.wholes[count:].mean() / base_whole - 1, int(effects.argmax())
    if effects[column] < max(growth * 0.75, SMALLEST_SURE_EFFECT):
        return []
    name, file = panel.keys[column]
    detail = f"Its own body holds {format_value(min(effects[column] / growth, 1), 'share')} of the growth."
    return [Finding(name, file, detail=detail, select=name, effect=float(effects[column]))]


def _notes(found: ShareFindings) -> list[str]:
    pairs = [f"{quoted(old[0])} as {quoted(new[0])}" for old, new in found.renames.items() if old[0] != new[0]]
    more = f", and {len(pairs) - MOST_NAMED} more" if len(pairs) > MOST_NAMED else ""
    notes = [f"Taken as renamed or replaced: {', '.join(pairs[:MOST_NAMED])}{more}."] if pairs else []
    notes += [
        f"{quoted(finding.name)} may add {format_value(finding.effect or 0, 'share')}, which chance could explain. "
        "Three profiles under one name would settle it."
        for finding in found.suspects
    ]
    return notes + [
        f"{quoted(finding.name)} is slower than it used to be, but already was in the nearest baseline run."
        for finding in found.inherited
    ]
