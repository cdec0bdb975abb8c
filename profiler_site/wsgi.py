import os
import socket
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from typing import IO, cast
from wsgiref.types import StartResponse, WSGIEnvironment

from django.core.wsgi import get_wsgi_application
from django.http import HttpResponseBase

from hearth import limits

LINGER_SECONDS, LINGER_PAUSE_SECONDS = 30, 5

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "profiler_site.settings")
django_application = get_wsgi_application()


def application(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
    if client := environ.get("gunicorn.socket"):
        # gunicorn would wait for ever on a client that went silent, and so run out of threads.
        client.settimeout(limits.SILENCE_SECONDS.value)
    # Django reads a chunked body as empty (https://code.djangoproject.com/ticket/28668), so give it a length.
    is_chunked = "HTTP_TRANSFER_ENCODING" in environ and environ.get("wsgi.input_terminated")
    if is_chunked and environ.get("CONTENT_TYPE", "").startswith("multipart/"):
        environ["CONTENT_LENGTH"] = str(sys.maxsize)
    response = django_application(environ, start_response)
    if client and environ["REQUEST_METHOD"] == "POST" and getattr(response, "status_code", 200) >= 300:
        return _lingering(response, environ["wsgi.input"], client)
    return response


def _lingering(response: HttpResponseBase, body: IO[bytes], client: socket.socket) -> Iterator[bytes]:
    """Hanging up on a client that is still sending would show it a reset, or a proxy's 502, in place of the refusal."""
    with closing(response):
        yield from cast(Iterable[bytes], response)
    deadline = time.monotonic() + LINGER_SECONDS
    client.settimeout(LINGER_PAUSE_SECONDS)
    with suppress(OSError):
        while time.monotonic() < deadline and body.read(64 * 1024):
            pass
