"""Callgrind's format, from valgrind (callgrind and cachegrind), Xdebug, pyprof2calltree and ruby-prof."""

import re
from array import array
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from flames.builder import Builder
from flames.model import Profile, Values
from flames.readers.call_graphs import OUTSIDE, CallGraph, add_call_graph
from hearth.errors import UnreadableInput
from hearth.inputs import Source

# Which table of compressed names each key uses.
NAME_TABLES = {
    **dict.fromkeys(("fl", "fi", "fe", "cfi", "cfl", "jfi"), "file"),
    **dict.fromkeys(("fn", "cfn", "jfn"), "function"),
    **dict.fromkeys(("ob", "cob"), "object"),
}
POSITION_STARTS = frozenset("0123456789+-*")
UNITS = {"ns": "nanoseconds", "us": "microseconds", "µs": "microseconds", "ms": "milliseconds", "bytes": "bytes"}
MOST_EVENTS = 256
# Rounding in other writers must not make a function look as if it were also entered from outside.
UNEXPLAINED_SHARE = 0.01


class Function(NamedTuple):
    thread: str
    module: str
    file: str
    name: str


def read(source: Source) -> Profile:
    parser = _Parser()
    parser.parse(source)
    builder = Builder("callgrind", estimated=True)
    if not parser.events or not parser.lines:
        raise UnreadableInput("The callgrind file holds no costs. It may be cut off.")
    for event in parser.events:
        spelled = re.search(r"[( ](\w{1,8})\)$", parser.descriptions.get(event, event))
        builder.metric(event, UNITS.get(spelled[1] if spelled else event, "count"))
    graph = _graph(builder, parser)
    missing = parser.summary - graph.own_costs[:, 0].sum()
    if parser.awaits_totals or parser.ends_badly:
        share = f", and lacks {missing / parser.summary:.0%} of its cost" if 0 < missing < parser.summary else ""
        builder.warn(f"The file is cut off{share}: only the functions before the cut were read.")
    add_call_graph(builder, graph)
    return builder.finish()


class _Parser:
    """Costs go to accounts: (function, function) for a call, and (None, function) for the function's own."""

    def __init__(self) -> None:
        self.events: list[str] = []
        self.descriptions: dict[str, str] = {}
        self.positions = ["line"]
        self.summary = 0.0
        self.awaits_totals = self.ends_badly = False
        self.lines: dict[Function, int] = {}  # each function that has a block, with its first line
        self.accounts: dict[tuple[Function | None, Function], int] = {}
        self.cost_texts: dict[str, int] = {}  # few are distinct, so each is converted once
        self.costs: list[list[float]] = []
        self.entries = array("i")  # account and cost, in turn
        self._names: dict[str, dict[str, str]] = {table: {} for table in NAME_TABLES.values()}
        self._current: dict[str, str] = dict.fromkeys((*NAME_TABLES, "thread"), "")
        self._function: Function | None = None
        self._own = self._account = -1
        self._needs_line = False

    def parse(self, source: Source) -> None:
        lines = enumerate(source.lines(), 1)
        for number, line in lines:
            try:
                if line[:1] in POSITION_STARTS:
                    self._cost(line)
                elif line:
                    self._setting(line.strip())
            except ValueError as error:
                if any(rest.strip() for _, rest in lines):
                    raise UnreadableInput(f"This is not valid callgrind data: {error}.", line=number) from error
                self.ends_badly = True

    def _cost(self, line: str) -> None:
        count = len(self.positions)
        fields = line.split(None, count)
        if self._function is None:
            return
        if self._needs_line and len(fields) >= count:
            self._needs_line = False
            position = fields[self.positions.index("line")] if "line" in self.positions else ""
            self.lines[self._function] = int(position) if position.isdecimal() else 0
        if len(fields) > count:
            cost = self.cost_texts.get(fields[count])
            if cost is None:
                self.costs.append([_number(word) for word in fields[count].split()[: len(self.events)]])
                cost = self.cost_texts[fields[count]] = len(self.costs) - 1
            self.entries.append(self._account)
            self.entries.append(cost)
        self._account = self._own

    def _setting(self, line: str) -> None:
        key, _, value = line.partition("=")
        current = self._current
        if key in NAME_TABLES:
            current[key] = self._name(NAME_TABLES[key], value.strip())
            if key in ("fl", "fe"):
                current["fi"] = current[key]
            elif key == "cfl":
                current["cfi"] = current[key]
            elif key == "fn":
                self._function = Function(current["thread"], current["ob"], current["fl"], current["fn"])
                self._needs_line = self._function not in self.lines
                self.lines.setdefault(self._function, 0)
                self._own = self._account = self.accounts.setdefault((None, self._function), len(self.accounts))
                current["fi"] = current["fl"]
        elif key == "calls" and self._function:
            module, file = current["cob"] or current["ob"], current["cfi"] or current["fi"]
            callee = Function(current["thread"], module, file, current["cfn"])
            self._account = self.accounts.setdefault((self._function, callee), len(self.accounts))
            current["cob"] = current["cfi"] = ""
        elif key not in ("jump", "jcnd"):
            key, _, value = line.partition(":")
            self._header(key, value.split())

    def _name(self, table: str, value: str) -> str:
        if not (value.startswith("(") and value[1:2].isdigit()):
            return value
        number, _, name = value.partition(")")
        if name:
            self._names[table][number] = name.strip()
        elif number not in self._names[table]:
            raise ValueError(f"the {table} {value[:20]} has no name")
        return self._names[table][number]

    def _header(self, key: str, words: list[str]) -> None:
        if key == "events":
            if self.events not in ([], words):
                raise ValueError("its parts count different events")
            if len(set(words)) != len(words) or len(words) > MOST_EVENTS:
                raise ValueError(f"its events must be distinct, and at most {MOST_EVENTS}")
            self.events = words
        elif key == "event" and words:
            self.descriptions[words[0]] = " ".join(words)
        elif key == "positions" and words:
            self.positions = words
        elif key == "thread":
            self._current["thread"] = " ".join(words)
        elif key == "summary" and words:
            self.summary += _number(words[0])
        elif key == "creator":
            self.awaits_totals = "".join(words).startswith("callgrind-")
        elif key == "totals":
            self.awaits_totals = False


def _number(word: str) -> float:
    number = 0 if word == "." else int(word, 16) if word.startswith("0x") else float(word)
    if not abs(number) < 1e30:
        raise ValueError(f"the cost {word[:40]} is too large")
    return float(number)


def _graph(builder: Builder, parser: _Parser) -> CallGraph:
    numbers = {function: number for number, function in enumerate(parser.lines)}
    # Writers differ in when they repeat a callee's file and object, so its name may have to do.
    by_name = {(function.thread, function.name): number for function, number in numbers.items()}
    functions = list(numbers)
    calls: dict[tuple[int, int], int] = {}
    rows = []  # by account: its function's row, or else -1 less its call's
    for caller, callee in parser.accounts:
        number = numbers.get(callee, by_name.get((callee.thread, callee.name)))
        if number is None:
            number = numbers[callee] = len(functions)
            functions.append(callee)
        rows.append(number if caller is None else -1 - calls.setdefault((numbers[caller], number), len(calls)))
    sums = _sums(parser, np.array(rows) % (len(functions) + len(calls)), len(functions) + len(calls))
    own_costs, call_costs = sums[: len(functions)], sums[len(functions) :][::-1]
    callers, callees = np.array(list(calls), np.intp).reshape(-1, 2).T
    inclusive = own_costs.copy()
    np.add.at(inclusive, callers, call_costs)
    unexplained = inclusive.copy()
    np.subtract.at(unexplained, callees, call_costs)
    entered = np.flatnonzero(unexplained[:, 0] > inclusive[:, 0] * UNEXPLAINED_SHARE)
    frames = [
        builder.frame(function.name, _known(function.file), parser.lines.get(function, 0), _known(function.module))
        for function in functions
    ]
    roots = [builder.thread(id=function.thread) for function in functions]
    callers, callees = np.append(callers, np.full(len(entered), OUTSIDE)), np.append(callees, entered)
    return CallGraph(frames, roots, own_costs, callers, callees, np.vstack([call_costs, unexplained[entered]]))


def _sums(parser: _Parser, rows: NDArray[np.intp], count: int) -> Values:
    costs = np.zeros((len(parser.costs), len(parser.events)))
    for row, given in enumerate(parser.costs):
        costs[row, : len(given)] = given  # zeros at the end are left out
    accounts, texts = np.asarray(parser.entries).reshape(-1, 2).T
    return np.column_stack([np.bincount(rows[accounts], column[texts], count) for column in costs.T]).astype(float)


def _known(name: str) -> str:
    return "" if name == "???" else name
