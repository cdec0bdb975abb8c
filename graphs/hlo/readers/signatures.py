"""Tells the formats apart by how they begin. Every upload passes through here, so it imports no reader."""

import re

from hearth.inputs import Source

NAME = r"[\w.\-]++"
MODULE_START = re.compile(
    rf"(?<![\w\"`])HloModule[ \t]++%?({NAME})(?=[ \t\r]*+(?:,|$|/[/*]|ENTRY|%?{NAME}\s*+[({{]))", re.M
)
COMPUTATION_START = re.compile(
    rf"^[ \t]*+(?:ENTRY\s++)?%?{NAME}[ \t]*+(?:\([^\n]*)?\{{\s*+(?:ROOT\s++)?%?{NAME}\s*+=\s*+\(*+[a-z]\w*+\[", re.M
)
MLIR_START = re.compile(r'^[ \t]*+(?:module\b[^\n]*\{|func\.func\s[^\n@]*+@|"(?:builtin\.module|func\.func)"\()', re.M)
MLIR_DIALECT = re.compile(r"\b(?:stablehlo|mhlo|chlo)\.\w")
LENGTH = rb"[\x80-\xff]{0,4}[\x00-\x7f]"
# A module's name, perhaps its entry's, then a computation with a name and an instruction that has a name.
MODULE_PROTO = rb"\n%b[ -~]{1,2000}?(?:\x12%b[ -~]{1,2000}?)?\x1a%b\n%b[ -~]{1,2000}?\x12%b\n" % ((LENGTH,) * 5)
PROTOS = {"hlo-module-proto": re.compile(MODULE_PROTO), "hlo-proto": re.compile(rb"\n" + LENGTH + MODULE_PROTO)}
XLA_DOT = re.compile(r"^[ \t]*+digraph G \{\s*+rankdir\s*+=\s*+TB;\s*+compound\s*+=\s*+true;", re.M)
XLA_SVG_NODE = re.compile(r"<title>\d{6,}</title>")
DRAWN_SHAPE = re.compile(r"[>(](?:pred|token|[sufc]\d++|bf16|f8\w++)\[[\d,]*+\]")


def proto_format(content: bytes) -> str:
    return next((name for name, start in PROTOS.items() if start.match(content)), "")


def module_format(source: Source) -> str:
    """The format of a file that holds one module, or ""."""
    if name := proto_format(source.head):
        return name
    text = source.head_text
    if "\0" in text[:4096]:
        return ""
    if XLA_DOT.search(text) and "Computation " in text:
        return "xla-dot"
    if "<svg" in text:
        is_drawing = "#node1:hover" in text or (XLA_SVG_NODE.search(text) and DRAWN_SHAPE.search(text))
        if is_drawing:
            return "xla-svg"
    if "HloModule" in text and MODULE_START.search(text):
        return "hlo-text"
    if MLIR_START.search(text) and MLIR_DIALECT.search(text):
        return "stablehlo-text"
    if text.startswith("#loc") and " = loc(" in text[:100]:  # the locations of thousands of arguments come first
        return "stablehlo-text"
    return "hlo-text" if "parameter(" in text and COMPUTATION_START.search(text) else ""
