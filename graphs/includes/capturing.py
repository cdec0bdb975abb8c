"""Runs the user's own compiler to see what it includes. Only the command line imports this; a server never does."""

import os
import re
import subprocess
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from graphs.includes.captures import VERSION, Capture, File
from graphs.includes.commands import Command
from graphs.includes.graph import GraphBuilder
from graphs.includes.paths import joined
from graphs.includes.scan.directives import IMPLICIT_HEADER, decode
from graphs.includes.scan.search import BESIDE, Found, Search

LAUNCHERS = frozenset({"ccache", "sccache", "distcc", "icecc", "buildcache"})
# These would write files, or change what -E prints.
DROPPED = re.compile(
    r"-(c|S|M|MM|MD|MMD|MP|MG|H|P|C|CC|Werror.*|save-temps.*|ftime-trace.*|Wp,-M.*|M[FTQJ].+|o.+)|--output=.*"
)
DROPPED_WITH_VALUE = frozenset({"-o", "--output", "-MF", "-MT", "-MQ", "-MJ", "--serialize-diagnostics"})
EVENT = re.compile(r'\n(?:# (\d+) "((?:[^"\\\n]|\\.)*)"((?: \d)*)|#(include|include_next|import) ([<"][^>"\n]+[>"]))')
SEARCH_LIST = re.compile(r'(?s)#include "\.\.\."[^\n]*\n(.*?)#include <\.\.\.>[^\n]*\n((?: [^\n]*\n)*)')


@dataclass
class Preprocessed:
    root: str
    compiler: str = ""
    includes: list[tuple[str, str, int, str]] = field(default_factory=list)  # includer, included, line, spelling
    error: str = ""


def preprocess(command: Command) -> Preprocessed:
    """`-E -dI` prints every include that is reached, even one that a guard then skips."""
    result = Preprocessed(_real_file(command.path) or command.path)
    words = _without_outputs(command.words(lambda path: decode(Path(path).read_bytes()) if _real_file(path) else None))
    try:
        done = subprocess.run(
            [*words, "-E", "-dI", "-v", "-w"],
            cwd=command.directory or None,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            env={**os.environ, "LC_ALL": "C"},
            check=False,
        )
    except OSError as error:
        result.error = f"{error.filename}: {error.strerror}"
        return result
    messages = os.fsdecode(done.stderr)
    lists = SEARCH_LIST.search(messages)
    if done.returncode or not lists:
        errors = (
            line.strip()
            for line in messages.splitlines()
            if "error" in line and not line.startswith((" ", "Conf", "COLLECT"))
        )
        result.error = next(errors, f"{words[0]} failed, or is neither gcc nor clang")
        return result
    version = re.search(r"(gcc|clang) version (\S+)", messages)
    result.compiler = " ".join(version.groups()) if version else words[0]
    quote, angle = ([joined(command.directory, line.strip()) for line in part.splitlines()] for part in lists.groups())
    _follow(os.fsdecode(done.stdout), command, Search(_real_file, quote, angle), result)
    return result


def assemble(units: Iterable[Preprocessed], top: Path, *, with_text: bool) -> Capture:
    builder, rows, failed, compilers = GraphBuilder("capture"), {}, [], set()

    def name(path: str) -> str:
        return Path(path).relative_to(top).as_posix() if Path(path).is_relative_to(top) else path

    for unit in units:
        if unit.error:
            failed.append(name(unit.root))
            continue
        compilers.add(unit.compiler)
        root = builder.file(unit.root)
        sites = {builder.site(builder.file(a), builder.file(b), line, text) for a, b, line, text in unit.includes}
        rows[root] = sorted(sites)
    files = []
    for path in builder.paths:
        is_external = name(path) == path
        text = decode(Path(path).read_bytes()) if with_text and not is_external else None
        files.append(
            File(os.fsencode(name(path)).decode(errors="replace"), Path(path).stat().st_size, is_external, text)
        )
    columns = zip(builder.sites, builder.spellings, strict=True)
    lines = [(a, b, line, os.fsencode(spelling).decode(errors="replace")) for (a, line, b), spelling in columns]
    return Capture(VERSION, sorted(compilers), failed, files, lines, list(rows.items()))


def project_top(commands: list[Command], database: Path) -> Path:
    """The git checkout that holds the sources, or else the folder that they share with the build."""
    sources = Path(os.path.commonpath([Path(command.path).resolve().parent for command in commands]))
    checkout = next((folder for folder in (sources, *sources.parents) if (folder / ".git").exists()), None)
    with_build = Path(os.path.commonpath([sources, database.resolve().parent]))
    return checkout or (with_build if with_build.parent != with_build else sources)


def _without_outputs(words: list[str]) -> list[str]:
    kept: list[str] = []
    pending = iter(words)
    for word in pending:
        if word in DROPPED_WITH_VALUE:
            next(pending, None)
        elif word == "-Xclang":
            value = next(pending, "")
            if value == "-include-pch":  # it would hide the headers in it, which the command names as well
                next(pending, None), next(pending, None)
            else:
                kept += [word, value]
        elif not (DROPPED.fullmatch(word) if kept else Path(word).name in LAUNCHERS):
            kept.append(word)
    return kept or ["(no command)"]


def _follow(output: str, command: Command, search: Search, result: Preprocessed) -> None:
    """Line markers say which file was entered. A skipped include leaves none, so it is looked up again."""
    root = Found(result.root, command.path.rpartition("/")[0], None)
    stack: list[Found | None] = [root]
    entered = {root.path}
    line, counted, output = 0, 0, "\n" + output
    pending: tuple[Found | None, int, str] | None = None

    def note(found: Found | None, at: int, spelling: str) -> None:
        if found and found.path in entered and not found.path.endswith(IMPLICIT_HEADER):
            result.includes.append(((stack[-1] or root).path, found.path, at if stack[-1] else 0, spelling))

    for event in EVENT.finditer(output):
        number, marked, flags, word, target = event.groups()
        line += output.count("\n", counted, event.start() + 1)
        counted = event.start() + 1
        if word:
            if pending:
                note(*pending)
            pending = search.find(target, stack[-1] or root, is_next=word == "include_next"), line, target
            continue
        line = int(number) - 1
        if flags.startswith(" 1"):
            expected, at, spelling = pending or (None, 0, "")
            spelled = os.path.join(command.directory, re.sub(r"\\(.)", r"\1", marked))  # noqa: PTH118
            path = _real_file(spelled)
            found = (
                Found(path, joined("", spelled).rpartition("/")[0], expected.place if expected else BESIDE)
                if path
                else None
            )
            entered.add(path or "")
            note(found, at, spelling)
            stack.append(found)
            pending = None
        elif flags.startswith(" 2") and len(stack) > 1:
            if pending:
                note(*pending)
            stack.pop()
            pending = None
    if pending:
        note(*pending)


@cache
def _real_file(path: str) -> str | None:
    real = Path(os.path.realpath(path))
    return real.as_posix() if real.is_file() else None
