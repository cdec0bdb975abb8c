from django.db import models
from django.urls import reverse

from hearth.accounts.models import Project, Secret
from hearth.accounts.secrets import new_public_id
from hearth.runs.models import Artifact, Run
from hearth.runs.subjects import Subject


class Share(Secret):
    """A link to a whole run, or with `artifact` to one file of it, or with `base` too to a diff."""

    PREFIX = "share"

    public_id = models.CharField(max_length=16, unique=True, default=new_public_id)
    project = models.ForeignKey(Project, models.CASCADE, related_name="shares")
    run = models.ForeignKey(Run, models.CASCADE, related_name="shares")
    artifact = models.ForeignKey(Artifact, models.CASCADE, null=True, related_name="shares")
    base = models.ForeignKey(Artifact, models.CASCADE, null=True, related_name="base_shares")
    includes_source = models.BooleanField(default=False)  # the original files, and source text in views

    def __str__(self) -> str:
        return str(self.subject or self.run)

    def get_absolute_url(self) -> str:
        return reverse("shared", args=[self.secret])

    @property
    def subject(self) -> Subject | None:
        return Subject(self.artifact, self.base) if self.artifact else None
