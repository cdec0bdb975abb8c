import os
import sys
from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIEnvironment

from django.core.wsgi import get_wsgi_application

from hearth import limits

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
    return django_application(environ, start_response)
