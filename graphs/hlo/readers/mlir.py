"""MLIR's text as a tree of operations, and its types and locations. It knows nothing of what an operation means."""

import re
from dataclasses import dataclass, field
from functools import lru_cache

from graphs.hlo.attributes import ANY_STRING, STRING, unquote
from graphs.hlo.model import NO_FRAME, Frame
from graphs.hlo.readers.frames import FrameTable
from graphs.hlo.readers.signatures import MLIR_START
from hearth import limits
from hearth.errors import UnreadableInput

VALUE = r"%[\w.$\-]++"
OPERATION = re.compile(
    rf'(?:((?:{VALUE}(?::\d{{1,6}})?\s*+,?\s*+|(?!))++)=\s*+)?"?(module|return|call|[a-z]\w*+\.[\w.]++)(?![\w.])"?(?!\s*+=)'
)
ALIAS = re.compile(r"^[ \t]*+(#[\w.]++) = loc\((.*)\)[ \t]*+$", re.M)
CODE = re.compile(rf'(?:[^"/]++|{STRING}|/(?!/)|(?!))*+')
STRINGS = re.compile(ANY_STRING)
TYPE_PART = re.compile(r"tensor<((?:[\d?]++x|(?!))*+)(?:complex<(\w++)>|!quant\.\w++<(\w++)|(\w++))|(!\w++\.token)")
LOCATION_PART = re.compile(rf"({ANY_STRING})(?::(\d{{1,9}}))?|#[\w.]++")
ELEMENT_TYPES = {"i1": "pred", "index": "s64"}
DEEPEST_STACK = 64


@dataclass
class Operation:
    line: int
    results: str
    name: str
    parts: list[str]  # the text before each region, and after the last
    regions: list["Region"] = field(default_factory=list)


@dataclass
class Region:
    arguments: str = ""  # of its block, as in ^bb0(%a: tensor<f32>)
    operations: list[Operation] = field(default_factory=list)


def parse_operations(text: str) -> list[Operation]:
    """An operation starts a line, as MLIR prints it, and may go on over further lines."""
    start = re.search(MLIR_START, text)
    skipped = start.start() if start else 0
    open_regions = [Region()]
    lines: list[str] = []  # of the latest operation, since its last region
    unclosed = number = 0
    for number, raw in enumerate(text[skipped:].split("\n"), text.count("\n", 0, skipped) + 1):
        code = CODE.match(raw) if "//" in raw else None
        line = (code[0] if code else raw).strip()
        if not line or (line[0] in "#!" and len(open_regions) == 1 and not unclosed):
            continue
        operations, begun = open_regions[-1].operations, OPERATION.match(line)
        opens = bool(lines) and lines[-1].endswith("{") and (bool(begun) or line[0] in "^}")
        closes = line[0] == "}" and (opens or unclosed <= 0)
        if lines and (opens or closes or begun):
            operations[-1].parts.append(" ".join(lines).removesuffix("{" if opens else ""))
            lines, unclosed = [], 0
        if opens:
            open_regions.append(Region())
            operations[-1].regions.append(open_regions[-1])
            limits.HLO_NESTING.check(len(open_regions))
        if line[0] == "^":
            open_regions[-1].arguments += line
            continue
        if begun:
            open_regions[-1].operations.append(Operation(number, begun[1] or "", begun[2], []))
            line = line[begun.end() :]
        elif closes and len(open_regions) > 1:
            open_regions.pop()
            line = line[1:]
        elif closes or not lines:
            raise UnreadableInput(f"Expected an operation, but found {line[:80]!r}.", line=number)
        lines.append(line)
        bare = STRINGS.sub("", line) if '"' in line else line
        unclosed += bare.count("{") - bare.count("}")
    if len(open_regions) > 1 or unclosed > 0 or not lines:
        raise UnreadableInput("The text ends in the middle of the module. Is the file cut off?", line=number)
    open_regions[0].operations[-1].parts.append(" ".join(lines))
    return open_regions[0].operations


@lru_cache(maxsize=4096)
def shapes_in(types: str) -> tuple[str, ...]:
    """Each tensor or token, as HLO writes it: tensor<8x?xi32> is s32[8,?]."""
    shapes = []
    for sizes, complex_part, stored, element, token in TYPE_PART.findall(types):
        name = (element or stored).lower()
        name = ELEMENT_TYPES.get(name) or re.sub(r"^ui(?=\d)", "u", re.sub(r"^s?i(?=\d)", "s", name))
        name = "token" if token else {"f32": "c64", "f64": "c128"}.get(complex_part, name)
        shapes.append(f"{name}[{sizes[:-1].replace('x', ',')}]")
    return tuple(shapes)


class Locations:
    """JAX writes "op_name"(callsite("function"("file":line) at caller)), with an alias for any part."""

    def __init__(self, text: str) -> None:
        self.aliases = dict(ALIAS.findall(text))
        self.frames = FrameTable()
        self._known: dict[str, tuple[str, int]] = {}

    def resolve(self, location: str) -> tuple[str, int]:
        """The op_name and the innermost frame."""
        if location not in self._known:
            names: list[str] = []
            stack: list[tuple[str, int, str]] = []
            op_name = ""
            for text, line in self._strings(location):
                if not line:
                    names.append(text)
                    continue
                if not stack and names:
                    op_name = names.pop(-2 if len(names) > 1 else 0)
                stack.append((text, int(line), names[-1] if names else ""))
                names = []
            frame = NO_FRAME
            for file, number, function in reversed(stack):
                frame = self.frames.add(Frame(file, number, function, frame))
            self._known[location] = (op_name or (names[-1] if names and not stack else ""), frame)
        return self._known[location]

    def _strings(self, location: str) -> list[tuple[str, str]]:
        """In order, with aliases expanded, each with its line if it names a file. Aliases may loop, so it stops."""
        found = []
        pending = [LOCATION_PART.finditer(location)]
        for _ in range(12 * DEEPEST_STACK):
            part = next(pending[-1], None)
            if part is None:
                pending.pop()
                if not pending:
                    break
            elif part[1]:
                found.append((unquote(part[1]), part[2] or ""))
            else:
                pending.append(LOCATION_PART.finditer(self.aliases.get(part[0], "")))
        return found
