"""Tells the include inputs apart by their content. It is cheap to import, as every input passes through it."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal

from hearth.errors import UnreadableInput
from hearth.inputs import Source

if TYPE_CHECKING:
    from hearth.archives import Archive

Format = Literal[
    "capture", "time-trace", "doxygen-map", "doxygen-svg", "doxygen-dot", "log", "depfile", "commands", "code"
]
SOURCES = (".c", ".cc", ".cpp", ".cxx", ".c++", ".C", ".cu", ".hip", ".m", ".mm", ".cppm", ".ixx", ".ino")
HEADERS = (".h", ".hh", ".hpp", ".hxx", ".h++", ".H", ".cuh", ".ipp", ".inl", ".tpp", ".tcc", ".txx")
FRAGMENTS = (".inc", ".def")
# The names that build output and drawings have. In a small archive with no code, every file is looked at.
OUTPUT_NAME = r"\.(?:d|deps?|log|txt|out|err|stderr|json|H|svg|dot|gv|map)(?:\.(?:gz|zst|xz|bz2))?$"
SMALL_ARCHIVE_FILES = 100
STRAY_NULS = 4  # text may have a few, and a binary file has more
LARGEST_SNIFFED_CODE = 4 * 1024**2
LARGEST_OUTPUT = 512 * 1024**2

STAMP = r"(?:\d{4}-\d\d-\d\dT[\d:.]+Z )?"
LOG_LINE = rf"{STAMP}(?:(\.+)[!x]? |Note: including file:( +))((?:[./\\]|[A-Za-z]:|\S+[/\\]).*|\S+\.\w+$)"
FILE_NAME = r"\.(?:h|hh|hpp|hxx|cuh|c|cc|cpp|cxx|inl|ipp|inc|def|cu|mm?|C)\b"
DIRECTIVE = (
    r"""(?m)^[ \t]*#[ \t]*(?:(?:include(?:_next)?|import)[ \t]*["<][^\n">]{1,999}[">]|pragma[ \t]+once\b"""
    r"|(?:ifn?def|include)[ \t]+\w+[ \t]*(?:/[/*].*)?$|define[ \t]+[A-Z_]\w+\b)"
)
# Text that the file must hold, which spares most inputs the patterns, and the patterns that must all be found.
SIGNS: dict[Format, tuple[str, tuple[str, ...]]] = {
    "capture": ("hearth_includes", (r'(?m)^\{\s*"', r'[{,]\s*"hearth_includes"\s*:')),
    "time-trace": ('"traceEvents"', (r'"name":\s*"(?:Source|Total Frontend|ExecuteCompiler)"',)),
    "log": (
        " ",
        (rf"(?m)^{STAMP}(?:\.[!x]? |Note: including file: )[^\n]{{0,999}}(?:{FILE_NAME}[ \t]*$|[/\\]include[/\\])",),
    ),
    # Code may quote any of those below, but a build log quotes code only behind a line number.
    "code": ("#", (DIRECTIVE,)),
    "doxygen-map": ("<area", (r"""<area\s[^<>]*\b(?:id=["'][Nn]ode\d+["']|href="[^"<>]{0,999}_8\w+\.x?html)""",)),
    "doxygen-svg": ("<title>Node", (r"<title>Node\d+</title>", rf"{FILE_NAME}|_8\w+\.x?html")),
    "doxygen-dot": ("digraph", (r"\bNode\d+\s*\[", rf"{FILE_NAME}|_8\w+\.x?html")),
    "commands": ('"directory"', (r"\A\s*\[\s*\{", r'"file"\s*:', r'"(?:command|arguments)"\s*:')),
    "depfile": (":", (rf"\.(?:o|obj|lo|gch|pch|d|s|i|ii) ?:[\s\\]++(?:\\ |[^\s$]){{1,999}}{FILE_NAME}(?:\s|$)",)),
}


def format_of(source: Source) -> Format | None:
    text = source.head_text
    if text.count("\0", 0, 4096) > STRAY_NULS:
        return None
    for format, (needle, patterns) in SIGNS.items():
        if needle in text and all(re.search(pattern, text) for pattern in patterns):
            return format
    return None


def is_named_as_code(source: Source) -> bool:
    """All that tells C from other text, in a file with no directive."""
    text = source.head_text
    return source.name.endswith(SOURCES + HEADERS) and bool(text.strip()) and "\0" not in text


def is_source(path: str) -> bool:
    return path.endswith(SOURCES)


def code_files(archive: "Archive") -> Iterator[str]:
    """Files that are C or C++ by their extension or, with none that tells, by their content."""
    is_empty = True
    for path in archive.sizes:
        is_unclear = "." not in path.rpartition("/")[2] or path.endswith(FRAGMENTS)
        if path.endswith(SOURCES + HEADERS) or (is_unclear and _holds_code(archive, path)):
            is_empty = False
            yield path
    if is_empty and len(archive.sizes) <= SMALL_ARCHIVE_FILES:
        yield from (path for path in archive.sizes if _holds_code(archive, path))


def formats_in(archive: "Archive", *, beside_code: bool) -> Iterator[tuple[Format, Source]]:
    """The archive's build output and drawings."""
    takes_all = not beside_code and len(archive.sizes) <= SMALL_ARCHIVE_FILES
    named = archive.sizes if takes_all else filter(re.compile(OUTPUT_NAME).search, archive.sizes)
    for path in named:
        # Only the start is wanted here, so the Source that holds it is not kept.
        if archive.sizes[path] <= LARGEST_OUTPUT and (format := _format_in(archive, path)) and format != "code":
            yield format, archive.source(path)


def _format_in(archive: "Archive", path: str) -> Format | None:
    try:
        return format_of(archive.source(path))
    except UnreadableInput:  # a project may hold damaged files of its own, such as test data
        return None


def _holds_code(archive: "Archive", path: str) -> bool:
    if archive.sizes[path] > LARGEST_SNIFFED_CODE or path.endswith((".md", ".rst", ".html")):
        return False
    content = archive.read(path)
    return b"#" in content and not content.startswith(b"#!") and _format_in(archive, path) == "code"
