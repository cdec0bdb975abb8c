"""Turns an error into a status and a sentence that names its cause, for pages and the API alike."""

import errno
import logging
from typing import Any

from django.core.exceptions import DisallowedHost, PermissionDenied, RequestDataTooBig, TooManyFieldsSent
from django.db import InterfaceError, OperationalError
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from rest_framework.exceptions import ValidationError
from rest_framework.views import exception_handler

from hearth.errors import HearthError, LimitExceeded

logger = logging.getLogger(__name__)
NOT_FOUND = "There is nothing at this address, or nothing that you may see."
TITLES = {403: "Not allowed", 404: "Not found", 500: "Something went wrong", 503: "Not ready", 507: "Out of space"}


class Problem(HearthError):
    def __init__(self, status: int, detail: str, retry_after: int = 0) -> None:
        super().__init__(detail)
        self.status = status
        self.retry_after = retry_after


def is_disk_full(error: BaseException) -> bool:
    cause = error.__cause__
    return (
        getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        or getattr(cause, "sqlite_errorname", "") in ("SQLITE_FULL", "SQLITE_IOERR_WRITE", "SQLITE_IOERR_SHMSIZE")
        or getattr(cause, "sqlstate", "") == "53100"
    )


def as_problem(error: Exception) -> Problem | None:
    """None for a fault of Hearth's own."""
    match error:
        case Problem():
            return error
        case HearthError():
            return Problem(413 if isinstance(error, LimitExceeded) else 400, str(error))
        case Http404():
            return Problem(404, NOT_FOUND)
        case PermissionDenied():
            return Problem(403, str(error) or "You may not do this.")
        case RequestDataTooBig() | TooManyFieldsSent():
            return Problem(413, "The request's fields are too large or too many. Send files as files: -F file=@PATH.")
        case _ if is_disk_full(error):
            logger.error("disk full")
            return Problem(507, "The server's disk is full, so this was not stored. All that it held before is safe.")
        case OperationalError() | InterfaceError():
            logger.error("database unavailable", extra={"error": str(error)})
            return Problem(503, "The server cannot reach its database. Try again shortly.", retry_after=2)
    return None


def problem_response(request: HttpRequest, problem: Problem) -> HttpResponse:
    response: HttpResponse
    if request.path.startswith("/api/") or "text/html" not in request.headers.get("Accept", ""):
        response = JsonResponse({"detail": str(problem)}, status=problem.status)
    else:
        # Rendered without the request, as the database that a session needs may be what failed.
        context = {"title": TITLES.get(problem.status, "That did not work"), "detail": str(problem)}
        response = HttpResponse(render_to_string("problem.html", context), status=problem.status)
    if problem.retry_after:
        response["Retry-After"] = str(problem.retry_after)
    return response


def api_problem(error: Exception, context: dict[str, Any]) -> HttpResponse | None:
    if isinstance(error, ValidationError):
        error = Problem(400, _sentence(error.detail))
    if problem := as_problem(error):
        return problem_response(context["request"], problem)
    return exception_handler(error, context)


def _sentence(detail: object) -> str:
    if isinstance(detail, dict):
        unnamed = "non_field_errors"
        return " ".join(("" if name == unnamed else f"{name}: ") + _sentence(part) for name, part in detail.items())
    return " ".join(map(_sentence, detail)) if isinstance(detail, list) else str(detail)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    detail = "The request is malformed."
    if isinstance(exception, DisallowedHost):
        detail = "This server does not answer to that host name. Set HEARTH_PUBLIC_URL to the address that you use."
    return problem_response(request, Problem(400, detail))


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return problem_response(request, Problem(404, NOT_FOUND))


def server_error(request: HttpRequest) -> HttpResponse:
    return problem_response(request, Problem(500, "Hearth hit a fault of its own. The server's log has the details."))
