import json

import pytest

from hearth.ci.publish import publish
from tests.history.listener import listening


class Forge:
    """Keeps comments, two to a page."""

    def __init__(self):
        self.comments = [{"id": number, "body": "Looks good"} for number in range(3)]
        self.refusals = []

    def __call__(self, request):
        if self.refusals:
            return self.refusals.pop()
        if request.method == "GET":
            page = int(request.path.rpartition("page=")[2])
            more = {"Link": '<next-page>; rel="next"'} if 2 * page < len(self.comments) else {}
            return 200, self.comments[2 * page - 2 : 2 * page], more
        body = json.loads(request.body)["body"]
        if len(body) > 65_536:
            return 422, {}, {}
        if request.method == "POST":
            self.comments.append({"id": len(self.comments), "body": body})
        else:
            self.comments[int(request.path.rpartition("/")[2])]["body"] = body
        return 200, {}, {}


def on_github(url):
    names = {"GITHUB_API_URL": url, "GITHUB_REPOSITORY": "acme/app", "GITHUB_REF": "refs/pull/12/merge"}
    return {"GITHUB_ACTIONS": "true", "GITHUB_TOKEN": "secret", **names}


def on_gitlab(url):
    names = {"CI_API_V4_URL": url, "CI_PROJECT_ID": "5", "CI_MERGE_REQUEST_IID": "12"}
    return {"GITLAB_CI": "true", "HEARTH_COMMENT_TOKEN": "secret", **names}


@pytest.mark.parametrize(
    ("environment", "edit"),
    [
        (on_github, ("PATCH", "/repos/acme/app/issues/comments/3")),
        (on_gitlab, ("PUT", "/projects/5/merge_requests/12/notes/3")),
    ],
)
def test_one_comment_is_edited_in_place(environment, edit):
    with listening(forge := Forge()) as server:
        assert publish("first", "app", environment(server.url)) == []
        assert publish("second", "app", environment(server.url)) == []
        assert (server.requests[-1].method, server.requests[-1].path) == edit
        assert server.requests[-1].headers["Authorization"] == "Bearer secret"
        publish("other", "another project", environment(server.url))
    assert [comment["body"].split("\n")[1] for comment in forge.comments[3:]] == ["second", "other"]


def test_a_long_report_is_cut_between_rows():
    with listening(forge := Forge()) as server:
        assert publish("| `é` |\n" * 20_000, "app", on_github(server.url)) == []
    assert forge.comments[-1]["body"].endswith("| `é` |\n\nThe report is cut here. Its link leads to the rest.\n")


def test_it_waits_when_told_to():
    with listening(forge := Forge()) as server:
        forge.refusals = [(429, {}, {"Retry-After": "0"})]
        assert publish("report", "app", on_github(server.url)) == []
    assert len(forge.comments) == 4


def test_a_refused_comment_is_a_warning_and_the_summary_is_still_written(tmp_path):
    with listening(lambda _: (403, {}, {})) as server:
        (problem,) = publish("report", "app", on_github(server.url) | {"GITHUB_STEP_SUMMARY": str(tmp_path / "s.md")})
    assert "403" in problem
    assert (tmp_path / "s.md").read_text() == "report\n"


@pytest.mark.parametrize("change", [{"GITHUB_TOKEN": ""}, {"GITHUB_REF": "refs/heads/main"}])
def test_no_token_or_no_pull_request_means_no_comment(change):
    with listening(Forge()) as server:
        assert publish("report", "app", on_github(server.url) | change) == []
    assert server.requests == []
