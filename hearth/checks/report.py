"""A verdict for people."""

from itertools import takewhile
from urllib.parse import quote

from hearth import reports
from hearth.checks.verdict import Finding, SeriesVerdict, Verdict
from hearth.reports import Column, Report, Table, quoted

CALLERS_SHOWN = 4
URL_SIGNS = ":/?#&=%+[]@,"


def headline(verdict: SeriesVerdict) -> str:
    subject = f" in {quoted(verdict.name)}" if verdict.name else ""
    return f"{verdict.verdict.capitalize()}{subject}: {verdict.reason.rstrip('.')}."


def call_path(finding: Finding) -> str:
    hidden = ["…"] if len(finding.path) > CALLERS_SHOWN else []
    return " › ".join(hidden + finding.path[-CALLERS_SHOWN:])


def to_report(verdict: SeriesVerdict) -> Report:
    tables = [_findings("Culprits", verdict.culprits), _findings("Faster", verdict.improvements), totals_table(verdict)]
    return Report(headline(verdict), verdict.notes, tables=tables)


def to_text(verdict: Verdict) -> str:
    return "\n".join(
        reports.to_text(_brief(one, verdict)) + (f"\n{reports.printable(link)}\n" if link else "")
        for one in verdict.artifacts
        for link in [one.url or verdict.url]
    )


def to_markdown(verdict: Verdict) -> str:
    """The link comes first, so that it outlives any cut."""
    blocks = []
    for one in verdict.artifacts:
        first_line, _, rest = reports.to_markdown(_brief(one, verdict)).partition("\n")
        words, link = ("See the difference", one.url) if one.url else ("See the run", verdict.url)
        blocks.append(first_line + (f" [{words}]({quote(link, URL_SIGNS)})" if link else "") + "\n" + rest)
    return "\n".join(blocks)


def _brief(one: SeriesVerdict, verdict: Verdict) -> Report:
    """Among several series, one that did not change or has an earlier one's culprits gets a single line."""
    earlier = takewhile(lambda other: other is not one, verdict.artifacts)
    is_repeat = bool(one.culprits) and any(other.culprits == one.culprits for other in earlier)
    is_dull = one.verdict == "unchanged" and len(verdict.artifacts) > 1
    return Report(headline(one)) if is_repeat or is_dull else to_report(one)


def _findings(title: str, findings: list[Finding]) -> Table:
    if all(finding.effect is None for finding in findings):
        if not any(finding.place for finding in findings):
            rows: list[list[reports.Cell]] = [[one.name, _without_name(one)] for one in findings]
            return Table(title, [Column("Cause", code=True), Column("What it did")], rows)
        columns = [Column("Cause", code=True), Column("Where", code=True), Column("What it did")]
        return Table(title, columns, [[finding.name, finding.place, finding.detail] for finding in findings])
    columns = [Column("Function", code=True), Column("Where", code=True), Column("Of the run", "share", change=True)]
    columns += [Column("Share before", "share"), Column("Share now", "share"), Column("Called from", code=True)]
    return Table(
        title,
        columns,
        [[one.name, one.site.place, one.effect, one.base_share, one.head_share, call_path(one)] for one in findings],
    )


def _without_name(finding: Finding) -> str:
    return finding.detail.removeprefix(f"{quoted(finding.name)} ").replace("`", "")


def totals_table(verdict: SeriesVerdict) -> Table:
    columns = [Column("Total"), Column("Baseline", "count"), Column("Now", "count")]
    columns += [Column("Change", "share", change=True), Column("Allowed", "share"), Column("Result")]
    rows: list[list[reports.Cell]] = [
        [
            total.label,
            *(Column("", total.unit).format(value) for value in (total.base, total.head)),
            total.growth,
            total.allowed,
            total.outcome,
        ]
        for total in verdict.totals
        if total.allowed is not None and total.head != total.base
    ]
    return Table("Totals", columns, rows)
