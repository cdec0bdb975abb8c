"""Tells the include inputs apart by their content. It is cheap to import, as every input passes through it."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal

from hearth.inputs import Source

if TYPE_CHECKING:
    from hearth.archives import Archive

Format = Literal[
    "capture", "time-trace", "doxygen-map", "doxygen-svg", "doxygen-dot", "log", "depfile", "commands", "code"
]
SOURCES = (".c", ".cc", ".cpp", ".cxx", ".c++", ".C", ".cu", ".hip", ".m", ".mm", ".cppm", ".ixx", ".ino")
HEADERS = (".h", ".hh", ".hpp", ".hxx", ".h++", ".H", ".cuh", ".ipp", ".inl", ".tpp", ".tcc", ".txx")
FRAGMENTS = (".inc", ".def")
OTHER_LANGUAGES = (".s", ".asm", ".rc", ".f", ".f90", ".F90", ".swift", ".rs")
# The names that build output has when it lies among sources. In an archive with no code, every file is looked at.
BUILD_OUTPUT = (".d", ".dep", ".deps", ".log", ".txt", ".out", ".err", ".stderr", ".json", ".gz", ".zst", ".xz", ".bz2")
LARGEST_SNIFFED = 4 * 1024**2
MOST_SNIFFED = 2000

DIRECTIVE = r"""(?m)^[ \t]*#[ \t]*(?:(?:include(?:_next)?|import)[ \t]*["<][^\n">]+[">]|pragma[ \t]+once\b|"""
DIRECTIVE += r"(?:ifn?def|include)[ \t]+\w+[ \t]*(?:/[/*].*)?\r?$|define[ \t]+[A-Z_]\w+\b)"
STAMP = r"(?:\d{4}-\d\d-\d\dT[\d:.]+Z )?"
LOG_LINE = rf"{STAMP}(?:(\.+)[!x]? |Note: including file:( +))(\S.*)"
FILE_NAME = r"\.(?:h|hh|hpp|hxx|cuh|c|cc|cpp|cxx|inl|ipp)\b"
PATTERNS: dict[Format, str] = {
    "capture": r'\A\s*\{\s*"hearth_includes"\s*:',
    "time-trace": r'(?s)\A(?=.*?"traceEvents")(?=.*?"name":\s*"(?:Source|Total Frontend|ExecuteCompiler)")',
    "doxygen-map": r"""(?i)<area\s[^<>]*\bid=["']node\d+["']|<area\s[^<>]*\bhref="[^"<>]*_8\w+\.x?html""",
    "doxygen-svg": rf"(?s)\A(?=.*?<svg\b)(?=.*?<title>Node\d+</title>)(?=.*?(?:{FILE_NAME}|_8\w+\.x?html))",
    "doxygen-dot": rf"(?s)\A(?=.*?\bdigraph\b)(?=.*?\bNode\d+ \[)(?=.*?{FILE_NAME})",
    "commands": r'(?s)\A\s*\[\s*\{(?=.*?"directory"\s*:)(?=.*?"file"\s*:)',
    "log": rf"(?m)^{STAMP}(?:\.[!x]? |Note: including file: )(?:\S*[/\\]\S.*|\S+\.\w+[ \t]*)$",
    "depfile": rf"(?m)^[^\s#:][^\n:]*\.(?:o|obj|lo|gch|pch|d|s|i|ii) ?:(?:\s|\\\n)+[^\s$]+(?:{FILE_NAME}|\.(?:C|cu|mm?|c\+\+)\b)",
    "code": DIRECTIVE,
}


def format_of(source: Source) -> Format | None:
    text = source.head_text
    if "\0" in text[:4096]:
        return None
    found = (name for name, pattern in PATTERNS.items() if re.search(pattern, text))
    first = next(found, None)
    # Code may quote any of the others, but a build log quotes code only behind a line number.
    if first not in ("capture", "time-trace", "log", None) and re.search(DIRECTIVE, text):
        return "code"
    return first or ("code" if source.name.endswith(SOURCES + HEADERS) and text.strip() else None)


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
    if is_empty:
        yield from (path for path in list(archive.sizes)[:MOST_SNIFFED] if _holds_code(archive, path))


def formats_in(archive: "Archive", *, beside_code: bool) -> Iterator[tuple[Format, Source]]:
    """The archive's build output and drawings."""
    for path in archive.sizes:
        if not beside_code or path.endswith(BUILD_OUTPUT) or path.endswith(".H"):
            source = archive.source(path)
            if (found := format_of(source)) and found not in ("code", "commands"):
                yield found, source


def _holds_code(archive: "Archive", path: str) -> bool:
    if archive.sizes[path] > LARGEST_SNIFFED or path.endswith((".md", ".rst", ".html")):
        return False
    content = archive.read(path)
    return b"#" in content and not content.startswith(b"#!") and format_of(Source.from_bytes(content)) == "code"
