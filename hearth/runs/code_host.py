"""Links to commits and lines on GitHub, GitLab, Bitbucket, Gitea and their like."""

from urllib.parse import quote, urlsplit

from hearth.accounts.models import Project

# By a word of the host's name: (a commit, a line). GitHub's form also works on GitLab, which redirects it.
PATTERNS = {
    "bitbucket": ("commits/{commit}", "src/{commit}/{path}#lines-{line}"),
    "gitlab": ("-/commit/{commit}", "-/blob/{commit}/{path}#L{line}"),
    **dict.fromkeys(("gitea", "forgejo", "codeberg"), ("commit/{commit}", "src/commit/{commit}/{path}#L{line}")),
    "": ("commit/{commit}", "blob/{commit}/{path}#L{line}"),
}


def commit_url(project: Project, commit: str) -> str:
    return _link(project, commit, 0)


def line_url_pattern(project: Project, commit: str) -> str:
    """It still holds {path} and {line}, for the viewer to fill."""
    return _link(project, commit, 1)


def _link(project: Project, commit: str, form: int) -> str:
    if not (project.repository_url and commit):
        return ""
    host = urlsplit(project.repository_url).hostname or ""
    pattern = next(forms[form] for word, forms in PATTERNS.items() if word in host)
    repository = project.repository_url.rstrip("/").removesuffix(".git")
    return f"{repository}/{pattern.replace('{commit}', quote(commit, safe=''))}"
