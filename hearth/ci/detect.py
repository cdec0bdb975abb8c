"""Where a run belongs in history: from the CI system's variables first, then from git."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

import msgspec

from hearth.ci.git import Checkout, web_address
from hearth.ci.systems import MERGE_QUEUE, QUEUE_BRANCHES, Claims, claims_from
from hearth.errors import UnreadableInput


@dataclass(frozen=True)
class Build:
    """What is unknown is empty."""

    commit: str = ""  # what the author pushed, never a throw-away merge
    branch: str = ""
    pull_request: str = ""  # any value keeps a run out of baselines
    base: str = ""  # the newest commit of the target branch that the measured code holds
    ancestors: list[str] = field(default_factory=list)  # to compare with, nearest first
    key: str = ""
    time: str = ""  # the commit's, in ISO 8601
    repository_url: str = ""
    warning: str = ""


def detect(environ: Mapping[str, str], cwd: Path, commit: str = "") -> Build:
    """`commit` is the one that the user named, if any: ancestors and time are then that commit's."""
    if saved := environ.get("HEARTH_BUILD_FILE"):
        return _untrusted(Path(saved))
    git = Checkout(cwd)
    claims = claims_from(environ) or Claims(branch=git.branch())
    # On a pull request the checkout knows best: a job may take the head or a merge, whatever its variables say.
    tested = (claims.pull_request and git.resolve("HEAD")) or git.resolve(claims.tested or "HEAD")
    head = git.resolve(claims.head) or git.resolve(claims.tested) or tested
    previous = git.resolve(claims.previous)
    named = commit and (git.resolve(commit) or commit)
    if named and named != head:
        tested, head, previous = git.resolve(commit), named, ""

    pull_request = claims.pull_request or (MERGE_QUEUE if claims.branch.startswith(QUEUE_BRANCHES) else "")
    base = _base(git, claims, tested, head, environ.get("HEARTH_BASE_BRANCH", "")) if pull_request else ""
    ancestors = git.lineage(base) if base else [*git.lineage(git.resolve(head))[1:], previous]
    return Build(
        commit=head,
        branch=f"tags/{claims.tag}" if claims.tag else claims.branch,
        pull_request=pull_request,
        base=base,
        ancestors=[ancestor for ancestor in dict.fromkeys(ancestors) if ancestor not in ("", head)],
        # One build may measure several commits, as when it fills in history.
        key=claims.key and f"{claims.key}-{head[:12]}",
        time=git.time(git.resolve(head)) or git.time(tested),
        repository_url=web_address(claims.repository or git.remote()),
        warning="" if commit else claims.warning,
    )


def _untrusted(saved: Path) -> Build:
    """What `hearth build` wrote in a job with no secrets. A fork controls that file, so it never makes a baseline."""
    try:
        build = msgspec.json.decode(saved.read_bytes(), type=Build)
    except msgspec.DecodeError as error:
        raise UnreadableInput(f"{saved} is not what `hearth build` prints: {error}.") from error
    return replace(
        build, pull_request=build.pull_request or "fork", key=build.key and f"fork-{build.key}", repository_url=""
    )


def _base(git: Checkout, claims: Claims, tested: str, head: str, base_branch: str) -> str:
    parents = git.parents(tested)
    if len(parents) == 2 and head in parents:
        # A throw-away merge holds the target's tip. GitHub and GitLab make that its first parent, Jenkins its second.
        return parents[1 - parents.index(head)]
    fork_point = git.fork_point(head, base_branch or claims.base_branch)
    return fork_point or git.resolve(claims.base)
