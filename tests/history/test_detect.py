import json
import subprocess

import msgspec
import pytest

from hearth.ci.detect import Build, detect
from hearth.ci.git import web_address

ZEROS = "0" * 40


def git(folder, *arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.test", "-c", "commit.gpgsign=false"]
    done = subprocess.run(["git", *identity, *arguments], cwd=folder, capture_output=True, text=True, check=True)
    return done.stdout.strip()


class Repository:
    """main is first, fork, tip. The branch `topic` leaves it at fork with one commit, head."""

    def __init__(self, folder):
        self.folder = folder
        git(folder, "init", "-qb", "main")
        self.first, self.fork, self.tip = map(self.commit, ("first", "fork", "tip"))
        git(folder, "switch", "-qc", "topic", self.fork)
        self.head = self.commit("head")
        self.merge = self.merged("merge", self.tip, self.head)
        self.local_merge = self.merged("local-merge", self.head, self.tip)
        git(folder, "switch", "-q", "main")

    def commit(self, message):
        git(self.folder, "commit", "-q", "--allow-empty", "-m", message)
        return git(self.folder, "rev-parse", "HEAD")

    def merged(self, branch, into, other):
        git(self.folder, "switch", "-qc", branch, into)
        git(self.folder, "merge", "-q", "--no-ff", "-m", "merge", other)
        return git(self.folder, "rev-parse", "HEAD")


@pytest.fixture(scope="module")
def repo(tmp_path_factory, need):
    need("git")
    return Repository(tmp_path_factory.mktemp("origin"))


@pytest.fixture
def clone(repo, tmp_path):
    def check_out(branch, shallow=False):
        git(tmp_path, "clone", "-qb", branch, *["--depth=1"] * shallow, f"file://{repo.folder}", "clone")
        return tmp_path / "clone"

    return check_out


@pytest.fixture
def github(tmp_path):
    def environment(name, sha, event, **more):
        (tmp_path / "event.json").write_text(json.dumps(event))
        return {
            "GITHUB_ACTIONS": "true",
            "GITHUB_EVENT_NAME": name,
            "GITHUB_EVENT_PATH": str(tmp_path / "event.json"),
            "GITHUB_SHA": sha,
            "GITHUB_REF_NAME": "main",
            "GITHUB_HEAD_REF": "",
            "GITHUB_RUN_ID": "7",
            "GITHUB_RUN_ATTEMPT": "1",
            "GITHUB_REPOSITORY": "acme/app",
            **more,
        }

    return environment


@pytest.fixture
def pull_request(github, repo):
    event = {"pull_request": {"number": 12, "head": {"sha": repo.head}, "base": {"sha": repo.first}}}
    names = {"GITHUB_REF_NAME": "12/merge", "GITHUB_HEAD_REF": "topic", "GITHUB_BASE_REF": "main"}
    return github("pull_request", repo.merge, event, **names)


def test_a_plain_checkout(repo):
    build = detect({}, repo.folder)
    assert (build.commit, build.branch, build.ancestors) == (repo.tip, "main", [repo.fork, repo.first])
    assert (build.time, build.key, build.pull_request) == (git(repo.folder, "show", "-s", "--format=%cI"), "", "")


def test_no_checkout(tmp_path):
    assert detect({}, tmp_path) == Build()


def test_a_named_commit_brings_its_own_ancestors(repo):
    assert detect({}, repo.folder, repo.fork[:10]).ancestors == [repo.first]
    assert detect({}, repo.folder, "build-17") == Build("build-17", "main")


def test_a_shallow_clone_still_names_the_parent(repo, clone):
    assert detect({}, clone("main", shallow=True)).ancestors == [repo.fork]


def test_a_github_push_adds_the_previous_tip(repo, clone, github):
    build = detect(github("push", repo.tip, {"before": repo.first}), clone("main", shallow=True))
    assert (build.branch, build.pull_request, build.ancestors) == ("main", "", [repo.fork, repo.first])
    assert build.repository_url == "https://github.com/acme/app"


def test_a_github_merge_is_filed_under_the_head_and_compared_with_the_tip(repo, clone, pull_request):
    build = detect(pull_request, clone("merge", shallow=True))
    assert (build.commit, build.branch, build.pull_request) == (repo.head, "topic", "12")
    assert (build.base, build.ancestors) == (repo.tip, [repo.tip])


def test_a_job_that_checks_out_the_head_is_compared_with_the_fork_point(repo, clone, pull_request):
    assert detect(pull_request, clone("topic")).ancestors == [repo.fork, repo.first]


def test_a_forks_main_is_still_a_pull_request(repo, pull_request):
    assert detect(pull_request | {"GITHUB_HEAD_REF": "main"}, repo.folder).pull_request == "12"


@pytest.mark.parametrize("name", ["pull_request_target", "workflow_run", "issue_comment"])
def test_indirect_events_never_join_the_baseline(repo, github, name):
    build = detect(github(name, repo.tip, {}), repo.folder)
    assert build.pull_request
    assert "--commit" in build.warning


def test_merge_queues_count_as_pull_requests(repo, github):
    for environment in (
        github("merge_group", repo.tip, {"merge_group": {"base_sha": repo.fork}}),
        {"BUILDKITE": "true", "BUILDKITE_PULL_REQUEST": "false", "BUILDKITE_MERGE_QUEUE_BASE_COMMIT": repo.fork},
        {"GITLAB_CI": "true", "CI_MERGE_REQUEST_IID": "3", "CI_MERGE_REQUEST_TARGET_BRANCH_SHA": repo.fork},
        {"CIRCLECI": "true", "CIRCLE_BRANCH": "gh-readonly-queue/main/pr-3"},
    ):
        build = detect(environment, repo.folder)
        assert (bool(build.pull_request), build.ancestors[0]) == (True, repo.fork)


def test_a_resent_upload_keeps_its_key_and_a_new_attempt_does_not(repo, github):
    keys = [detect(github("push", repo.tip, {}, GITHUB_RUN_ATTEMPT=attempt), repo.folder).key for attempt in "112"]
    assert keys[0] == keys[1] != keys[2]


def test_gitlab_merged_results(repo, clone):
    environment = {
        "GITLAB_CI": "true",
        "CI_COMMIT_SHA": repo.merge,
        "CI_MERGE_REQUEST_ID": "90210",
        "CI_MERGE_REQUEST_IID": "4",
        "CI_MERGE_REQUEST_SOURCE_BRANCH_NAME": "topic",
        "CI_MERGE_REQUEST_SOURCE_BRANCH_SHA": repo.head,
        "CI_MERGE_REQUEST_TARGET_BRANCH_SHA": repo.tip,
    }
    build = detect(environment, clone("merge", shallow=True))
    assert (build.commit, build.branch, build.pull_request, build.base) == (repo.head, "topic", "4", repo.tip)


def test_gitlab_detached_pipelines_leave_variables_empty(repo, clone):
    environment = {
        "GITLAB_CI": "true",
        "CI_COMMIT_SHA": repo.head,
        "CI_COMMIT_BEFORE_SHA": ZEROS,
        "CI_MERGE_REQUEST_IID": "4",
        "CI_MERGE_REQUEST_SOURCE_BRANCH_SHA": "",
        "CI_MERGE_REQUEST_TARGET_BRANCH_SHA": "",
        "CI_MERGE_REQUEST_DIFF_BASE_SHA": repo.fork,
    }
    folder = clone("topic", shallow=True)
    assert (detect(environment, folder).commit, detect(environment, folder).base) == (repo.head, repo.fork)
    assert detect(environment | {"CI_MERGE_REQUEST_IID": ""}, folder).ancestors == [repo.fork]


def test_a_jenkins_merge_that_exists_nowhere(repo, clone):
    folder = clone("local-merge")
    git(folder, "update-ref", "refs/remotes/origin/PR-812", repo.head)
    names = {"BRANCH_NAME": "PR-812", "CHANGE_ID": "812", "CHANGE_BRANCH": "topic", "CHANGE_TARGET": "main"}
    build = detect({"JENKINS_URL": "x", "GIT_COMMIT": repo.local_merge, **names}, folder)
    assert (build.commit, build.branch, build.pull_request, build.base) == (repo.head, "topic", "812", repo.tip)


def test_a_jenkins_freestyle_job(repo):
    assert detect({"JENKINS_URL": "x", "GIT_BRANCH": "origin/release/2"}, repo.folder).branch == "release/2"


def test_buildkite_words_that_are_not_values(repo):
    environment = {"BUILDKITE": "true", "BUILDKITE_PULL_REQUEST": "false", "BUILDKITE_COMMIT": "HEAD"}
    build = detect(environment | {"BUILDKITE_BRANCH": "main", "BUILDKITE_TAG": "main"}, repo.folder)
    assert (build.commit, build.pull_request, build.branch) == (repo.tip, "", "tags/main")


def test_circleci_takes_its_base_from_the_user(repo, clone):
    environment = {"CIRCLECI": "true", "CIRCLE_SHA1": repo.head, "CIRCLE_PULL_REQUEST": "https://x.test/a/b/pull/31"}
    build = detect(environment | {"HEARTH_BASE_BRANCH": "main"}, clone("topic"))
    assert (build.pull_request, build.base) == ("31", repo.fork)


def test_a_saved_build_is_sent_later_and_never_as_baseline(repo, tmp_path):
    (tmp_path / "build.json").write_bytes(msgspec.json.encode(detect({}, repo.folder)))
    build = detect({"HEARTH_BUILD_FILE": str(tmp_path / "build.json")}, tmp_path)
    assert (build.commit, build.ancestors[0], build.pull_request) == (repo.tip, repo.fork, "fork")


@pytest.mark.parametrize(
    ("remote", "page"),
    [
        ("git@github.com:acme/app.git", "https://github.com/acme/app"),
        ("ssh://git@git.test:2222/acme/app.git", "https://git.test/acme/app"),
        ("https://ci:secret@git.test:8443/acme/app.git/", "https://git.test:8443/acme/app"),
        ("/srv/app.git", ""),
        ("file:///srv/app.git", ""),
    ],
)
def test_web_addresses_hold_no_credentials(remote, page):
    assert web_address(remote) == page


def test_a_detached_commit_that_the_trunk_lacks_goes_under_its_own_branch(repo, clone):
    folder = clone("main")
    git(folder, "branch", "-qrd", "origin/merge", "origin/local-merge")
    for commit, branch in ((repo.head, "topic"), (repo.fork, ""), (repo.tip, "")):
        git(folder, "switch", "-q", "--detach", commit)
        assert detect({}, folder).branch == branch
