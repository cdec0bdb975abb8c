"""HLO text of every age: with or without %, signatures, operand shapes, ENTRY and ROOT."""

import re
from collections import defaultdict
from functools import cache
from itertools import accumulate
from sys import intern
from typing import NamedTuple

from graphs.hlo.attributes import ANY_STRING, STRING, unquote
from graphs.hlo.model import Computation, Instruction, Module
from graphs.hlo.readers.frames import FrameTable
from graphs.hlo.readers.signatures import COMPUTATION_START, MODULE_START, NAME, module_text
from hearth import limits
from hearth.errors import UnreadableInput
from hearth.inputs import Source
from hearth.reports import quoted

ARRAY = r"[a-z]\w*+\[[\d,\s?<=]*+\](?:\{[\d, ]*+(?::[^{}]*+(?:\{[^{}]*+\}[^{}]*+|(?!))*+)?\})?"
USUAL_DEPTH = 5
CALLEE_ROLES = frozenset(
    {"calls", "to_apply", "condition", "body", "select", "scatter", "true_computation", "false_computation"}
    | {"branch_computations", "called_computations"}
)
COMMENT_START = re.compile("/[/*]")
UP_TO_COMMENT = re.compile(rf'((?:[^"/]++|{STRING}|/(?![/*])|(?!))*+)(?:(/\*.*?\*/|//[^\n]*+)|(.*))', re.S)
HEADER = re.compile(MODULE_START)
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
    value = rf"(?:{piece}|(?!))++"
    before, after = (
        rf"((?:\s*+,\s*+{unless}{NAME}\s*+=\s*+{value}|(?!))*+)" for unless in (r"(?!metadata\s*+=\s*+\{)", "")
    )
    # The op_name stands apart, as nearly all else is shared by many instructions and is parsed once.
    plain_op_name = r'op_name="([^"\\]*+)"'
    metadata = rf"\s*+,\s*+metadata\s*+=\s*+\{{(?:{plain_op_name})?({curly_inside})\}}"
    end = r'(?!\s*+[,"({\[])'
    return Grammar(
        re.compile(rf"\s*+(ENTRY\s++)?%?({NAME})\s*+(?:\({round_inside}\)\s*+->\s*+{shape}\s*+)?\{{"),
        re.compile(
            rf"\s*+(ROOT\s++)?%?({NAME})\s*+=\s*+({shape})\s*+({NAME})\s*+\(({round_inside})\)"
            rf"{before}(?:{metadata}{after})?{end}"
        ),
        re.compile(after + end),
        re.compile(rf"\s*+,\s*+({NAME})\s*+=\s*+({value})"),
    )


class Trailer(NamedTuple):
    """All that follows an instruction's operands, less its metadata."""

    attributes: dict[str, str]
    callees: tuple[int, ...]
    callee_roles: tuple[str, ...]
    control: list[str]


class Metadata(NamedTuple):
    op_name: str
    op_type: str
    frame: int


def read(source: Source) -> Module:
    return _Parser(module_text(source)).module()


def warm_up() -> None:
    _grammar(USUAL_DEPTH)


class _Parser:
    def __init__(self, text: str) -> None:
        start = HEADER.search(text) or re.search(COMPUTATION_START, text)
        skipped = start.start() if start else 0
        # A title goes, but its line ends stay, so that errors name the right line.
        self.text = "\n" * text.count("\n", 0, skipped) + _without_comments(text[skipped:])
        self.position = 0
        self.grammar = _grammar(USUAL_DEPTH)
        self.instructions: list[Instruction] = []
        self.computations: list[Computation] = []
        self.computation_places: dict[str, int] = {}
        self.entry: int | None = None
        self.frames = FrameTable()
        self.trailers: dict[str, Trailer] = {}
        self.metadata: dict[str, Metadata] = {}
        self.attribute_sets: dict[tuple[tuple[str, str], ...], dict[str, str]] = {}

    def module(self) -> Module:
        name, settings = "", ""
        if header := HEADER.match(self.text, self._next_word()):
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
        if HEADER.match(self.text, rest):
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
        text, instructions, trailers, metadata = self.text, self.instructions, self.trailers, self.metadata
        computation, match = len(self.computations), self.grammar.instruction.match
        places: dict[str, int] = {}
        root = None
        operands: tuple[int, ...]
        while True:
            found = match(text, self.position)
            if not found:
                if places and (closing := CLOSING.match(text, self.position)):
                    self.position = closing.end()
                    return len(instructions) - 1 if root is None else root
                found = self._expect("instruction", "an instruction")
                self.position = found.start()
            is_root, name, shape, opcode, inside, before, named, source, after = found.groups("")
            attributes, callees, roles, control = trailers.get(before + after) or self._trailer(before + after)
            op_name, op_type, frame = metadata.get(source) or self._metadata(source)
            literal = ""
            if opcode == "parameter" or opcode == "constant":
                literal, operands = " ".join(inside.split()), ()
            else:
                try:
                    operands = tuple(map(places.__getitem__, inside.replace("%", "").split(", ")))
                except KeyError:  # they have shapes, or are not spaced as XLA prints them
                    operands = self._find(NAMES.findall(ARRAYS.sub("", inside)), places, name)
            if name in places:
                raise self._error(f"{quoted(name)} is defined twice in one computation.")
            if is_root:
                if root is not None:
                    raise self._error("This is a second ROOT in one computation.")
                root = len(instructions)
            instruction = Instruction(
                name, intern(opcode), intern(shape), computation, operands, attributes, literal,
                intern(named or op_name), op_type, frame, callees, roles,
            )  # fmt: skip
            if control:
                instruction.control = self._find(control, places, name)
            places[name] = len(instructions)
            instructions.append(instruction)
            self.position = found.end()

    def _find(self, names: list[str], places: dict[str, int], user: str) -> tuple[int, ...]:
        try:
            return tuple(map(places.__getitem__, names))
        except KeyError as missing:
            used = "itself" if missing.args[0] == user else f"{quoted(missing.args[0])}, which is not defined above"
            raise self._error(f"{quoted(user)} uses {used}.") from None

    def _trailer(self, text: str) -> Trailer:
        attributes = dict(self.grammar.attribute.findall(text))
        attributes.pop("metadata", None)
        control = NAMES.findall(attributes.pop("control-predecessors", ""))
        callees, roles = [], []
        for role in list(filter(CALLEE_ROLES.__contains__, attributes)):
            for name in NAMES.findall(attributes.pop(role)):
                if name not in self.computation_places:
                    raise self._error(f"The computation {quoted(name)} is not defined above.")
                callees.append(self.computation_places[name])
                roles.append(role)
        shared = self.attribute_sets.setdefault(tuple(attributes.items()), attributes)
        return self.trailers.setdefault(text, Trailer(shared, tuple(callees), tuple(roles), control))

    def _metadata(self, text: str) -> Metadata:
        fields = defaultdict(str, FIELD.findall(text))
        file, line = unquote(fields["source_file"]), _number(fields["source_line"])
        frame = self.frames.find(_number(fields["stack_frame_id"]), file, line)
        return self.metadata.setdefault(text, Metadata(unquote(fields["op_name"]), unquote(fields["op_type"]), frame))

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


def _without_comments(text: str) -> str:
    """Their line ends stay."""
    if not COMMENT_START.search(text):
        return text
    return "".join(code + "\n" * comment.count("\n") + rest for code, comment, rest in UP_TO_COMMENT.findall(text))


def _number(text: str) -> int:
    return int(text) if text.isdecimal() else 0


def _numbers(row: str) -> dict[str, int]:
    return {key: _number(value) for key, value in FIELD.findall(row)}
