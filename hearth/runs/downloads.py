"""Stored bytes as responses. None is ever served inline: an upload may be an SVG or a page with a script."""

import mimetypes

from django.http import HttpRequest, HttpResponseBase, QueryDict, StreamingHttpResponse
from django.utils.cache import get_conditional_response
from django.utils.http import content_disposition_header, quote_etag

from hearth.errors import BadRequest
from hearth.options import Options
from hearth.runs import blobs, renderings
from hearth.runs.models import Artifact, Blob
from hearth.runs.subjects import Subject
from hearth.work import Wanted

OCTETS = "application/octet-stream"


def blob_response(request: HttpRequest, blob: Blob, media_type: str, filename: str = "") -> HttpResponseBase:
    etag = "W/" + quote_etag(blob.sha256 or "")
    if unchanged := get_conditional_response(request, etag=etag):
        return unchanged
    headers = {
        "Content-Disposition": content_disposition_header(True, filename) or "",
        "Content-Security-Policy": "sandbox; default-src 'none'",
        "Cache-Control": "private, no-cache",
        "Vary": "Accept-Encoding",
        "ETag": etag,
    }
    # The stored frames are a zstd stream as they are. Files to keep go out plain, for tools that save what they get.
    if not filename and request.headers.get("Sec-Fetch-Mode") and "zstd" in request.headers.get("Accept-Encoding", ""):
        headers |= {"Content-Encoding": "zstd", "Content-Length": str(blob.stored_size)}
        return StreamingHttpResponse(blobs.stream(blob, compressed=True), content_type=media_type, headers=headers)
    headers["Content-Length"] = str(blob.size)
    return StreamingHttpResponse(blobs.stream(blob), content_type=media_type, headers=headers)


def original_response(request: HttpRequest, artifact: Artifact) -> HttpResponseBase:
    return blob_response(request, artifact.original, OCTETS, artifact.filename)


def view_response(request: HttpRequest, subject: Subject, name: str) -> HttpResponseBase:
    options = Options(dict(request.GET.lists()))
    return blob_response(request, renderings.obtain(subject, Wanted("view", name), options), OCTETS)


def data_response(request: HttpRequest, subject: Subject) -> HttpResponseBase:
    blob = renderings.obtain(subject, Wanted("data"), _declared_options(request.GET, subject))
    return blob_response(request, blob, "application/json")


def export_response(request: HttpRequest, subject: Subject, extension: str) -> HttpResponseBase:
    options = _declared_options(request.GET, subject)
    if extension not in subject.exports:
        raise BadRequest(f"This exports as {', '.join(subject.exports)}, not as {extension}.")
    blob = renderings.obtain(subject, Wanted("export", extension), options)
    filename = f"{subject.head.name}{'-diff' if subject.base else ''}.{extension}"
    return blob_response(request, blob, mimetypes.guess_type(f"export.{extension}")[0] or OCTETS, filename)


def _declared_options(query: QueryDict, subject: Subject) -> Options:
    subject.require_ready()
    declared = {option.name: option for option in subject.head.reader.options if not option.companion}
    given = {name: values for name, values in query.lists() if name not in ("kind", "format")}
    if unknown := given.keys() - declared.keys():
        raise BadRequest(f"{min(unknown)!r} is not an option here. The options are: {', '.join(declared)}.")
    for name, values in given.items():
        if not declared[name].metavar:
            given[name] = [values[-1] or "1"]
        elif " " in declared[name].metavar and len(values) == 1:
            given[name] = values[0].replace(",", " ").split()
    return Options(given)
