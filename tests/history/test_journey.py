"""From a pull request's failed check to the guilty line, with a real server, git checkout and browser."""

import json
import re
import textwrap
from subprocess import run

import pytest

from tests.history.profiles import PROGRAM, SLOW, folded, noisy
from tests.history.test_detect import Repository, git
from tests.servers import HEARTH, ROOT, Server, ended_run


def with_lines(stacks, seed):
    return re.sub(r"([a-z]+)", r"\1 (app.py:7)", folded(noisy(stacks, seed)))


@pytest.fixture(scope="module")
def failed_check(tmp_path_factory, need):
    """Runs the action's own script, as GitHub would on a pull request."""
    need("git")
    repo, runner = Repository(tmp_path_factory.mktemp("repo")), tmp_path_factory.mktemp("runner")
    with Server(tmp_path_factory.mktemp("server")) as server:
        token = server.token()
        with server.api(token) as api:
            for seed, commit in enumerate([repo.first, repo.fork, repo.tip] * 2):
                fields = {"commit": commit, "repository": "https://git.test/acme/app", "label": "os=linux x"}
                sent = api.post(
                    "projects/app/runs/", files={"file": ("cpu.txt", with_lines(PROGRAM, seed))}, data=fields
                )
            ended_run(api, sent.json()["id"])
        git(repo.folder, "switch", "-q", "merge")
        (repo.folder / "cpu.txt").write_text(with_lines(SLOW, 9))
        (runner / "event.json").write_text(json.dumps({"pull_request": {"number": 3, "head": {"sha": repo.head}}}))
        (runner / "hearth/bin").mkdir(parents=True)
        (runner / "hearth/bin/hearth").write_text(f'#!/bin/sh\nexec {" ".join(HEARTH)} "$@"\n')
        (runner / "hearth/bin/hearth").chmod(0o755)
        environment = server.env | {
            "HEARTH_URL": server.url,
            "HEARTH_TOKEN": token,
            "RUNNER_TEMP": str(runner),
            "GITHUB_ACTIONS": "true",
            "GITHUB_API_URL": "",
            "GITHUB_EVENT_NAME": "pull_request",
            "GITHUB_EVENT_PATH": str(runner / "event.json"),
            "GITHUB_HEAD_REF": "topic",
            "GITHUB_STEP_SUMMARY": str(runner / "summary.md"),
            "INPUT_PROJECT": "app",
            "INPUT_FILES": "*.txt",
            "INPUT_LABELS": "os=linux x\n",
            "INPUT_CHECK": "true",
        }
        script = textwrap.dedent((ROOT / "action.yml").read_text().rpartition("run: |\n")[2])
        done = run(["bash", "-e", "-c", script], env=environment, cwd=repo.folder, capture_output=True, text=True)
        assert done.returncode == 1, done.stderr
        yield server, repo, (runner / "summary.md").read_text()


def test_the_report_leads_to_the_guilty_line(failed_check, page):
    server, repo, summary = failed_check
    assert "`score` adds" in summary
    server.sign_in(page)
    page.goto(re.search(r"\[See the difference\]\((.+?)\)", summary)[1])
    page.wait_for_selector(f'a[href="https://git.test/acme/app/blob/{repo.head}/app.py#L7"]')
    assert page.get_by_role("button", name="By share", pressed=True).is_visible()


def test_shift_clicking_two_points_opens_their_difference(failed_check, page):
    server, *_ = failed_check
    server.sign_in(page)
    page.goto(f"{server.url}/p/app/")
    page.get_by_role("link", name="cpu", exact=True).click()
    page.wait_for_url("**/series/*/")
    base, head = (page.locator("[data-pick]").nth(place) for place in (0, 2))
    expected = f"/artifacts/{base.get_attribute('data-pick')}/diff/{head.get_attribute('data-pick')}/"
    for point in (head, base):
        point.click(modifiers=["Shift"])
    page.wait_for_url(server.url + expected)
    assert page.locator("h1").is_visible()
