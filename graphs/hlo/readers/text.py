"""HLO text of every age: with or without %, signatures, operand shapes, ENTRY and ROOT."""

import re
from functools import cache
from itertools import accumulate
from typing import NamedTuple

from graphs.hlo.attributes import ANY_STRING, STRING, unquote
from graphs.hlo.model import NO_FRAME, Computation, Instruction, Module
from graphs.hlo.readers.frames import FrameTable
from graphs.hlo.readers.signatures import COMPUTATION_START, MODULE_START, NAME
from hearth import limits
from hearth.errors import UnreadableInput
from hearth.reports import quoted

ARRAY = r"[a-z]\w*+\[[\d,\s?<=]*+\](?:\{[\d, ]*+(?::[^{}]*+(?:\{[^{}]*+\}[^{}]*+|(?!))*+)?\})?"
USUAL_DEPTH = 5
CALLEE_ROLES = frozenset(
    {"calls", "to_apply", "condition", "body", "select", "scatter", "true_computation", "false_computation"}
    | {"branch_computations", "called_computations"}
)
UP_TO_COMMENT = re.compile(rf'((?:[^"/]++|{STRING}|/(?![/*])|(?!))*+)(?:(/\*.*?\*/|//[^\n]*+)|(.*))', re.S)
NAMES = re.compile(NAME)
ARRAYS = re.compile(rf"(?<![\w.\-])(?:{ARRAY}|b(?=\())")
CLOSING = re.compile(r"\s*+\}")
SPACE = re.compile(r"\s*+")
TABLE = re.compile(
    rf"\s*+(FileNames|FunctionNames|FileLocations|StackFrames)((?:\s++\d++\s++(?:{STRING}|\{{[^{{}}]*+\}})|(?!))*+)"
)
TABLE_ROW = re.compile(rf"(\d{{1,18}})\s++({STRING}|\{{[^{{}}]*+\}})")
FIELD = re.compile(rf"\b(\w++)\s*+=\s*+({STRING}|-?\d{{1,18}})")


class Grammar(NamedTuple):
    computation: re.Pattern[str]
    instruction: re.Pattern[str]
    attributes: re.Pattern[str]
    attribute: re.Pattern[str]


@cache
def _grammar(depth: int) -> Grammar:
    """Patterns cannot count brackets, so they spell out each level. Deep ones compile slowly, and are rarely needed."""
    round_inside, curly_inside = r"[^()]*+", r'[^{}"]*+'
    for _ in range(depth):
        round_inside = rf"[^()]*+(?:\({round_inside}\)[^()]*+|(?!))*+"
        curly_inside = rf'[^{{}}"]*+(?:(?:{STRING}|\{{{curly_inside}\}})[^{{}}"]*+|(?!))*+'
    shape = rf"(?:{ARRAY}|b?\({round_inside}\))"
    # The last choice is the space in mesh['x'=4] {'x'}.
    piece = rf'[^\s,"(){{}}\[\]]++|\{{{curly_inside}\}}|{STRING}|\[[^\[\]]*+\]|\({round_inside}\)|(?<=[\])]) (?=\{{)'
    attributes = rf'((?:\s*+,\s*+{NAME}\s*+=\s*+(?:{piece}|(?!))++|(?!))*+)(?!\s*+[,"({{\[])'
    return Grammar(
        re.compile(rf"\s*+(ENTRY\s++)?%?({NAME})\s*+(?:\({round_inside}\)\s*+->\s*+{shape}\s*+)?\{{"),
        re.compile(
            rf"\s*+(ROOT\s++)?%?({NAME})\s*+=\s*+({shape})\s*+({NAME})\s*+\(({round_inside})\){attributes}",
        ),
        re.compile(attributes),
        re.compile(rf"\s*+,\s*+({NAME})\s*+=\s*+((?:{piece}|(?!))++)"),
    )


class Trailer(NamedTuple):
    """All that follows an instruction's operands. Many instructions have the same."""

    attributes: dict[str, str]
    op_name: str
    op_type: str
    frame: int
    callees: tuple[int, ...]
    callee_roles: tuple[str, ...]
    control: list[str]


def read_text(text: str) -> Module:
    return _Parser(text).module()


class _Parser:
    def __init__(self, text: str) -> None:
        start = MODULE_START.search(text) or COMPUTATION_START.search(text)
        skipped = start.start() if start else 0
        # Titles and comments go, but their line ends stay, so that errors name the right line.
        parts = (
            code + "\n" * comment.count("\n") + rest for code, comment, rest in UP_TO_COMMENT.findall(text, skipped)
        )
        self.text = "\n" * text.count("\n", 0, skipped) + "".join(parts)
        self.position = 0
        self.grammar = _grammar(USUAL_DEPTH)
        self.instructions: list[Instruction] = []
        self.computations: list[Computation] = []
        self.computation_places: dict[str, int] = {}
        self.entry: int | None = None
        self.frames = FrameTable()
        self.trailers: dict[str, Trailer] = {}
        self.attribute_sets: dict[tuple[tuple[str, str], ...], dict[str, str]] = {}

    def module(self) -> Module:
        name, settings = "", ""
        if header := MODULE_START.match(self.text, self._next_word()):
            self.position = header.end()
            name, settings = header[1], self._expect("attributes", "the module's attributes")[1]
        self._frame_tables()
        warnings = []
        while self._next_word() < len(self.text) or not self.computations:
            if self.entry is not None and self._rest_is_foreign():
                warnings.append(f"The module ends before line {self._line()}. What follows it was not read.")
                break
            self._computation()
        entry = len(self.computations) - 1 if self.entry is None else self.entry
        name = name or self.computations[entry].name
        module = Module(name, "hlo-text", self.instructions, self.computations, entry, self.frames.frames)
        module.warnings = warnings
        if self.entry is None and ("entry_computation_layout" in settings or module.callers.count([]) > 1):
            module.partial = True
            warnings.append("Partial: there is no ENTRY, so the text may be cut off. The last computation stands in.")
        return module

    def _rest_is_foreign(self) -> bool:
        rest = self._next_word()
        if MODULE_START.match(self.text, rest):
            return True
        return not (self.text[rest] in "%}" or "{" in self.text[rest : rest + 200].partition("\n")[0])

    def _frame_tables(self) -> None:
        tables: dict[str, dict[int, str]] = {}
        while table := TABLE.match(self.text, self.position):
            tables[table[1]] = {int(number): row for number, row in TABLE_ROW.findall(table[2])}
            self.position = table.end()
        files, functions = tables.get("FileNames", {}), tables.get("FunctionNames", {})
        for number, row in tables.get("StackFrames", {}).items():
            frame = _numbers(row)
            location = _numbers(tables.get("FileLocations", {}).get(frame.get("file_location_id", 0), ""))
            self.frames.define(
                number,
                unquote(files.get(location.get("file_name_id", 0), "")),
                location.get("line", 0),
                unquote(functions.get(location.get("function_name_id", 0), "")),
                frame.get("parent_frame_id", 0) - 1,  # XLA prints it one too high
            )

    def _computation(self) -> None:
        is_entry, name = self._expect("computation", "a computation").groups()
        if name in self.computation_places:
            raise self._error(f"The computation {quoted(name)} is defined twice.", self.position)
        if is_entry and self.entry is not None:
            raise self._error("This is a second ENTRY.", self.position)
        start = len(self.instructions)
        root = self._instructions()
        self._expect("attributes", "the computation's attributes")
        self.computation_places[name] = len(self.computations)
        self.entry = len(self.computations) if is_entry else self.entry
        self.computations.append(Computation(name, start, len(self.instructions), root))

    def _instructions(self) -> int:
        """Reads up to the closing brace, and gives the root."""
        text, instructions, trailers = self.text, self.instructions, self.trailers
        computation, match = len(self.computations), self.grammar.instruction.match
        places: dict[str, int] = {}
        root = None
        while True:
            found = match(text, self.position)
            if not found:
                if places and (closing := CLOSING.match(text, self.position)):
                    self.position = closing.end()
                    return len(instructions) - 1 if root is None else root
                found = self._expect("instruction", "an instruction")
            self.position = found.start()
            is_root, name, shape, opcode, inside, rest = found.groups()
            attributes, op_name, op_type, frame, callees, roles, after = trailers.get(rest) or self._trailer(rest)
            literal = ""
            if opcode == "parameter" or opcode == "constant":
                literal, inside = " ".join(inside.split()), ""
            elif "[" in inside:
                inside = ARRAYS.sub("", inside)
            try:
                operands = tuple([places[operand] for operand in NAMES.findall(inside)])
                control = tuple([places[other] for other in after]) if after else ()
            except KeyError as missing:
                used = "itself" if missing.args[0] == name else f"{quoted(missing.args[0])}, which is not defined above"
                raise self._error(f"{quoted(name)} uses {used}.") from None
            if name in places:
                raise self._error(f"{quoted(name)} is defined twice in one computation.")
            if is_root:
                if root is not None:
                    raise self._error("This is a second ROOT in one computation.")
                root = len(instructions)
            places[name] = len(instructions)
            instructions.append(
                Instruction(
                    name, opcode, shape, computation, operands, attributes, literal,
                    op_name, op_type, frame, callees, roles, control,
                )
            )  # fmt: skip
            self.position = found.end()

    def _trailer(self, text: str) -> Trailer:
        attributes = dict(self.grammar.attribute.findall(text))
        metadata = dict(FIELD.findall(attributes.pop("metadata", "")))
        control = NAMES.findall(attributes.pop("control-predecessors", ""))
        callees, roles = [], []
        for role in [key for key in attributes if key in CALLEE_ROLES]:
            for name in NAMES.findall(attributes.pop(role)):
                if name not in self.computation_places:
                    raise self._error(f"The computation {quoted(name)} is not defined above.")
                callees.append(self.computation_places[name])
                roles.append(role)
        frame = NO_FRAME
        if metadata:
            file, line = unquote(metadata.get("source_file", "")), _number(metadata.get("source_line", ""))
            frame = self.frames.find(_number(metadata.get("stack_frame_id", "")), file, line)
        shared = self.attribute_sets.setdefault(tuple(attributes.items()), attributes)
        op_name, op_type = unquote(metadata.get("op_name", "")), unquote(metadata.get("op_type", ""))
        trailer = self.trailers[text] = Trailer(shared, op_name, op_type, frame, tuple(callees), tuple(roles), control)
        return trailer

    def _expect(self, rule: str, what: str) -> re.Match[str]:
        found: re.Match[str] | None = getattr(self.grammar, rule).match(self.text, self.position)
        if not found:
            line, _, below = self.text[self._next_word() :].partition("\n")
            steps = (
                1 if sign in "({" else -1 for sign in re.findall(r"[(){}]", re.sub(ANY_STRING, "", line[:100_000]))
            )
            limits.HLO_NESTING.check(max(accumulate(steps), default=0))
            self.grammar = _grammar(min(limits.HLO_NESTING.value, limits.HLO_NESTING.default))
            found = getattr(self.grammar, rule).match(self.text, self.position)
            if not found and "\n}" not in below and not (line + below).rstrip().endswith("}"):
                raise self._error(f"The text ends in the middle of the module, at {what}. Is the file cut off?")
            if not found:
                raise self._error(f"Expected {what}, but found {line[:80]!r}.")
        self.position = found.end()
        return found

    def _next_word(self) -> int:
        space = SPACE.match(self.text, self.position)
        return space.end() if space else self.position

    def _line(self, position: int | None = None) -> int:
        return self.text.count("\n", 0, self._next_word() if position is None else position) + 1

    def _error(self, cause: str, position: int | None = None) -> UnreadableInput:
        return UnreadableInput(cause, line=self._line(position))


def _number(text: str) -> int:
    return int(text) if text.isdecimal() else 0


def _numbers(row: str) -> dict[str, int]:
    return {key: _number(value) for key, value in FIELD.findall(row)}
