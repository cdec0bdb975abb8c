from typing import Any

from django.db.models import Prefetch, prefetch_related_objects
from django.http import HttpResponseBase
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.decorators import api_view
from rest_framework.pagination import CursorPagination
from rest_framework.parsers import FormParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from hearth import limits
from hearth.accounts.access import Right, get_project, rights_in
from hearth.runs import downloads, uploads
from hearth.runs.models import Artifact
from hearth.runs.multipart import WholeMultiPartParser
from hearth.runs.serializers import (
    ProjectSerializer,
    RunFilterSerializer,
    RunSerializer,
    UploadSerializer,
    declared_options,
)
from hearth.runs.subjects import get_run, get_subject
from hearth.web.api import problems

OPTION_PARAMETERS = [
    OpenApiParameter(name, str, description=option.help, many=option.repeatable or " " in option.metavar)
    for name, option in declared_options().items()
]
RENDERING_PROBLEMS = problems(409, 422, 429, 503)
BYTES = {(200, "*/*"): OpenApiTypes.BINARY}


class NewestFirst(CursorPagination):
    ordering = ("-time", "-id")
    page_size = 100


@extend_schema(responses={200: ProjectSerializer, **problems()})
@api_view(["GET"])
def project(request: Request, slug: str) -> Response:
    """What these credentials may do here. Any scope may ask, so a client can test its token before a large upload."""
    found = get_project(request, slug, None)
    about = {"rights": sorted(rights_in(request, found)), "max_upload_bytes": limits.UPLOAD_BYTES.value}
    return Response(ProjectSerializer(vars(found) | about).data)


class Runs(APIView):
    parser_classes = [WholeMultiPartParser, FormParser]
    pagination_class = NewestFirst

    @extend_schema(parameters=[RunFilterSerializer], responses={200: RunSerializer(many=True), **problems()})
    def get(self, request: Request, slug: str) -> Response:
        """A project's runs, newest first."""
        artifacts = Prefetch("artifacts", Artifact.objects.defer("measures", "options", "companions", "created_at"))
        runs = get_project(request, slug).runs.defer("ancestors").prefetch_related(artifacts)
        filters = {name: value for name in ("branch", "commit") if (value := request.GET.get(name))}
        paginator = NewestFirst()
        page = paginator.paginate_queryset(runs.filter(**filters), request)
        return paginator.get_paginated_response(RunSerializer(page, many=True, context={"request": request}).data)

    @extend_schema(
        request={"multipart/form-data": UploadSerializer},
        responses={202: RunSerializer, **problems(409, 413, 415, 429, 503, 507)},
    )
    def post(self, request: Request, slug: str) -> Response:
        """Uploads files. 202 means that their bytes are committed."""
        found = get_project(request, slug, Right.UPLOAD)
        uploads.check_rate(found)
        form = UploadSerializer(data=request.data)
        form.is_valid(raise_exception=True)
        upload = form.to_upload()
        run = uploads.store(found, upload)
        answer: dict[str, Any] = RunSerializer(run, context={"request": request}).data
        if Right.READ not in rights_in(request, found):
            # Naming a key must not show an upload-only token what others sent under it.
            sent = {filename for filename, _ in upload.files}
            answer["artifacts"] = [each | {"error": None} for each in answer["artifacts"] if each["filename"] in sent]
        return Response(answer, status=202)


@extend_schema(responses={200: RunSerializer, **problems()})
@api_view(["GET"])
def run(request: Request, run_id: str) -> Response:
    found = get_run(request, run_id)
    prefetch_related_objects([found], "artifacts")
    return Response(RunSerializer(found, context={"request": request}).data)


@extend_schema(responses=BYTES | problems())
@api_view(["GET"])
def original(request: Request, head_id: str) -> HttpResponseBase:
    """The uploaded bytes, exactly."""
    return downloads.original_response(request, get_subject(request, head_id).head)


@extend_schema(parameters=OPTION_PARAMETERS, responses={200: OpenApiTypes.OBJECT, **RENDERING_PROBLEMS})
@api_view(["GET"])
def data(request: Request, head_id: str, base_id: str = "") -> HttpResponseBase:
    """As `hearth info` or `hearth diff` with --format json."""
    return downloads.data_response(request, get_subject(request, head_id, base_id))


@extend_schema(parameters=OPTION_PARAMETERS, responses=BYTES | RENDERING_PROBLEMS)
@api_view(["GET"])
def export(request: Request, head_id: str, extension: str, base_id: str = "") -> HttpResponseBase:
    """As `hearth render` or `hearth diff -o`."""
    return downloads.export_response(request, get_subject(request, head_id, base_id), extension)
