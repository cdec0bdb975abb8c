from dataclasses import dataclass

from django.conf import settings
from django.http import Http404, HttpRequest
from django.shortcuts import get_object_or_404
from django.urls import reverse

from hearth.accounts.access import Right, require
from hearth.accounts.secrets import digest_of_json
from hearth.errors import BadRequest
from hearth.options import Options
from hearth.runs.models import Artifact, Run, Status
from hearth.web.problems import Problem
from hearth.work import Wanted


@dataclass(frozen=True)
class Subject:
    """What a page, an export or a link is of: one artifact, or its diff against a base."""

    head: Artifact
    base: Artifact | None = None

    def __str__(self) -> str:
        against = f" against {self.base.run}" if self.base else ""
        return f"{self.head.name} at {self.head.run}{against}"

    @property
    def sides(self) -> list[Artifact]:
        return [self.base, self.head] if self.base else [self.head]

    @property
    def is_ready(self) -> bool:
        return all(side.status == Status.DONE for side in self.sides)

    @property
    def exports(self) -> list[str]:
        return list(self.head.reader.diff_exports if self.base else self.head.reader.exports)

    @property
    def view_options(self) -> list[str]:
        """The options that a viewer may hold in its URL under the same name, and that an export can then follow."""
        options = self.head.reader.options
        return [each.name for each in options if not each.companion and (each.picks or not each.reading)]

    def url(self, prefix: str = "", suffix: str = "", *arguments: str) -> str:
        """The URL named PREFIX + "artifact" or "diff" + SUFFIX."""
        name = prefix + ("diff" if self.base else "artifact") + suffix
        return reverse(name, args=[*(side.public_id for side in self.sides), *arguments])

    def key(self, wanted: Wanted, options: Options) -> str:
        stored = [(side.pk, side.parsed_id) for side in self.sides]
        return digest_of_json([settings.VERSION, stored, wanted, options.values])

    def require_ready(self) -> None:
        for side in self.sides:
            if side.status == Status.FAILED:
                raise Problem(409, f"{side.filename} could not be read: {side.error}")
            if side.status != Status.DONE:
                raise Problem(409, f"{side.filename} is still {side.status}. Ask again shortly.", retry_after=1)
        if self.base and self.base.kind != self.head.kind:
            raise BadRequest(f"Only artifacts of one kind compare: these are {self.base.kind} and {self.head.kind}.")


def get_run(request: HttpRequest, run_id: str, right: Right = Right.READ) -> Run:
    run = get_object_or_404(Run.objects.select_related("project"), public_id=run_id)
    require(request, run.project, right)
    return run


def get_subject(request: HttpRequest, head_id: str, base_id: str = "", right: Right = Right.READ) -> Subject:
    artifacts = Artifact.objects.select_related("run__project", "series")
    head = get_object_or_404(artifacts, public_id=head_id)
    require(request, head.run.project, right)
    base = get_object_or_404(artifacts, public_id=base_id) if base_id else None
    if base and base.run.project_id != head.run.project_id:
        raise Http404
    return Subject(head, base)
