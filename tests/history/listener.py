"""An HTTP server on loopback that records requests and answers by a function."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace


@contextmanager
def listening(answer):
    """`answer(request)` gives a status, a JSON value and headers."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def respond(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            requests.append(SimpleNamespace(method=self.command, path=self.path, headers=self.headers, body=body))
            status, value, headers = answer(requests[-1])
            self.send_response(status)
            for header in headers.items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(json.dumps(value).encode())

        do_GET = do_POST = do_PUT = do_PATCH = respond

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield SimpleNamespace(
                port=server.server_port, url=f"http://127.0.0.1:{server.server_port}", requests=requests
            )
        finally:
            server.shutdown()
