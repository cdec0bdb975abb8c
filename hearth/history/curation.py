"""Renaming and merging series. The old name stays as an alias, so that uploads under it go on arriving."""

from django.db import transaction

from hearth.errors import BadRequest
from hearth.history.alerts import WatchSeries
from hearth.runs.models import Series


@transaction.atomic
def rename(series: Series, name: str) -> Series:
    same = {"project": series.project, "kind": series.kind, "labels_key": series.labels_key}
    target, is_new = Series.objects.get_or_create(name=name, **same, defaults={"labels": series.labels})
    if target == series:
        return series
    if not is_new and target.merged_into != series:
        raise BadRequest(f"The name {name} belongs to another series. To join the two, merge them.")
    Series.objects.filter(pk=target.pk).update(merged_into=None)
    merge(series, target)
    return target


@transaction.atomic
def merge(series: Series, target: Series) -> None:
    # Two merges at once could otherwise make a ring of aliases, which an upload would follow for ever.
    both = Series.objects.select_for_update(no_key=True).filter(pk__in=[series.pk, target.pk]).order_by("pk")
    if any(each.merged_into_id for each in both):
        raise BadRequest("One of these series has just been renamed or merged. Reload the page, and try again.")
    series.artifacts.update(series=target)
    series.points.update(series=target, is_scanned=False)
    series.alerts.update(series=target)
    series.aliases.update(merged_into=target)
    Series.objects.filter(pk=series.pk).update(merged_into=target)
    WatchSeries.enqueue_for(target)
