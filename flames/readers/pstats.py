"""What cProfile and profile save: a marshalled dict of functions, each with its times and its callers."""

import struct
from collections.abc import Iterator
from typing import Any

import msgspec
import numpy as np

from flames.builder import Builder
from flames.model import Profile
from flames.readers.call_graphs import OUTSIDE, CallGraph, add_call_graph
from hearth.errors import UnreadableInput
from hearth.inputs import Source
from hearth.jsons import Number

Function = tuple[str, int, str]  # file, line, name
Call = tuple[Number, Number, Number, Number]  # calls, calls that were not recursive, own time, total time
# Calls that were not recursive, calls, own time, total time and callers. `profile` only counts each caller's calls.
TimedEntry = tuple[Function, tuple[Number, Number, Number, Number, list[tuple[Function, Call]]]]
CountedEntry = tuple[Function, tuple[Number, Number, Number, Number, list[tuple[Function, Number]]]]
Calls = dict[tuple[int, int], tuple[float, float]]  # by caller and callee, the time and the count
REMEMBER = 0x80
DEEPEST = 6
BYTE, INT = struct.Struct("B"), struct.Struct("<i")
REFERENCE = ord("r")
NUMBERS = {ord("i"): INT, ord("g"): struct.Struct("<d")}


def read(source: Source) -> Profile:
    builder = Builder("pstats", estimated=True)
    entries = _entries(source.read_bytes(), builder)
    if not entries:
        raise UnreadableInput("The pstats file is cut off before its first function.")
    frames = [builder.frame(name, "" if file == "~" else file, line) for file, line, name in entries]
    own_costs = [(own, count) for _, count, own, _, _ in entries.values()]
    calls = _calls(entries)
    reentered = [
        function
        for function, (outermost, count, *_) in enumerate(entries.values())
        if calls.get((OUTSIDE, function), (0, 0))[1] == outermost < count
    ]
    calls = _with_entries_apart(calls, {function: len(frames) + place for place, function in enumerate(reentered)})
    frames += [frames[function] for function in reentered]
    own_costs += [(0, 0)] * len(reentered)
    builder.metric("tottime", "seconds")
    builder.metric("ncalls", "count")
    roots, call_costs = [builder.thread()] * len(frames), np.array(list(calls.values())).reshape(-1, 2)
    add_call_graph(builder, CallGraph(frames, roots, np.array(own_costs), list(calls), call_costs))
    return builder.finish()


def _calls(entries: dict[Function, Any]) -> Calls:
    """Calls that no listed caller made came from outside the profile."""
    numbers = {function: number for number, function in enumerate(entries)}
    calls: Calls = {}
    for callee, (_, count, _, total, callers) in enumerate(entries.values()):
        time_per_call = total / count if count else 0
        for caller, call in callers:
            if caller in numbers:
                made, time = (call[0], call[3]) if isinstance(call, tuple) else (call, call * time_per_call)
                calls[numbers[caller], callee] = time, made
                count -= made
                total -= 0 if numbers[caller] == callee else time
        if count > 0:
            calls[OUTSIDE, callee] = total if total >= 0 else count * time_per_call, count
    return calls


def _with_entries_apart(calls: Calls, copies: dict[int, int]) -> Calls:
    """`exec` runs the script and, further down, every import. Kept as one, it would pull all imports to the top.

    So its outermost call is a copy, which takes the callees that cost more than all its inner calls did.
    """
    inner = dict.fromkeys(copies, 0.0)
    for (caller, callee), (time, _) in calls.items():
        if callee in copies and caller != OUTSIDE:
            inner[callee] += time
    moved: Calls = {}
    for (caller, callee), costs in calls.items():
        if caller == OUTSIDE:
            moved[caller, copies.get(callee, callee)] = costs
        else:
            moved[copies[caller] if costs[0] > inner.get(caller, np.inf) else caller, callee] = costs
    return moved


def _entries(content: bytes, builder: Builder) -> dict[Function, Any]:
    items = []
    try:
        try:
            for item in _Unmarshaller(content).items(DEEPEST):
                if item[0] != ("__sampled__",):  # the mark of Python's sampling profiler
                    items.append(item)
        except (EOFError, struct.error):
            builder.warn("The file is cut off: only the functions before the cut were read.")
        # One union of both forms of a call would crash msgspec 0.23.
        try:
            return dict(msgspec.convert(items, list[TimedEntry]))
        except msgspec.ValidationError:
            return dict(msgspec.convert(items, list[CountedEntry]))
    except (ValueError, IndexError, msgspec.ValidationError) as error:
        raise UnreadableInput(f"The pstats file is damaged: {error}.") from error


class _Unmarshaller:
    """Reads only plain data, where `marshal` would also build code and can crash. A dict comes as a list of pairs."""

    def __init__(self, content: bytes) -> None:
        self.content = content
        self.place = 1
        self.remembered: list[Any] = [None] if content[0] & REMEMBER else []
        self.interned: list[str] = []  # Python 2's

    def items(self, depth: int) -> Iterator[tuple[Any, Any]]:
        while self.content[self.place : self.place + 1] != b"0":
            yield self._value(depth), self._value(depth)
        self.place += 1

    def _value(self, depth: int) -> Any:
        # References and numbers are nine values in ten, so they take no further call.
        content, place = self.content, self.place
        (code,) = BYTE.unpack_from(content, place)
        if code == REFERENCE:
            self.place += 5
            return self.remembered[INT.unpack_from(content, place + 1)[0]]
        if number := NUMBERS.get(code & ~REMEMBER):
            self.place += 1 + number.size
            (value,) = number.unpack_from(content, place + 1)
            if code & REMEMBER:
                self.remembered.append(value)
            return value
        self.place += 1
        if not code & REMEMBER:
            return self._body(chr(code), depth)
        slot = len(self.remembered)
        self.remembered.append(None)
        value = self._body(chr(code - REMEMBER), depth)
        # Sharing a dict among functions would let a small file stand for a huge one.
        self.remembered[slot] = None if isinstance(value, list) else value
        return value

    def _body(self, code: str, depth: int) -> Any:
        if code == "R":
            return self.interned[INT.unpack(self._take(4))[0]]
        if code in "zZaAuts":
            text = self._take(self._length(short=code in "zZ")).decode(errors="replace")
            if code == "t":
                self.interned.append(text)
            return text
        if code in "()" and depth:
            return tuple([self._value(depth - 1) for _ in range(self._length(short=code == ")"))])
        if code == "{" and depth:
            return list(self.items(depth - 1))
        if code == "l" and abs(size := INT.unpack(self._take(4))[0]) < 8:
            digits = struct.unpack(f"<{abs(size)}H", self._take(2 * abs(size)))
            return sum(digit << 15 * place for place, digit in enumerate(digits)) * (-1 if size < 0 else 1)
        if code == "c":
            raise UnreadableInput("The pstats file holds compiled code, as `-m profile` leaves. Use `-m cProfile`.")
        if code in "TFN":
            return None
        raise ValueError(f"byte {self.place:,} starts a value that no profile holds")

    def _length(self, *, short: bool) -> int:
        return int.from_bytes(self._take(1 if short else 4), "little")

    def _take(self, count: int) -> bytes:
        start = self.place
        self.place += count
        if self.place > len(self.content):
            raise EOFError
        return self.content[start : self.place]
