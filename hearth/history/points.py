"""Keeps a Point for each artifact that was read, and reads the rows of many at once."""

import zlib
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

import msgspec
import numpy as np

from hearth.checks.totals import measure_total
from hearth.history.models import Point, RowSlice
from hearth.reports import printable
from hearth.runs.models import Artifact, StoredSummary
from hearth.summary import Summary

DIGEST_ROWS = 120
REST = ""  # the name of the row that holds all that a digest leaves out
SLICES = 64
FEWEST_ROWS_SLICED = 2000


def record(artifact: Artifact, summary: bytes, **_: Any) -> None:
    unpacked = Summary.unpack(summary)
    point = point_of(artifact, unpacked)
    point.save()
    point.slices.all().delete()
    RowSlice.objects.bulk_create(slices_of(point, unpacked))


def point_of(artifact: Artifact, summary: Summary) -> Point:
    run = artifact.run
    totals = [*summary.totals, *(measure_total(*measure) for measure in artifact.measures.items())]
    return Point(
        artifact=artifact,
        series=artifact.series,
        run=run,
        branch=run.branch,
        is_pull_request=bool(run.pull_request),
        time=run.time,
        totals=storable(totals),
        digest=_digest(summary).pack(),
    )


def slices_of(point: Point, summary: Summary) -> list[RowSlice]:
    if len(summary.names) < FEWEST_ROWS_SLICED:
        return []
    numbers = np.array(list(map(_slice_number, summary.names)))
    return [
        RowSlice(point=point, number=number, packed=_part(summary, np.flatnonzero(numbers == number).tolist()).pack())
        for number in range(SLICES)
    ]


def storable(value: object) -> Any:
    """As plain JSON. PostgreSQL refuses a null character in it, and names come from uploads."""

    def clean(part: Any) -> Any:
        if isinstance(part, dict):
            return {name: clean(each) for name, each in part.items()}
        if isinstance(part, list):
            return list(map(clean, part))
        return printable(part) if isinstance(part, str) else part

    return clean(msgspec.json.decode(msgspec.json.encode(value, enc_hook=float)))


def summaries_of(artifact_ids: Iterable[int]) -> dict[int, Summary]:
    stored = StoredSummary.objects.filter(pk__in=list(artifact_ids)).values_list("pk", "packed")
    return {pk: Summary.unpack(bytes(packed)) for pk, packed in stored}


def digests_of(artifact_ids: Iterable[int]) -> dict[int, Summary]:
    stored = Point.objects.filter(pk__in=list(artifact_ids)).values_list("pk", "digest")
    return {pk: Summary.unpack(bytes(packed)) for pk, packed in stored}


def in_total(summaries: dict[int, Summary], other: str) -> dict[int, Summary]:
    """Less those that do not have that total by row."""
    return {pk: each.in_total(other) for pk, each in summaries.items() if other in ("", *each.other_values)}


def row_values(
    artifact_ids: Sequence[int], name: str, file: str, other: str = ""
) -> dict[int, tuple[float, float, float]]:
    """Each artifact's (self, total, whole) for one row. With no file, it is every row of that name.

    They are in the headline total, or in the `other` one for those artifacts that have it by row.
    """

    def look_up(summary: Summary) -> tuple[float, float]:
        rows = [row for row, each in enumerate(summary.names) if each == name and file in ("", summary.files[row])]
        return summary.self_values[rows].sum(), summary.total_values[rows].sum()

    digests = in_total(digests_of(artifact_ids), other)
    values = {pk: look_up(digest) for pk, digest in digests.items()}
    unsure = {pk for pk, digest in digests.items() if digest.names[-1:] == [REST] and name not in digest.names}
    sliced = dict(RowSlice.objects.filter(point__in=unsure, number=_slice_number(name)).values_list("point", "packed"))
    whole = StoredSummary.objects.filter(pk__in=unsure - sliced.keys()).values_list("pk", "packed")
    for pk, packed in chain(sliced.items(), whole.iterator(10)):
        values[pk] = look_up(Summary.unpack(bytes(packed)).in_total(other))
    return {pk: (*values[pk], digest.self_values.sum()) for pk, digest in digests.items()}


def _slice_number(name: str) -> int:
    return zlib.crc32(name.encode()) % SLICES


def _part(summary: Summary, rows: list[int]) -> Summary:
    names, files = [summary.names[row] for row in rows], [summary.files[row] for row in rows]
    others = {name: (own[rows], within[rows]) for name, (own, within) in summary.other_values.items()}
    return Summary([], names, files, summary.self_values[rows], summary.total_values[rows], other_values=others)


def _digest(summary: Summary) -> Summary:
    """The heaviest rows and all that share a name with one, so that a name which is here is here in full."""
    columns = (summary.self_values, summary.total_values, *(own for own, _ in summary.other_values.values()))
    heaviest = (np.argsort(-values)[:DIGEST_ROWS] for values in columns)
    wanted = {summary.names[row] for rows in heaviest for row in rows}
    digest = _part(summary, [row for row, name in enumerate(summary.names) if name in wanted])
    if len(digest.names) < len(summary.names):
        digest.names.append(REST)
        digest.files.append("")
        digest.self_values = np.append(digest.self_values, summary.self_values.sum() - digest.self_values.sum())
        digest.total_values = np.append(digest.total_values, 0)
        for name, (own, within) in digest.other_values.items():
            rest = summary.other_values[name][0].sum() - own.sum()
            digest.other_values[name] = np.append(own, rest), np.append(within, 0)
    return digest
