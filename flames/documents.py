"""A profile as commands, jobs and pages use it."""

from functools import cached_property
from operator import attrgetter
from typing import TYPE_CHECKING, Any

from flames import views
from flames.functions import Functions, Ranking, plain_number
from flames.model import Metric, Profile
from flames.names import display_name, function_of
from hearth.options import Options
from hearth.reports import Cell, Column, Report, Table, quoted, to_csv
from hearth.units import format_value, plural

if TYPE_CHECKING:
    from hearth.summary import Summary

TABLE_ROWS = 30
LONGEST_NAME_IN_A_SENTENCE = 80
ESTIMATE_NOTE = "The file holds a call graph, not stacks: self values are exact, and totals and stacks are estimates."


class ProfileDocument:
    def __init__(self, profile: Profile) -> None:
        self.profile = profile

    @property
    def format(self) -> str:
        return self.profile.format

    @property
    def warnings(self) -> list[str]:
        return self.profile.warnings

    def pack(self) -> bytes:
        from flames.storage import pack

        return pack(self.profile)

    def summarise(self, options: Options) -> "Summary":
        from flames.summary import summarise

        return summarise(self.profile, self._functions, self._metric(options))

    def data(self, options: Options) -> dict[str, Any]:
        metric = self._metric(options)
        return {
            "kind": "profile",
            "format": self.format,
            "metric": metric.name,
            "unit": metric.unit,
            "total": plain_number(metric.total),
            "metrics": [each.name for each in self.profile.metrics],
            "samples": None if metric.samples is None else plain_number(metric.samples),
            "threads": [thread.label for thread in self.profile.threads if thread.label],
            "estimated": self.profile.estimated,
            "functions": [
                {"name": name, "self": own, "total": total}
                for name, own, total in Ranking(Functions(self.profile, attrgetter("name")), metric).rows()
            ],
            "warnings": self.warnings,
        }

    def report(self, options: Options) -> Report:
        metric = self._metric(options)
        ranking = Ranking(self._functions, metric)
        ranked = ranking.rows(TABLE_ROWS)
        headline = f"{amount(metric.total, metric.name, metric.unit)} in {plural(len(ranking), 'function')}"
        if ranked and metric.total > 0:
            (name, _), own, _ = ranked[0]
            headline += f"; {in_a_sentence(name)} is the heaviest, at {format_value(own / metric.total, 'share')}"
        tables = [_function_table(ranked, metric, len(ranking))]
        if len(self.profile.metrics) > 1:
            rows: list[list[Cell]] = [[each.name, format_value(each.total, each.unit)] for each in self.profile.metrics]
            tables.append(Table("Metrics", [Column("Metric", code=True), Column("Total")], rows))
        return Report(headline, [ESTIMATE_NOTE] if self.profile.estimated else [], self.warnings, tables)

    def view(self, name: str, options: Options) -> bytes:
        return views.view(self.profile, name, options)

    def export(self, extension: str, options: Options) -> bytes:
        if extension == "svg" and self.format == "folded-diff" and not options.text("metric"):
            from flames.diff import overlay

            before, after = self.profile.metrics
            difference = overlay(self.profile, self.profile, {"samples": (before, after)}, "samples", by_share=False)
            return views.diff_export(difference, extension, options)
        if extension in ("svg", "html"):
            headline = self.report(options).headline if extension == "html" else ""
            return views.export(self.profile, extension, options, headline)
        metric = self._metric(options)
        if extension == "csv":
            ranked = Ranking(self._functions, metric).rows()
            titles = ["function", "file", f"self ({metric.unit})", f"total ({metric.unit})"]
            rows: list[list[Cell]] = [[*key, own, total] for key, own, total in ranked]
            return to_csv(Table("", list(map(Column, titles)), rows)).encode()
        from flames.exports import export

        return export(self.profile, metric, extension)

    @cached_property
    def _functions(self) -> Functions[tuple[str, str]]:
        return Functions(self.profile, function_of)

    def _metric(self, options: Options) -> Metric:
        return self.profile.metric(options.text("metric"))


def amount(value: float, metric: str, unit: str) -> str:
    """Such as "1,200 samples" or "3.1 s of `cpu`"."""
    if metric == "samples":
        return f"{format_value(value, unit)} {'sample' if value == 1 else 'samples'}"
    return f"{format_value(value, unit)} {'' if unit in ('count', 'period') else 'of '}{quoted(metric)}"


def in_a_sentence(name: str) -> str:
    from flames.drawing.labels import shorten, telling_part

    shown = display_name(name)
    if len(shown) > LONGEST_NAME_IN_A_SENTENCE:
        shown = shorten(telling_part(shown), LONGEST_NAME_IN_A_SENTENCE)
    return quoted(shown or "(anonymous)")


def function_label(name: str, file: str) -> str:
    return f"{display_name(name)} ({file.rpartition('/')[2] or file})" if file else display_name(name)


def _function_table(shown: list[tuple[Any, float, float]], metric: Metric, count: int) -> Table:
    whole = metric.total or 1
    columns = [Column("Self", metric.unit), Column("Self share", "share"), Column("Total", metric.unit)]
    return Table(
        "Heaviest functions",
        [*columns, Column("Total share", "share"), Column("Function", code=True)],
        [[own, own / whole, total, total / whole, function_label(*key)] for key, own, total in shown],
        rest_note(count),
        [name for (name, _), _, _ in shown],
    )


def rest_note(count: int) -> str:
    return f"{plural(count - TABLE_ROWS, 'more function')} in the JSON and the CSV." if count > TABLE_ROWS else ""
