"""A file's text as the few directives that decide what it includes."""

import json
import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple


def run_of(*choices: str) -> str:
    """A pattern for any number of these, that never backtracks."""
    # Before Python 3.11.5, a run keeps what a failed choice took, unless the last one fails at once (cpython#106052).
    return f"(?:{'|'.join(choices)}|(?!))*+"


BLOCK_COMMENT = r"/\*(?s:.*?)(?:\*/|\Z)"
COMMENT = rf"//[^\n]*+|{BLOCK_COMMENT}"
STRING = '"' + run_of(r'[^"\\\n]++', r"\\.?") + '"?'
# An apostrophe between digits separates them. One that is never closed runs to the end of its line.
CHARACTER = "'(?:(?<=[0-9a-fA-F]')(?=[0-9a-fA-F](?!'))|" + run_of(r"[^'\\\n]++", r"\\.?") + "'?)"
GAP = run_of(r"[ \t\f\v]++", BLOCK_COMMENT)
RAW_STRING_START = r'(?:(?<=\bR)|(?<=\b[uUL]R)|(?<=\bu8R))"[^\s()\\]{0,16}\('
CODE = run_of("[^#/\"']++", COMMENT, "/", f"(?!{RAW_STRING_START}){STRING}", CHARACTER)
REST_OF_LINE = run_of("[^\n/\"']++", COMMENT, "/", STRING, CHARACTER)
DIRECTIVE = rf'(\#){GAP}(\w*+){GAP}(<[^>\n]*+>|"[^"\n]*+"|[\w$]*+)({REST_OF_LINE})'
RAW_STRING = r'"(?P<mark>[^(]*)\((?s:.*?)(?:\)(?P=mark)"|\Z)'
# One match passes over all code before a directive, so that Python sees directives alone.
NEXT_DIRECTIVE = re.compile(rf"{CODE}(?:{DIRECTIVE}|{RAW_STRING}|\Z)")
BLANK_START = re.compile(rf"(?:(?:(?!/\*).)*?\*/)?{GAP}")
CONTINUATION = re.compile(r"\\[ \t]*\n")
QUOTED_NAME = re.compile(r'"(\w+)"')
INCLUDE_WORDS = frozenset({"include", "include_next", "import"})
IMPLICIT_HEADER = "stdc-predef.h"  # g++ reads it before every unit, so no line brings it in
CONDITIONS = frozenset({"if", "ifdef", "ifndef"})
ALTERNATIVES = {"elif": "if", "elifdef": "ifdef", "elifndef": "ifndef", "else": ""}


class Include(NamedTuple):
    word: str
    target: str  # with its quotes or angle brackets; anything else is a macro to expand
    line: int


# An action, its subject, its text, its line, and for a condition or a jump the step to go on from.
Step = tuple[str, str, str, int, int]


def decode(content: bytes) -> str:
    text = content.decode(json.detect_encoding(content), "replace")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def literal_includes(text: str) -> list[Include]:
    """Every include that names its file, whatever the conditions around it."""
    text, joins = _joined(text)
    last = max(text.rfind("include"), text.rfind("import"))
    if last < 0:
        return []
    includes = []
    for word, subject, _, line, end in _directives(text, joins):
        if word in INCLUDE_WORDS and is_header_name(subject):
            includes.append(Include(word, subject, line))
        if end > last:
            break
    return includes


def is_header_name(target: str) -> bool:
    return len(target) > 2 and target[0] + target[-1] in ('""', "<>")


def steps_of(text: str) -> list[Step]:
    """The directives as a program with jumps, so that a branch which is not taken costs one step."""
    steps: list[Step] = []
    open_groups: list[list[int]] = []  # per group: its undecided condition or -1, then its jumps to the end

    def aim_here(place: int) -> None:
        if place >= 0:
            steps[place] = (*steps[place][:4], len(steps))

    for word, subject, rest, line, _ in _directives(*_joined(text)):
        if word in ("define", "undef"):
            steps.append((word, subject, rest, line, 0))
        elif word in INCLUDE_WORDS and subject[1:-1] != IMPLICIT_HEADER:
            steps.append(("include", subject if is_header_name(subject) else subject + rest, word, line, 0))
        elif word in CONDITIONS:
            open_groups.append([len(steps)])
            steps.append((word, subject, rest, line, 0))
        elif word == "endif" and open_groups:
            for place in open_groups.pop():
                aim_here(place)
        elif word in ALTERNATIVES and open_groups:
            group = open_groups[-1]
            group.append(len(steps))
            steps.append(("jump", "", "", line, 0))
            aim_here(group[0])
            group[0] = -1 if word == "else" else len(steps)
            if word != "else":
                steps.append((ALTERNATIVES[word], subject, rest, line, 0))
        elif word == "pragma" and subject == "once":
            steps.append(("once", "", "", line, 0))
        elif word == "pragma" and subject in ("push_macro", "pop_macro") and (name := QUOTED_NAME.search(rest)):
            steps.append((subject, name[1], "", line, 0))
    for group in open_groups:
        for place in group:
            aim_here(place)
    return steps


def _joined(text: str) -> tuple[str, list[int]]:
    """The text with continued lines joined, and where each line break was taken out."""
    pieces = CONTINUATION.split(text) if "\\" in text else [text]
    return "".join(pieces), list(accumulate(map(len, pieces[:-1])))


def _directives(text: str, joins: list[int]) -> Iterator[tuple[str, str, str, int, int]]:
    line, counted = 1, 0
    for found in NEXT_DIRECTIVE.finditer(text):
        sign, word, subject, rest, _ = found.groups()
        if sign is None:
            continue
        start = found.start(1)
        if start and text[start - 1] != "\n":
            before = text[text.rfind("\n", 0, start) + 1 : start]
            if not (before.isspace() or BLANK_START.fullmatch(before)):
                continue
        line += text.count("\n", counted, start)
        counted = start
        yield word, subject, rest, line + bisect_right(joins, start) if joins else line, found.end()
