from typing import Any
from urllib.parse import quote

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import api_view, parser_classes
from rest_framework.parsers import FormParser
from rest_framework.request import Request
from rest_framework.response import Response

from hearth.accounts import audit
from hearth.accounts.access import Right, require
from hearth.runs.multipart import WholeMultiPartParser
from hearth.runs.subjects import Subject, get_run, get_subject
from hearth.sharing.models import Share
from hearth.web.addresses import absolute_url
from hearth.web.api import BoundedJSONParser, problems

DEFAULT_DAYS = 30


class NewShareSerializer(serializers.Serializer[Any]):
    run = serializers.CharField(required=False, max_length=64)
    artifact = serializers.CharField(required=False, max_length=64, help_text="Instead of a run.")
    base = serializers.CharField(required=False, max_length=64, help_text="With `artifact`: share their diff.")
    view = serializers.CharField(default="", allow_blank=True, max_length=8000, help_text="The part after the URL's #.")
    days = serializers.IntegerField(default=DEFAULT_DAYS, min_value=1, max_value=3650, help_text="Until it expires.")
    include_source = serializers.BooleanField(default=False, help_text="Also the original files and source text.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if attrs.keys() & {"run", "artifact", "base"} not in ({"run"}, {"artifact"}, {"artifact", "base"}):
            raise serializers.ValidationError("Name what to share: a run, an artifact, or an artifact and a base.")
        return attrs


class ShareSerializer(serializers.Serializer[Any]):
    id = serializers.CharField()
    url = serializers.CharField(help_text="Shown this once: the server keeps only its digest.")
    expires_at = serializers.DateTimeField()


@extend_schema(request=NewShareSerializer, responses={201: ShareSerializer, **problems(413, 415)})
@api_view(["POST"])
@parser_classes([BoundedJSONParser, FormParser, WholeMultiPartParser])
def create_share(request: Request) -> Response:
    """Makes a link that opens with no login."""
    form = NewShareSerializer(data=request.data)
    form.is_valid(raise_exception=True)
    given = form.validated_data
    subject: Subject | None = None
    if "artifact" in given:
        subject = get_subject(request, given["artifact"], given.get("base", ""), Right.SHARE)
    run = subject.head.run if subject else get_run(request, given["run"], Right.SHARE)
    # Otherwise a token that may only share could read by sharing with itself.
    require(request, run.project, Right.READ)
    if not run.project.allows_sharing:
        raise PermissionDenied("An admin has turned share links off for this project.")
    share = Share.issue(
        days=given["days"],
        project=run.project,
        run=run,
        artifact=subject and subject.head,
        base=subject and subject.base,
        includes_source=given["include_source"],
        created_by=audit.actor_of(request),
    )
    audit.record(request, run.project, "shared", f"{share}{', with its source' if share.includes_source else ''}")
    view = quote(given["view"].removeprefix("#"), safe="%=&+*/:,")
    url = absolute_url(request, share.get_absolute_url()) + (view and f"#{view}")
    return Response(ShareSerializer({"id": share.public_id, "url": url, "expires_at": share.expires_at}).data, 201)


@extend_schema(responses={204: None, **problems()})
@api_view(["DELETE"])
def delete_share(request: Request, share_id: str) -> Response:
    """Revokes a link."""
    revoke(request, share_id)
    return Response(status=204)


def revoke(request: HttpRequest, share_id: str) -> Share:
    share = get_object_or_404(Share, public_id=share_id)
    require(request, share.project, Right.SHARE)
    audit.record(request, share.project, "revoked the link to", str(share))
    share.delete()
    return share
