"""An answer for people, a sentence and tables, and its text, Markdown and CSV forms. Names stay text in each."""

import csv
import io
import re
from collections.abc import Sequence

import msgspec

from hearth.units import format_change, format_value

Cell = str | float | int | None
CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
MARKDOWN_SIGNS = re.compile(r"[\\`*_\[\]<>|&~$!]")
# Forges turn these into links and notifications even when they are escaped.
AUTOLINKS = re.compile(r"(?<=[@#])(?=\w)|(?<=:)(?=//)|(?<=www)(?=\.)")
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
WIDEST_TEXT_CELL = 100


class Column(msgspec.Struct):
    title: str
    unit: str = ""  # empty for text
    change: bool = False  # signed, and more is worse
    code: bool = False  # a name from the input; other text is a sentence

    def format(self, cell: Cell) -> str:
        if cell is None or isinstance(cell, str):
            return cell or ""
        return (format_change if self.change else format_value)(cell, self.unit)


class Table(msgspec.Struct):
    title: str
    columns: list[Column]
    rows: list[list[Cell]]
    note: str = ""  # what is left out or estimated
    selects: list[str] = []  # per row, what the viewer's `select` state takes to show it

    def without_blank_columns(self) -> "Table":
        kept = [place for place in range(len(self.columns)) if any(row[place] not in ("", None) for row in self.rows)]
        rows = [[row[place] for place in kept] for row in self.rows]
        return msgspec.structs.replace(self, columns=[self.columns[place] for place in kept], rows=rows)

    def formatted_rows(self) -> list[list[str]]:
        return [[column.format(cell) for column, cell in zip(self.columns, row, strict=True)] for row in self.rows]


class Report(msgspec.Struct):
    """Sentences put names from the input between backticks, by way of `quoted`."""

    headline: str
    notes: list[str] = []
    warnings: list[str] = []
    tables: list[Table] = []


def quoted(name: str) -> str:
    return "`" + name.replace("`", "ˋ") + "`"


def printable(text: str) -> str:
    return CONTROL.sub("\ufffd", text)


def to_text(report: Report) -> str:
    lines = [report.headline, *report.notes, *(f"Warning: {warning}" for warning in report.warnings)]
    for table in map(Table.without_blank_columns, report.tables):
        if not table.rows:
            continue
        rows = [[column.title for column in table.columns], *table.formatted_rows()]
        widths = [min(max(map(len, cells)), WIDEST_TEXT_CELL) for cells in zip(*rows, strict=True)]
        lines += ["", table.title]
        for row in rows:
            cells = zip(row, widths, table.columns, strict=True)
            padded = (cell.rjust(width) if column.unit else cell.ljust(width) for cell, width, column in cells)
            lines.append(("  " + "  ".join(padded)).rstrip())
        lines += [f"  {table.note}"] if table.note else []
    return "\n".join(map(printable, lines)) + "\n"


def to_markdown(report: Report) -> str:
    blocks = [f"**{markdown_sentence(report.headline)}**", *map(markdown_sentence, report.notes)]
    blocks += [f"> Warning: {markdown_sentence(warning)}" for warning in report.warnings]
    for table in map(Table.without_blank_columns, report.tables):
        if not table.rows:
            continue
        rows = [[_markdown_text(column.title) for column in table.columns]]
        rows.append(["--:" if column.unit else "---" for column in table.columns])
        rows += [list(map(_markdown_cell, row, table.columns)) for row in table.formatted_rows()]
        blocks += [
            f"#### {markdown_sentence(table.title)}",
            "\n".join(f"| {' | '.join(row)} |" for row in rows),
        ]
        blocks += [markdown_sentence(table.note)] if table.note else []
    return "\n\n".join(blocks) + "\n"


def to_csv(table: Table) -> str:
    """Numbers are raw. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    output = io.StringIO()
    rows: list[Sequence[Cell]] = [[column.title for column in table.columns], *table.rows]
    csv.writer(output).writerows(
        ["'" + cell if isinstance(cell, str) and cell.lstrip(" ").startswith(FORMULA_STARTS) else cell for cell in row]
        for row in rows
    )
    return output.getvalue()


def sentence_parts(sentence: str) -> list[tuple[str, bool]]:
    """Each run of a sentence, and whether it is a quoted name."""
    return [(part, place % 2 == 1) for place, part in enumerate(re.split("`([^`]+)`", sentence))]


def markdown_sentence(sentence: str) -> str:
    parts = sentence_parts(sentence)
    return "".join(quoted(printable(part)) if is_name else _markdown_text(part) for part, is_name in parts)


def _markdown_cell(text: str, column: Column) -> str:
    parts = sentence_parts(quoted(text) if column.code and text else text)
    # A pipe ends a cell even inside a code span.
    return "".join(
        quoted(printable(part)).replace("|", "\\|") if code else _markdown_text(part) for part, code in parts
    )


def _markdown_text(text: str) -> str:
    return AUTOLINKS.sub("\u200b", MARKDOWN_SIGNS.sub(r"\\\g<0>", printable(text)))
