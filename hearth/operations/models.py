from django.db import models

from hearth.accounts.models import Project
from hearth.units import plural


class RetentionRule(models.Model):
    """For how many days a project keeps its runs. None keeps them for ever."""

    project = models.OneToOneField(Project, models.CASCADE, primary_key=True, related_name="retention_rule")
    other_days = models.PositiveIntegerField(null=True, blank=True)  # pull requests and other branches
    default_branch_days = models.PositiveIntegerField(null=True, blank=True)
    # Each that was the default under this rule. Otherwise a new default would make the old one's history expire.
    seen_branches = models.JSONField(default=list)

    def __str__(self) -> str:
        default, other = (
            f"for {plural(days, 'day')}" if days else "for ever" for days in (self.default_branch_days, self.other_days)
        )
        return f"runs of {' and '.join(self.default_branches)} are kept {default}, and others {other}"

    @property
    def default_branches(self) -> list[str]:
        return list(dict.fromkeys([*self.seen_branches, self.project.default_branch]))

    @property
    def keeps_everything(self) -> bool:
        return not (self.other_days or self.default_branch_days)


class Tally(models.Model):
    """One Prometheus counter, summed over all processes on all machines."""

    sample = models.CharField(max_length=400, primary_key=True)  # JSON: its name and its labels
    value = models.FloatField(default=0)


class SigningKey(models.Model):
    """Django's SECRET_KEY, for web servers that share no disk and were given none. There is one row at most."""

    key = models.TextField()
