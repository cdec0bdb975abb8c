"""Keeps a Point for each artifact that was read, and reads the rows of many at once."""

from collections.abc import Iterable, Sequence
from typing import Any

import msgspec
import numpy as np

from hearth.checks.totals import measure_total
from hearth.history.models import Point
from hearth.reports import printable
from hearth.runs.models import Artifact, StoredSummary
from hearth.summary import Summary

DIGEST_ROWS = 120
REST = ""  # the name of the row that holds all that a digest leaves out


def record(artifact: Artifact, summary: bytes, **_: Any) -> None:
    point_of(artifact, Summary.unpack(summary)).save()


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


def row_values(artifact_ids: Sequence[int], name: str, file: str) -> dict[int, tuple[float, float, float]]:
    """Each artifact's (self, total, whole) for one row. With no file, it is every row of that name."""

    def look_up(summary: Summary) -> tuple[float, float, float]:
        names = summary.names
        rows: list[int] = []
        for _ in range(names.count(name)):
            rows.append(names.index(name, rows[-1] + 1 if rows else 0))
        rows = [row for row in rows if file in ("", summary.files[row])]
        return summary.self_values[rows].sum(), summary.total_values[rows].sum(), summary.self_values.sum()

    digests = digests_of(artifact_ids)
    values = {pk: look_up(digest) for pk, digest in digests.items()}
    unsure = [pk for pk, digest in digests.items() if digest.names[-1:] == [REST] and not values[pk][1]]
    for pk, packed in StoredSummary.objects.filter(pk__in=unsure).values_list("pk", "packed").iterator(10):
        values[pk] = look_up(Summary.unpack(bytes(packed)))
    return values


def _digest(summary: Summary) -> Summary:
    """The heaviest rows and all that share a name with one, so that a name which is here is here in full."""
    heaviest = (np.argsort(-values)[:DIGEST_ROWS] for values in (summary.self_values, summary.total_values))
    wanted = {summary.names[row] for rows in heaviest for row in rows}
    rows = [row for row, name in enumerate(summary.names) if name in wanted]
    names, files = [summary.names[row] for row in rows], [summary.files[row] for row in rows]
    selves, totals = summary.self_values[rows], summary.total_values[rows]
    if len(rows) < len(summary.names):
        names, files = [*names, REST], [*files, ""]
        selves, totals = np.append(selves, summary.self_values.sum() - selves.sum()), np.append(totals, 0)
    return Summary(summary.totals, names, files, selves, totals, samples=summary.samples)
