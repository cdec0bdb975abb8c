"""Puts a Markdown report where reviewers look: GitHub's step summary, and one comment that is edited in place."""

import hashlib
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx

from hearth.ci.systems import claims_from

COMMENT_BYTES = 65_000  # GitHub refuses more than 65,536 characters
SUMMARY_BYTES = 1_000_000  # and drops a step's summary past 1 MiB
CUT_NOTE = "\n\nThe report is cut here. Its link leads to the rest.\n"
ATTEMPTS = 3
LONGEST_WAIT_SECONDS = 60


@dataclass(frozen=True)
class Thread:
    """The comments of one pull or merge request."""

    url: str
    comment_url: str  # a comment's id goes after it
    edit_method: str
    token: str


def publish(markdown: str, subject: str, environ: Mapping[str, str]) -> list[str]:
    """Reports on the same `subject` share a comment. Returns what went wrong, which must not change a verdict."""
    problems = []
    if summary := environ.get("GITHUB_STEP_SUMMARY"):
        try:
            with Path(summary).open("a", encoding="utf-8") as file:
                file.write(shortened(markdown, SUMMARY_BYTES) + "\n")
        except OSError as error:
            problems.append(f"The step summary was not written: {error.strerror}.")
    if thread := _thread(environ):
        try:
            _comment(thread, shortened(markdown, COMMENT_BYTES), subject)
        except httpx.HTTPStatusError as error:
            status = error.response.status_code
            hint = " The token must be allowed to write comments, and a fork's is not." if status in (401, 403) else ""
            problems.append(f"The comment was not posted: {error.request.url.host} answered {status}.{hint}")
        except (httpx.HTTPError, httpx.InvalidURL, ValueError) as error:
            # The error's own text can quote the token's header.
            problems.append(f"The comment was not posted ({type(error).__name__}).")
    return problems


def shortened(markdown: str, limit: int) -> str:
    """Cuts between lines, so that no table row or code span is left open."""
    encoded = markdown.encode()
    return markdown if len(encoded) <= limit else encoded[:limit].rpartition(b"\n")[0].decode() + CUT_NOTE


def _thread(environ: Mapping[str, str]) -> Thread | None:
    token = environ.get("HEARTH_COMMENT_TOKEN", "")
    github_token, gitlab_token = token or environ.get("GITHUB_TOKEN"), token or environ.get("GITLAB_TOKEN")
    claims = claims_from(environ)
    if not claims or not claims.pull_request.isdecimal():
        return None
    if github_token and environ.get("GITHUB_API_URL"):
        issues = f"{environ['GITHUB_API_URL']}/repos/{environ.get('GITHUB_REPOSITORY')}/issues"
        return Thread(f"{issues}/{claims.pull_request}/comments", f"{issues}/comments/", "PATCH", github_token)
    if gitlab_token and environ.get("CI_API_V4_URL"):
        project = environ.get("CI_MERGE_REQUEST_PROJECT_ID") or environ.get("CI_PROJECT_ID")
        notes = f"{environ['CI_API_V4_URL']}/projects/{project}/merge_requests/{claims.pull_request}/notes"
        return Thread(notes, f"{notes}/", "PUT", gitlab_token)
    return None


def _comment(thread: Thread, markdown: str, subject: str) -> None:
    marker = f"<!-- hearth-check {hashlib.sha256(subject.encode()).hexdigest()[:16]} -->"
    content = {"body": f"{marker}\n{markdown}"}
    with httpx.Client(headers={"Authorization": f"Bearer {thread.token}"}, timeout=20) as client:
        # A reply that quotes the report holds the marker too, but does not start with it.
        ours = (comment for comment in _comments(client, thread) if (comment.get("body") or "").startswith(marker))
        if earlier := next(ours, None):
            _request(client, thread.edit_method, f"{thread.comment_url}{earlier['id']}", json=content)
        else:
            _request(client, "POST", thread.url, json=content)


def _comments(client: httpx.Client, thread: Thread) -> Iterator[dict[str, Any]]:
    page, has_more = 1, True
    while has_more:
        response = _request(client, "GET", thread.url, params={"per_page": 100, "page": page})
        yield from response.json()
        page, has_more = page + 1, "next" in response.links


def _request(client: httpx.Client, method: str, url: str, **arguments: Any) -> httpx.Response:
    response = client.request(method, url, **arguments)
    for _ in range(ATTEMPTS - 1):
        wait = response.headers.get("Retry-After", "")
        if response.status_code not in (403, 429) or not wait.isdecimal() or int(wait) > LONGEST_WAIT_SECONDS:
            break
        time.sleep(int(wait))
        response = client.request(method, url, **arguments)
    return response.raise_for_status()
