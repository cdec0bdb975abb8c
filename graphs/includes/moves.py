"""Which files moved between two header sets: those that kept their text, their name, or most of their own lines."""

import posixpath
from collections import defaultdict

from graphs.includes.analysis import Analysis
from graphs.includes.graph import Origin
from graphs.includes.texts import TextReader

LEAST_LIKENESS = 0.6
LEAST_LIKENESS_OF_NAMESAKES = 0.3
MOST_PAIRS_COMPARED = 40_000
MOST_CANDIDATES = 100
FILES_SAMPLED_FOR_BOILERPLATE = 20
Lines = frozenset[str]


def find_moves(base: Analysis, head: Analysis, base_text: TextReader, head_text: TextReader) -> dict[str, str]:
    """The new path of each file that moved, by its old one."""
    gone, come = _only_in(base, head, base_text), _only_in(head, base, head_text)
    if not (gone and come):
        return {}
    # A licence or `#pragma once` is in files that stayed too, and makes no two files alike.
    stayed = [path for path in head.graph.paths_of(Origin.PROJECT) if path in base.numbers]
    sample = stayed[:: len(stayed) // FILES_SAMPLED_FOR_BOILERPLATE + 1]
    boilerplate = frozenset[str]().union(*(_lines(head_text(path)) for path in sample))
    alike: dict[str | Lines, list[str]] = defaultdict(list)
    for path, lines in come.items():
        alike[posixpath.basename(path)].append(path)
        alike[lines].append(path)
    compares_all = len(gone) * len(come) <= MOST_PAIRS_COMPARED
    scored = []
    for old, old_lines in gone.items():
        name = posixpath.basename(old)
        for new in come if compares_all else (*alike[name][:MOST_CANDIDATES], *alike[old_lines][:MOST_CANDIDATES]):
            is_namesake = name == posixpath.basename(new)
            if old_lines and come[new]:
                likeness = _likeness(old_lines, come[new], frozenset() if is_namesake else boilerplate)
            else:
                likeness = float(is_namesake and base.is_own[base.numbers[old]] == head.is_own[head.numbers[new]])
            if likeness >= (LEAST_LIKENESS_OF_NAMESAKES if is_namesake else LEAST_LIKENESS):
                shared_end = len(posixpath.commonprefix([old[::-1], new[::-1]]))
                scored.append((likeness + is_namesake, shared_end, old, new))
    moved: dict[str, str] = {}
    for _, _, old, new in sorted(scored, reverse=True):
        if old not in moved and new in come:
            moved[old] = new
            del come[new]
    return dict(sorted(moved.items()))


def _only_in(side: Analysis, other: Analysis, read: TextReader) -> dict[str, Lines]:
    files = zip(side.graph.paths, side.graph.origins.tolist(), strict=True)
    return {
        path: _lines(read(path)) for path, origin in files if origin <= Origin.LIBRARY and path not in other.numbers
    }


def _lines(text: str | None) -> Lines:
    return frozenset(map(str.strip, (text or "").splitlines())) - {""}


def _likeness(old: Lines, new: Lines, boilerplate: Lines) -> float:
    if old == new:
        return 1
    old, new = old - boilerplate, new - boilerplate
    return 2 * len(old & new) / max(len(old) + len(new), 1)
