"""Questions to a checkout that may be shallow, or absent. What git cannot tell is empty."""

import re
import subprocess
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

ANCESTRY_DEPTH = 100
BRANCH_FOLDERS = ("refs/heads/", "refs/remotes/origin/")
TRUNKS = ("HEAD", "main", "master")  # origin/HEAD is the remote's default branch
FULL_HASH = re.compile(r"(?!0+$)[0-9a-f]{40}(?:[0-9a-f]{24})?")
SCP_ADDRESS = re.compile(r"(?:[^@/]+@)?([^:/]+):(?!//)/?(.+)")


@dataclass(frozen=True)
class Checkout:
    folder: Path

    def resolve(self, revision: str) -> str:
        """A full hash stands even where the checkout lacks its commit. All zeros means "none" to CI systems."""
        if FULL_HASH.fullmatch(revision):
            return revision
        if not revision.strip("0"):
            return ""
        return self._ask("rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")

    def top(self) -> str:
        return self._ask("rev-parse", "--show-toplevel")

    def branch(self) -> str:
        """A detached checkout is on no branch, unless the trunk lacks its commit and another branch has it."""
        if current := self._ask("branch", "--show-current"):
            return current
        refs = self._ask("for-each-ref", "--contains=HEAD", "--format=%(refname)", *BRANCH_FOLDERS).split()
        names = [ref.removeprefix(BRANCH_FOLDERS[0]).removeprefix(BRANCH_FOLDERS[1]) for ref in refs]
        if not names or not set(names).isdisjoint(TRUNKS):
            return ""
        return names[0] if any(self.resolve(f"origin/{trunk}") for trunk in TRUNKS) else ""

    def parents(self, commit: str) -> list[str]:
        """Read from the commit itself, which names its parents even at the edge of a shallow clone."""
        header = self._ask("cat-file", "commit", commit).partition("\n\n")[0]
        return re.findall(r"^parent (\w+)$", header, re.MULTILINE)

    def lineage(self, commit: str) -> list[str]:
        """The commit and its first parents, nearest first."""
        present = self._ask("rev-list", "--first-parent", f"--max-count={ANCESTRY_DEPTH}", commit, "--").split()
        return [*present, *self.parents(present[-1])[:1]] if present else [commit] if commit else []

    def fork_point(self, commit: str, branch: str) -> str:
        tip = branch and (self.resolve(f"origin/{branch}") or self.resolve(branch))
        return tip and self._ask("merge-base", commit, tip)

    def time(self, commit: str) -> str:
        return self._ask("show", "--no-patch", "--no-show-signature", "--format=%cI", commit, "--")

    def remote(self) -> str:
        return self._ask("config", "--get", "remote.origin.url")

    def _ask(self, *arguments: str) -> str:
        try:
            answer = subprocess.run(["git", *arguments], cwd=self.folder, capture_output=True, check=True)
        except (OSError, subprocess.CalledProcessError):
            return ""
        return answer.stdout.decode(errors="replace").strip()


def web_address(remote: str) -> str:
    """The page of a clone address, without the credentials that CI systems put into it."""
    scp = SCP_ADDRESS.fullmatch(remote)
    try:
        address = urlsplit(f"ssh://{scp[1]}/{scp[2]}" if scp else remote)
    except ValueError:
        return ""
    if not address.hostname:
        return ""
    is_web = address.scheme in ("http", "https")
    site = f"{address.scheme}://{address.netloc.rpartition('@')[2]}" if is_web else f"https://{address.hostname}"
    return site + address.path.rstrip("/").removesuffix(".git")
