"""What a build leaves behind, as a list of units: -H logs, depfiles and clang's time traces."""

import posixpath
import re
from dataclasses import dataclass, field
from enum import IntEnum

from graphs.includes import sniffing
from graphs.includes.paths import joined
from graphs.includes.scan.directives import IMPLICIT_HEADER
from hearth.inputs import Source

LOG_LINE = re.compile(sniffing.LOG_LINE)
COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
GCC_TRAILER = "Multiple include guards may be useful for"
OBJECT_BUILT = re.compile(
    r"(?:Building \w+ object|Compiling \S+ object|^\s*(?:CXX|CC))\s+(\S+?)(?:\.o|\.obj|\.lo)?\s*$"
)
CLANG_PATH = re.compile(r"/\.\./lib(64)?/gcc/|/lib/clang/")
# Guarded, and included by nearly every system header: a log that repeats one shows skipped includes.
OFTEN_SKIPPED = ("/features.h", "/c++config.h", "/__config")
RULE = re.compile(r"^(?:[^\s#].*?):(?:\s|$)(.*)")
DEPENDENCY = re.compile(r"(?:\\[ #]|\S)+")
TOP = ""  # in place of an includer: the unit's own file


class Tool(IntEnum):
    """In order of trust."""

    GCC = 0
    CLANG = 1
    DEPFILE = 2
    TRACE = 3


@dataclass
class UnitLog:
    tool: Tool
    name: str  # of the file that it was read from
    source: str = ""  # the unit's file, where the log names it
    includes: list[tuple[str, str]] = field(default_factory=list)  # includer and included, in the compiler's order
    shows_skipped: bool = False
    seconds: dict[str, float] = field(default_factory=dict)


def read_logs(format: str, source: Source, warnings: list[str]) -> list[UnitLog]:
    if format == "time-trace":
        return [_read_trace(source, warnings)]
    return _read_depfile(source) if format == "depfile" else _read_header_log(source, warnings)


def _read_header_log(source: Source, warnings: list[str]) -> list[UnitLog]:
    logs: list[UnitLog] = []
    log, stack = UnitLog(Tool.GCC, source.name), [TOP]
    for line in source.lines():
        line = COLOUR.sub("", line).rstrip()
        if found := LOG_LINE.match(line):
            depth, path = len(found[1] or found[2]), joined("", found[3])
            if depth > len(stack):
                warnings.append(
                    f"{source.name} skips a level, so some includes are left out. Parallel compilers mix their lines: "
                    "build with ninja, `make -O` or `make -j1`."
                )
                continue
            if not log.includes:
                logs.append(log)
            if CLANG_PATH.search(found[3]):
                log.tool = Tool.CLANG
            log.includes.append((stack[depth - 1], path))
            stack[depth:] = [path]
        elif (named := _unit_named(line)) or GCC_TRAILER in line:
            log, stack = UnitLog(Tool.GCC, source.name, named, shows_skipped="-fshow-skipped-includes" in line), [TOP]
    for log in logs:
        log.includes = [pair for pair in log.includes if not pair[1].endswith(IMPLICIT_HEADER)]
        repeats = sum(path.endswith(OFTEN_SKIPPED) for _, path in log.includes)
        log.shows_skipped |= log.tool == Tool.CLANG and repeats > 2 * len(OFTEN_SKIPPED)
    return logs


def _unit_named(line: str) -> str:
    """The source file in a compiler's command, or in a build tool's line of progress."""
    if built := OBJECT_BUILT.search(line):
        return re.sub(r"CMakeFiles/[^/]+\.dir/", "", built[1]).replace("__/", "../")
    words = [word.strip("\"'") for word in line.split()]
    if len(words) == 1 or not {"-c", "-H", "/c", "-E", "-fsyntax-only"}.isdisjoint(words):
        return next((joined("", word) for word in reversed(words) if sniffing.is_source(word)), "")
    return ""


def _read_depfile(source: Source) -> list[UnitLog]:
    logs = []
    for line in re.sub(r"\\[ \t]*\n\s*", " ", source.read_text()).split("\n"):
        words = DEPENDENCY.findall(rule[1]) if (rule := RULE.match(line)) else []
        paths = [joined("", re.sub(r"\\([ #])|\$(\$)", r"\1\2", word)) for word in words]
        if paths and sniffing.is_source(paths[0]):
            headers = [(TOP, path) for path in paths[1:] if posixpath.basename(path) != IMPLICIT_HEADER]
            logs.append(UnitLog(Tool.DEPFILE, source.name, paths[0], headers))
    return logs


def _read_trace(source: Source, warnings: list[str]) -> UnitLog:
    from flames.readers.spans import nest
    from flames.readers.trace_events import read_trace

    trace = read_trace(source)
    warnings += trace.warnings
    log = UnitLog(Tool.TRACE, source.name)
    for track in trace.tracks:
        named = (str(span.args.detail) for span in track.spans if span.name in ("OptModule", "Frontend"))
        log.source = log.source or next((joined("", name) for name in named if sniffing.is_source(name)), "")
        nesting = nest([span for span in track.spans if span.name == "Source" and span.args.detail])
        paths = [joined("", str(piece.args.detail)) for piece in nesting.pieces]
        busy_until: dict[str, int] = {}
        for piece, path, parent in zip(nesting.pieces, paths, nesting.parents.tolist(), strict=True):
            log.includes.append((paths[parent] if parent >= 0 else TOP, path))
            # A header that is entered again from within itself must not count twice.
            if piece.start >= busy_until.get(path, piece.start):
                log.seconds[path] = log.seconds.get(path, 0) + (piece.end - piece.start) / 1e9
                busy_until[path] = piece.end
    return log
