"""The HTTP client of the commands that talk to a server."""

import time
from collections.abc import Callable
from typing import Any

import httpx

from hearth.errors import HearthError

ATTEMPTS = 7
LONGEST_PAUSE_SECONDS = 30
WORTH_RETRYING = (429, 502, 503, 504)


class Client:
    def __init__(self, url: str, token: str, on_retry: Callable[[str], None] = lambda _: None) -> None:
        if not url.startswith(("http://", "https://")):
            raise HearthError("Set HEARTH_URL to the server's address, such as https://hearth.example.com.")
        if not (token := token.strip()) or not (token.isascii() and token.isprintable()):
            raise HearthError("Set HEARTH_TOKEN to a token from the project's settings or `hearth token create`.")
        self.url, self.on_retry = url.rstrip("/"), on_retry
        self.http = httpx.Client(
            base_url=f"{self.url}/api/v1/",
            headers={"Authorization": f"Bearer {token}"},
            timeout=httpx.Timeout(300, connect=10),
        )

    def get(self, path: str) -> Any:
        """The JSON at a path under /api/v1/."""
        return self.request("GET", path)

    def request(self, method: str, path: str, **keywords: Any) -> Any:
        """Tries again after a lost connection or a busy server, so a POST must be safe to repeat."""
        for attempt in range(1, ATTEMPTS + 1):
            pause = 2 ** (attempt - 1) / 2
            try:
                response = self.http.request(method, path, **keywords)
                if response.status_code not in WORTH_RETRYING:
                    return self._content(response)
                problem = self._problem(response)
                if (asked := response.headers.get("Retry-After", "")).isdecimal():
                    pause = max(pause, int(asked))
            except httpx.TransportError as error:
                problem = f"Cannot reach {self.url}: {str(error) or type(error).__name__}."
            if attempt < ATTEMPTS:
                self.on_retry(problem)
                time.sleep(min(pause, LONGEST_PAUSE_SECONDS))
        raise HearthError(problem)

    def wait_for_run(self, run_id: str, seconds: float = 3600) -> dict[str, Any]:
        start = time.monotonic()
        while (run := self.get(f"runs/{run_id}/"))["status"] not in ("done", "failed"):
            if (waited := time.monotonic() - start) > seconds:
                raise HearthError(f"The run is still {run['status']} after {seconds:.0f} s. Is a worker running?")
            time.sleep(min(0.05 + waited / 10, 2))
        return dict(run)

    def _content(self, response: httpx.Response) -> Any:
        if response.is_success and "json" in response.headers.get("Content-Type", ""):
            return response.json()
        raise HearthError(self._problem(response))

    def _problem(self, response: httpx.Response) -> str:
        if response.is_redirect:
            return f"{self.url} redirects to {response.headers.get('Location')}. Set HEARTH_URL to the final address."
        try:
            return f"{response.json()['detail']} ({response.status_code} for {response.url.path})"
        except (ValueError, KeyError, TypeError):
            return f"{self.url} answered {response.status_code} {response.reason_phrase}, and not as Hearth does."
