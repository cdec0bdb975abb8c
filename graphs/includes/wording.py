"""Phrases that reports, panels and drawings share."""

from collections.abc import Sequence

from hearth.reports import quoted
from hearth.units import format_value, plural


def listed(names: Sequence[str], most: int = 3) -> str:
    shown = ", ".join(map(quoted, names[:most]))
    return f"{shown} and {len(names) - most:,} more" if len(names) > most else shown


def amount(files: float, size: float, units: int = 1) -> str:
    """Such as "93 files, 1.8 MiB". A sum over several units counts a file once for each that reads it."""
    return plural(int(files), "file read" if units > 1 else "file") + (
        f", {format_value(size, 'bytes')}" if size else ""
    )


def in_units(count: int, units: int) -> str:
    """It starts with a space, and is empty where there is only one unit."""
    return f" in {count:,} of {units:,} units" if units > 1 else ""


def first_of(most: int, total: int) -> str:
    """The note under a list, if it was cut short."""
    return f"The first {most} of {total:,}." if total > most else ""
