import logging
import time
from collections.abc import Callable

from django.http import HttpRequest, HttpResponse
from django.utils.deprecation import MiddlewareMixin

from hearth.web.problems import Problem, as_problem, problem_response

logger = logging.getLogger("hearth.requests")
Handler = Callable[[HttpRequest], HttpResponse]


def log_requests(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        start = time.perf_counter()
        response = get_response(request)
        # The route, not the path: a path may hold the secret of a link.
        if (match := request.resolver_match) and match.url_name != "healthz":
            fields = {"method": request.method, "route": match.route, "status": response.status_code}
            logger.info("request", extra={**fields, "ms": round(1000 * (time.perf_counter() - start))})
        return response

    return middleware


def refuse_redirected_writes(get_response: Handler) -> Handler:
    """curl takes a redirect for success, so an upload to an address that is nearly right would be lost in silence."""

    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        if response.status_code == 301 and request.method not in ("GET", "HEAD"):
            return problem_response(request, Problem(400, f"Nothing was done. Send this to {response['Location']}"))
        return response

    return middleware


def refuse_null_characters(get_response: Handler) -> Handler:
    """PostgreSQL cannot even compare text that holds one."""

    def middleware(request: HttpRequest) -> HttpResponse:
        if "\0" in request.path or "%00" in request.META.get("QUERY_STRING", ""):
            return problem_response(request, Problem(400, "The address holds a null character."))
        return get_response(request)

    return middleware


class ExplainErrors(MiddlewareMixin):
    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        problem = as_problem(error)
        return problem_response(request, problem) if problem else None
