"""Tells the formats apart by how they begin. Every upload passes through here, so it imports no reader."""

import re

from hearth.inputs import Source

NAME = r"[\w.\-]++"
MODULE_START = rf"(?m)HloModule(?<![\w\"`]HloModule)[ \t]++%?({NAME})(?=[ \t\r]*+(?:,|$|/[/*]|ENTRY|%?{NAME}\s*+[({{]))"
COMPUTATION_START = (
    rf"(?m)^[ \t]*+(?:ENTRY\s++)?%?{NAME}[ \t]*+(?:\([^\n]*)?\{{\s*+(?:ROOT\s++)?%?{NAME}\s*+=\s*+\(*+[a-z]\w*+\["
)
MLIR_START = (
    r'(?m)^[ \t]*+(?:module\b[^\n]*\{|func\.func\s[^\n@]*+@|"(?:builtin\.module|func\.func)"\()'
    r"|(?<=[\]:] )module @[\w.$\-]++ (?:attributes )?\{"  # after a logger's prefix
)
MLIR_DIALECT = r"\b(?:stablehlo|mhlo|chlo)\.\w"
LOCATIONS_FIRST = r"(?m)^[ \t]*+#loc\d*+ = loc\("
LENGTH = rb"[\x80-\xff]{0,4}[\x00-\x7f]"
# A module's name, perhaps its entry's, then a computation with a name and an instruction that has a name.
MODULE_PROTO = rb"\n%b[ -~]{1,2000}?(?:\x12%b[ -~]{1,2000}?)?\x1a%b\n%b[ -~]{1,2000}?\x12%b\n" % ((LENGTH,) * 5)
XLA_DOT = r"digraph G \{\s*+rankdir\s*+=\s*+TB;\s*+compound\s*+=\s*+true;"
XLA_SVG_NODE = r"<title>\d{6,}</title>"
DRAWN_SHAPE = r"[>(](?:pred|token|[sufc]\d++|bf16|f8\w++)\[[\d,]*+\]"


def module_text(source: Source) -> str:
    """A module that was copied from a web page has non-breaking spaces."""
    return source.read_text().replace("\N{NO-BREAK SPACE}", " ")


def is_module_proto(source: Source) -> bool:
    return source.head.startswith(b"\n") and bool(re.match(MODULE_PROTO, source.head))


def is_proto(source: Source) -> bool:
    """An HloProto starts with its module."""
    return source.head.startswith(b"\n") and bool(re.match(rb"(?:\n%b)?%b" % (LENGTH, MODULE_PROTO), source.head))


def is_xla_dot(source: Source) -> bool:
    return _has(source, "Computation", XLA_DOT)


def is_drawing(source: Source) -> bool:
    is_svg = _has(source, "<svg", "#node1:hover") or (
        _has(source, "<svg", XLA_SVG_NODE) and _has(source, "<svg", DRAWN_SHAPE)
    )
    return is_svg or is_xla_dot(source)


def is_text(source: Source) -> bool:
    return _has(source, "HloModule", MODULE_START)


def is_text_without_header(source: Source) -> bool:
    return _has(source, "parameter(", COMPUTATION_START)


def is_stablehlo(source: Source) -> bool:
    # The locations of thousands of arguments may come first.
    return _has(source, "#loc", LOCATIONS_FIRST) or (
        _has(source, "hlo.", MLIR_START) and _has(source, "hlo.", MLIR_DIALECT)
    )


def _has(source: Source, word: str, pattern: str) -> bool:
    """The word comes first, as compiling every pattern would take longer than reading a small module."""
    text = source.head_text
    return (
        word in text and "\0" not in text[:4096] and bool(re.search(pattern, text.replace("\N{NO-BREAK SPACE}", " ")))
    )
