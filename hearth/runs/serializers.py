from collections.abc import Callable
from datetime import UTC
from functools import cached_property
from typing import Any, TypeVar

from django.conf import settings
from rest_framework import serializers

from hearth.accounts.access import Right
from hearth.options import Option, Options
from hearth.reports import printable
from hearth.runs.models import Artifact, Run, Status
from hearth.runs.uploads import Upload
from hearth.web.addresses import absolute_url

Value = TypeVar("Value")
MOST_ANCESTORS = 1000
MOST_PAIRS = 50
EARLIEST_YEAR, LATEST_YEAR = 1970, 2999
LARGEST_MEASURE = 1e100  # charts and checks must be able to add and scale it


def declared_options() -> dict[str, Option]:
    return {option.name: option for kind in settings.KINDS.values() for option in kind.options if not option.companion}


class PageUrlField(serializers.URLField):
    @cached_property
    def origin(self) -> str:
        return absolute_url(self.context["request"], "/").rstrip("/")

    def get_attribute(self, instance: Run | Artifact) -> str:
        return self.origin + instance.get_absolute_url()


class ArtifactSerializer(serializers.ModelSerializer[Artifact]):
    id = serializers.CharField(source="public_id")
    url = PageUrlField()
    kind = serializers.SerializerMethodField()
    error = serializers.SerializerMethodField()
    new_series = serializers.BooleanField(source="starts_series")

    class Meta:
        model = Artifact
        fields = ["id", "url", "name", "filename", "kind", "status", "error", "labels", "new_series"]

    def get_kind(self, artifact: Artifact) -> str | None:
        return artifact.kind or None

    def get_error(self, artifact: Artifact) -> str | None:
        return artifact.error or None


class RunSerializer(serializers.ModelSerializer[Run]):
    id = serializers.CharField(source="public_id")
    url = PageUrlField()
    status = serializers.ChoiceField(Status.choices)
    artifacts = ArtifactSerializer(many=True)

    class Meta:
        model = Run
        fields = ["id", "url", "commit", "branch", "pull_request", "base", "time", "labels", "status", "artifacts"]


class ProjectSerializer(serializers.Serializer[Any]):
    slug = serializers.CharField()
    name = serializers.CharField()
    default_branch = serializers.CharField()
    rights = serializers.ListField(child=serializers.ChoiceField(list(map(str, Right))))
    max_upload_bytes = serializers.IntegerField()


class RunFilterSerializer(serializers.Serializer[Any]):
    branch = serializers.CharField(required=False)
    commit = serializers.CharField(required=False)


class LineField(serializers.CharField):
    """Optional text that is kept on one line, so that it cannot break out of a log, a header or a table."""

    def __init__(self, max_length: int, **keywords: Any) -> None:
        super().__init__(max_length=max_length, allow_blank=True, required=False, **keywords)

    def to_internal_value(self, data: Any) -> str:
        return printable(super().to_internal_value(data))


def _lines(max_length: int, most: int, help_text: str) -> serializers.ListField:
    return serializers.ListField(child=LineField(max_length), max_length=most, required=False, help_text=help_text)


class UploadSerializer(serializers.Serializer[Upload]):
    file = serializers.ListField(
        child=serializers.FileField(
            allow_empty_file=True, error_messages={"invalid": "This is text, not a file. With curl: -F file=@PATH."}
        ),
        allow_empty=False,
        error_messages={"required": "Send at least one. With curl: -F file=@PATH."},
    )
    name = LineField(200, help_text="The series. By default each file's name, less its extensions.")
    commit = LineField(100)
    branch = LineField(255, help_text="By default the project's default branch.")
    time = serializers.DateTimeField(required=False, allow_null=True, default_timezone=UTC)
    key = LineField(255, help_text="Uploads with the same key join one run.")
    pull_request = LineField(255, help_text="A run that has one never joins a baseline.")
    base = LineField(100, help_text="The commit that a pull request is compared with.")
    repository = serializers.CharField(
        required=False, allow_blank=True, help_text="The code host's URL. It is used if the project has none yet."
    )
    checkout = LineField(500, help_text="The checkout's folder. It is used if the project has none yet.")
    ancestor = _lines(100, MOST_ANCESTORS, "Nearest first.")
    label = _lines(300, MOST_PAIRS, "NAME=VALUE")  # type: ignore[assignment]
    measure = _lines(300, MOST_PAIRS, "NAME=NUMBER")

    def get_fields(self) -> dict[str, serializers.Field[Any, Any, Any, Any]]:
        reading = {name: _lines(1000, 1000, each.help) for name, each in declared_options().items() if each.reading}
        kind = serializers.ChoiceField(list(settings.KINDS), required=False, allow_blank=True)
        return {**super().get_fields(), **reading, "kind": kind}

    def validate_time(self, time: Any) -> Any:
        if time and not EARLIEST_YEAR <= time.year <= LATEST_YEAR:
            raise serializers.ValidationError(f"The year must be from {EARLIEST_YEAR} to {LATEST_YEAR}.")
        return time

    def validate_label(self, pairs: list[str]) -> dict[str, str]:
        return _pairs(pairs, str, "NAME=VALUE")

    def validate_measure(self, pairs: list[str]) -> dict[str, float]:
        return _pairs(pairs, _measure, "NAME=NUMBER")

    def to_upload(self) -> Upload:
        given = dict(self.validated_data)
        return Upload(
            files=[(file.name, file.file) for file in given.pop("file")],
            ancestors=[commit for commit in given.pop("ancestor", []) if commit],
            labels=given.pop("label", {}),
            measures=given.pop("measure", {}),
            options=Options({name: given.pop(name, []) for name in ("kind", *declared_options())}),
            **given,
        )


def _pairs(pairs: list[str], convert: Callable[[str], Value], form: str) -> dict[str, Value]:
    found = {}
    for pair in filter(None, pairs):
        try:
            name, value = pair.split("=", 1)
            if not name:
                raise ValueError(pair)
            found[name.strip()] = convert(value.strip())
        except ValueError:
            raise serializers.ValidationError(f"{pair!r} is not {form}.") from None
    return found


def _measure(text: str) -> float:
    if not abs(number := float(text)) <= LARGEST_MEASURE:
        raise ValueError(text)
    return number
