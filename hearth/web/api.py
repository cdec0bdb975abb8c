"""Small parts of the REST API that every app's endpoints use."""

from collections.abc import Iterable, Mapping
from typing import IO, Any, cast

from rest_framework import serializers
from rest_framework.exceptions import NotAcceptable, ParseError
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.parsers import JSONParser
from rest_framework.renderers import BaseRenderer
from rest_framework.request import Request


class ProblemSerializer(serializers.Serializer[Any]):
    detail = serializers.CharField()


def problems(*statuses: int) -> dict[Any, Any]:
    """For `extend_schema(responses=...)`: the errors that any endpoint may give, and these."""
    return dict.fromkeys((400, 401, 403, 404, *statuses), ProblemSerializer)


class FirstRendererByDefault(DefaultContentNegotiation):
    """A client that asks for an export as image/svg+xml gets it, not a 406."""

    def select_renderer(
        self, request: Request, renderers: Iterable[BaseRenderer], format_suffix: str | None = None
    ) -> tuple[BaseRenderer, str]:
        try:
            return cast(tuple[BaseRenderer, str], super().select_renderer(request, renderers, format_suffix))
        except NotAcceptable:
            renderer = next(iter(renderers))
            return renderer, renderer.media_type


class BoundedJSONParser(JSONParser):
    def parse(
        self, stream: IO[Any], media_type: str | None = None, parser_context: Mapping[str, Any] | None = None
    ) -> Any:
        try:
            return super().parse(stream, media_type, parser_context)
        except RecursionError:
            raise ParseError("The JSON is nested too deeply.") from None
