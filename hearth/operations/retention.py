"""Which runs a project's rule deletes, and the job that deletes them."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.core.cache import cache
from django.db.models import Exists, OuterRef, Q, QuerySet, Sum
from django.utils import timezone

from hearth.accounts import audit
from hearth.history.models import Alert
from hearth.jobs.queue import Priority, Task
from hearth.operations.models import RetentionRule
from hearth.runs import deletion
from hearth.runs.models import Artifact, Blob, Run, Status
from hearth.sharing.models import Share
from hearth.units import plural

APPLY_EVERY_SECONDS = 3600


@dataclass(frozen=True)
class Preview:
    runs: QuerySet[Run]
    count: int
    spared: int
    freed_bytes: int


def past_their_time(rule: RetentionRule) -> QuerySet[Run]:
    """Built and uploaded that long ago: a history that was sent yesterday under its old dates stays."""
    on_default_branch = Q(branch__in=rule.default_branches, pull_request="")
    old = Q(pk__in=[])
    for branches, days in ((on_default_branch, rule.default_branch_days), (~on_default_branch, rule.other_days)):
        if days:
            limit = timezone.now() - timedelta(days)
            joined_since = Artifact.objects.filter(run=OuterRef("pk"), created_at__gte=limit)
            old |= branches & Q(~Exists(joined_since), time__lt=limit)
    return rule.project.runs.filter(old)


def runs_to_delete(rule: RetentionRule) -> QuerySet[Run]:
    run = OuterRef("pk")
    reasons_to_stay = (
        Share.unexpired().filter(run=run),
        Share.unexpired().filter(base__run=run),
        Alert.objects.filter(head__run=run),
        Alert.objects.filter(base__run=run),
        Artifact.objects.filter(run=run, status__in=[Status.QUEUED, Status.RUNNING]),
    )
    return past_their_time(rule).filter(*(~Exists(reason) for reason in reasons_to_stay))


def preview(rule: RetentionRule) -> Preview:
    runs = runs_to_delete(rule)
    going = Artifact.objects.filter(run__in=runs)
    staying = Artifact.objects.filter(run__project=rule.project).exclude(run__in=runs)
    freed = 0
    for pointer in ("original", "parsed", "renderings__blob"):
        still_used = staying.filter(**{f"{pointer}__isnull": False}).values(pointer)
        unshared = Blob.objects.filter(pk__in=going.values(pointer)).exclude(pk__in=still_used)
        freed += unshared.aggregate(size=Sum("stored_size"))["size"] or 0
    count = runs.count()
    return Preview(runs, count, past_their_time(rule).count() - count, freed)


def queue_due_rules(**_: Any) -> None:
    if cache.add("applied-retention", True, timeout=APPLY_EVERY_SECONDS):
        for rule in RetentionRule.objects.select_related("project"):
            ApplyRetention.enqueue_for(rule)


class ApplyRetention(Task):
    @classmethod
    def enqueue_for(cls, rule: RetentionRule) -> None:
        cls.enqueue(rule.project_id, "Apply the retention rule", Priority.BACKGROUND, rerun=True, project=rule.pk)

    def run(self) -> None:
        rules = RetentionRule.objects.filter(pk=self.job.arguments["project"]).select_related("project")
        if not (rule := rules.first()):
            return
        rules.update(seen_branches=rule.default_branches)
        # An admin who changes or removes the rule halfway keeps the rest.
        unchanged = rules.filter(other_days=rule.other_days, default_branch_days=rule.default_branch_days)
        if deleted := deletion.delete_runs(runs_to_delete(rule).filter(Exists(unchanged))):
            audit.record(None, rule.project, "deleted by the retention rule", plural(deleted, "run"))
