"""What each CI system says of its build. An empty variable counts as unset."""

import json
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Variables = defaultdict[str, str]
MERGE_QUEUE = "merge-queue"
QUEUE_BRANCHES = "gh-readonly-queue/"
# GitHub describes the default branch in these events, whatever the job goes on to check out.
INDIRECT_EVENTS = ("pull_request_target", "workflow_run", "issue_comment")


@dataclass(frozen=True)
class Claims:
    """Commits may be any revision that git resolves."""

    tested: str = ""  # what was checked out
    head: str = ""  # what the author pushed, if that can differ
    branch: str = ""
    tag: str = ""
    pull_request: str = ""
    base: str = ""
    base_branch: str = ""
    previous: str = ""  # the branch's tip before this push
    key: str = ""  # one attempt at one build
    repository: str = ""
    warning: str = ""


def claims_from(environ: Mapping[str, str]) -> Claims | None:
    """None outside CI."""
    variables = defaultdict(str, environ)
    return next((read(variables) for sign, read in SYSTEMS.items() if variables[sign]), None)


def _github(env: Variables) -> Claims:
    path, event_name = Path(env["GITHUB_EVENT_PATH"]), env["GITHUB_EVENT_NAME"]
    event = json.loads(path.read_bytes()) if path.is_file() else {}
    number = _field(event, "pull_request.number") or _field(event, "issue.number")
    if env["GITHUB_REF"].startswith("refs/pull/"):
        number = env["GITHUB_REF"].split("/")[2]
    is_tag, is_indirect = env["GITHUB_REF_TYPE"] == "tag", event_name in INDIRECT_EVENTS
    stand_in = event_name if is_indirect or event_name.startswith("pull_request") else ""
    return Claims(
        tested=env["GITHUB_SHA"],
        head=_field(event, "pull_request.head.sha") or _field(event, "workflow_run.head_sha"),
        branch=env["GITHUB_HEAD_REF"]
        or _field(event, "workflow_run.head_branch")
        or env["GITHUB_REF_NAME"]
        or env["GITHUB_REF"].removeprefix("refs/heads/"),
        tag=env["GITHUB_REF_NAME"] if is_tag else "",
        pull_request=MERGE_QUEUE if event_name == "merge_group" else number or stand_in,
        base=_field(event, "pull_request.base.sha") or _field(event, "merge_group.base_sha"),
        base_branch=env["GITHUB_BASE_REF"],
        previous="" if event.get("forced") or stand_in else _field(event, "before"),
        key=_key("github", env["GITHUB_RUN_ID"], env["GITHUB_RUN_ATTEMPT"]),
        repository=env["GITHUB_REPOSITORY"]
        and f"{env['GITHUB_SERVER_URL'] or 'https://github.com'}/{env['GITHUB_REPOSITORY']}",
        warning=f"A {event_name} job does not say what it measured, so this run joins no baseline. "
        "Pass --commit and --branch to file it rightly."
        if is_indirect
        else "",
    )


def _gitlab(env: Variables) -> Claims:
    return Claims(
        tested=env["CI_COMMIT_SHA"],
        head=env["CI_MERGE_REQUEST_SOURCE_BRANCH_SHA"],
        branch=env["CI_MERGE_REQUEST_SOURCE_BRANCH_NAME"] or env["CI_COMMIT_BRANCH"],
        tag=env["CI_COMMIT_TAG"],
        pull_request=env["CI_MERGE_REQUEST_IID"] or env["CI_EXTERNAL_PULL_REQUEST_IID"],
        base=env["CI_MERGE_REQUEST_TARGET_BRANCH_SHA"] or env["CI_MERGE_REQUEST_DIFF_BASE_SHA"],
        base_branch=env["CI_MERGE_REQUEST_TARGET_BRANCH_NAME"],
        previous=env["CI_COMMIT_BEFORE_SHA"],
        # A retry keeps its pipeline and gets a new job.
        key=_key("gitlab", env["CI_PIPELINE_ID"], env["CI_JOB_ID"]),
        repository=env["CI_PROJECT_URL"],
    )


def _jenkins(env: Variables) -> Claims:
    freestyle_branch = env["GIT_BRANCH"].removeprefix("refs/remotes/").removeprefix("origin/")
    return Claims(
        tested=env["GIT_COMMIT"],
        head=f"origin/{env['BRANCH_NAME']}" if env["CHANGE_ID"] else "",
        branch=env["CHANGE_BRANCH"] or env["BRANCH_NAME"] or freestyle_branch,
        tag=env["TAG_NAME"],
        pull_request=env["CHANGE_ID"] or env["ghprbPullId"],  # the latter from the pull-request builder plugin
        base_branch=env["CHANGE_TARGET"],
        key=_key("jenkins", env["BUILD_TAG"]),
        repository=env["GIT_URL"],
    )


def _buildkite(env: Variables) -> Claims:
    number = "" if env["BUILDKITE_PULL_REQUEST"] == "false" else env["BUILDKITE_PULL_REQUEST"]
    queued_on = env["BUILDKITE_MERGE_QUEUE_BASE_COMMIT"]
    return Claims(
        tested=env["BUILDKITE_COMMIT"],
        branch=env["BUILDKITE_BRANCH"],
        tag=env["BUILDKITE_TAG"],
        pull_request=MERGE_QUEUE if queued_on else number,
        base=queued_on,
        base_branch=env["BUILDKITE_PULL_REQUEST_BASE_BRANCH"],
        key=_key("buildkite", env["BUILDKITE_BUILD_ID"], env["BUILDKITE_RETRY_COUNT"]),
        repository=env["BUILDKITE_REPO"],
    )


def _circleci(env: Variables) -> Claims:
    return Claims(
        tested=env["CIRCLE_SHA1"],
        branch=env["CIRCLE_BRANCH"],
        tag=env["CIRCLE_TAG"],
        pull_request=env["CIRCLE_PR_NUMBER"] or env["CIRCLE_PULL_REQUEST"].rstrip("/").rpartition("/")[2],
        # A rerun is a new workflow.
        key=_key("circleci", env["CIRCLE_WORKFLOW_ID"] or env["CIRCLE_BUILD_NUM"]),
        repository=env["CIRCLE_REPOSITORY_URL"],
    )


SYSTEMS: dict[str, Callable[[Variables], Claims]] = {
    "GITHUB_ACTIONS": _github,
    "GITLAB_CI": _gitlab,
    "BUILDKITE": _buildkite,
    "CIRCLECI": _circleci,
    "JENKINS_URL": _jenkins,
}


def _key(system: str, build: str, attempt: str = "") -> str:
    return build and "-".join(filter(None, (system, build, attempt)))


def _field(event: Any, path: str) -> str:
    for name in path.split("."):
        event = event.get(name) or {}
    return str(event or "")
