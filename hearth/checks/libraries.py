"""A culprit in a library is seldom the code to change. This finds the line of the project that calls it."""

import re
from collections import defaultdict

import numpy as np

from hearth.checks.verdict import Finding
from hearth.summary import Summary

LIBRARY_FILE = re.compile(
    r"(?:site|dist)-packages[/\\]|node_modules[/\\]|/lib/python\d|^<frozen |^node:|/gems/"
    r"|/pkg/mod/|@v\d+\.\d+\.\d+|/vendor/|^/rustc/|/\.cargo/|/usr/(?:local/)?(?:include|lib)/"
)
# Go's own library lies wherever Go was installed, so it is known by its packages.
GO_PACKAGE = re.compile(
    r"(?:archive|bufio|bytes|cmp|compress|container|context|crypto|database|encoding|errors|fmt|hash|html|image|"
    r"internal|io|iter|log|maps|math|mime|net|os|path|reflect|regexp|runtime|slices|sort|strconv|strings|sync|"
    r"syscall|testing|text|time|unicode|unique)[./]"
)
JAVA_PACKAGES = ("java.", "javax.", "jdk.", "sun.")
MOST = 0.8


def is_library(name: str, file: str) -> bool:
    if file.endswith(".s") or (file.endswith(".go") and GO_PACKAGE.match(name)):
        return True
    return name.startswith(JAVA_PACKAGES) or bool(LIBRARY_FILE.search(file))


def own_caller(finding: Finding, head: Summary) -> Finding | None:
    """The one function of the project through which most of a library function's weight comes."""
    paths = head.paths
    if not paths or not is_library(finding.name, finding.file):
        return None
    keys = [(head.names[row], head.files[row]) for row in paths.row.tolist()]
    lines = np.zeros(len(keys), int) if paths.call_line is None else paths.call_line
    # For each node: the node that the project last called on the way to it, and that of the culprit above it.
    entry: dict[int, int] = {}
    culprit_entry: dict[int, int] = {}
    weights: dict[tuple[str, str], dict[int, float]] = defaultdict(lambda: defaultdict(float))
    for node, parent in enumerate(paths.parent.tolist()):
        entry[node] = entry[parent] if parent >= 0 and is_library(*keys[parent]) else node
        if parent in culprit_entry or keys[node] == (finding.name, finding.file):
            called = culprit_entry[node] = culprit_entry.get(parent, entry[node])
            caller = keys[paths.parent[called]] if paths.parent[called] >= 0 else ("", "")
            weights[caller][int(lines[called])] += paths.weight[node]
    totals = {caller: sum(by_line.values()) for caller, by_line in weights.items()}
    for (name, file), by_line in weights.items():
        if name and totals[name, file] >= MOST * sum(totals.values()) > 0:
            return Finding(name, file, max(by_line, key=by_line.__getitem__) or None)
    return None
