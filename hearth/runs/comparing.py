"""Which artifacts are worth comparing."""

from dataclasses import dataclass

from hearth.runs.models import Artifact, Measurement, Run, Status
from hearth.runs.subjects import Subject

RECENT_RUNS_SEARCHED = 200
MOST_CANDIDATES = 40


@dataclass
class Pair:
    base: Artifact | None
    head: Artifact | None

    @property
    def either(self) -> Artifact:
        artifact = self.head or self.base
        assert artifact is not None
        return artifact

    @property
    def subject(self) -> Subject | None:
        return Subject(self.head, self.base) if self.base and self.head else None

    @property
    def totals(self) -> list[tuple[Measurement, Measurement, float | None]]:
        """Each total that both sides have, with its relative change."""
        if not (self.base and self.head):
            return []
        before = {(total.name, total.unit): total for total in self.base.measurements.all()}
        return [
            (old, new, new.value / old.value - 1 if old.value else None)
            for new in self.head.measurements.all()
            if (old := before.get((new.name, new.unit)))
        ]


def pairs_of(base: Run, head: Run) -> list[Pair]:
    """By series; then, where a kind has one artifact left on each side, those two, as files often change name."""
    sides = [
        {each.series_id: each for each in run.artifacts.filter(status=Status.DONE).prefetch_related("measurements")}
        for run in (base, head)
    ]
    pairs = [Pair(sides[0].pop(series), sides[1].pop(series)) for series in list(sides[1]) if series in sides[0]]
    for kind in sorted({artifact.kind for side in sides for artifact in side.values()}):
        old, new = ([artifact for artifact in side.values() if artifact.kind == kind] for side in sides)
        if len(old) == len(new) == 1:
            pairs.append(Pair(old[0], new[0]))
        else:
            pairs += [Pair(None, artifact) for artifact in new] + [Pair(artifact, None) for artifact in old]
    return pairs


def candidates_for(artifact: Artifact) -> list[Artifact]:
    """Artifacts of the same kind in the runs around this one: its own series first, the latest first."""
    run = artifact.run
    runs = run.project.runs.values_list("pk", flat=True)
    earlier = runs.filter(time__lte=run.time).order_by("-time", "-id")[:RECENT_RUNS_SEARCHED]
    later = runs.filter(time__gt=run.time).order_by("time", "id")[:10]
    around = Artifact.objects.filter(run__in=[*earlier, *later])
    ranked = sorted(
        (series_id == artifact.series_id, time, pk)
        for kind, status, series_id, time, pk in around.values_list("kind", "status", "series", "run__time", "pk")
        if (kind, status) == (artifact.kind, Status.DONE) and pk != artifact.pk
    )
    best = [pk for *_, pk in reversed(ranked[-MOST_CANDIDATES:])]
    found = Artifact.objects.select_related("run").defer("run__ancestors").in_bulk(best)
    return [found[pk] for pk in best if pk in found]
