"""What cProfile and profile save: a marshalled dict of functions, each with its times and its callers."""

import struct
from collections.abc import Iterator
from typing import Annotated, Any

import msgspec
import numpy as np

from flames.builder import Builder
from flames.model import Profile
from flames.readers.call_graphs import OUTSIDE, CallGraph, add_call_graph
from hearth.errors import UnreadableInput
from hearth.inputs import Source

Number = Annotated[float, msgspec.Meta(ge=-1e30, le=1e30)]
Function = tuple[str, int, str]  # file, line, name
Call = tuple[Number, Number, Number, Number]  # calls, calls that were not recursive, own time, total time
Head = tuple[Number, Number, Number, Number, Any]  # calls that were not recursive, calls, own and total time, callers
REMEMBER = 0x80
DEEPEST = 6
INT, DOUBLE = struct.Struct("<i"), struct.Struct("<d")


def read(source: Source) -> Profile:
    builder = Builder("pstats", estimated=True)
    entries = dict(_entries(source.read_bytes(), builder))
    if not entries:
        raise UnreadableInput("The pstats file is cut off before its first function.")
    numbers = {function: number for number, function in enumerate(entries)}
    calls: dict[tuple[int, int], tuple[float, float]] = {}
    for callee, (_, count, _, total, callers) in enumerate(entries.values()):
        time_per_call = total / count if count else 0
        for caller, call in callers:
            if caller in numbers:
                made, time = (call[0], call[3]) if isinstance(call, tuple) else (call, call * time_per_call)
                calls[numbers[caller], callee] = time, made
                count -= made
                total -= 0 if numbers[caller] == callee else time
        if count > 0:
            calls[OUTSIDE, callee] = max(total, count * time_per_call if total < 0 else 0), count
    frames = [builder.frame(name, "" if file == "~" else file, line) for file, line, name in entries]
    own_costs = np.array([(own, count) for _, count, own, _, _ in entries.values()])
    # A call's count says nothing of the calls made beneath it, but it does share out the callee's own.
    call_costs = np.array(list(calls.values())).reshape(-1, 2)
    builder.metric("tottime", "seconds")
    builder.metric("ncalls", "count")
    add_call_graph(builder, CallGraph(frames, [builder.thread()] * len(frames), own_costs, list(calls), call_costs))
    return builder.finish()


def _entries(content: bytes, builder: Builder) -> Iterator[Any]:
    try:
        for key, value in _Unmarshaller(content).top_items():
            if key != ("__sampled__",):  # the mark of Python's sampling profiler
                function, (*numbers, callers) = msgspec.convert((key, value), tuple[Function, Head])
                # `profile` only counts each caller's calls. One union for both forms would crash msgspec 0.23.
                is_timed = bool(callers) and isinstance(callers, list) and isinstance(callers[0][1], tuple)
                shape = list[tuple[Function, Call]] if is_timed else list[tuple[Function, Number]]
                yield function, (*numbers, msgspec.convert(callers, shape))
    except (EOFError, struct.error):
        builder.warn("The file is cut off: only the functions before the cut were read.")
    except (ValueError, IndexError, msgspec.ValidationError) as error:
        raise UnreadableInput(f"The pstats file is damaged: {error}.") from error


class _Unmarshaller:
    """Reads only plain data, where `marshal` would also build code and can crash. A dict comes as a list of pairs."""

    def __init__(self, content: bytes) -> None:
        self.content = content
        self.place = 1
        self.remembered: list[Any] = [None] if content[0] & REMEMBER else []
        self.interned: list[str] = []  # Python 2's

    def top_items(self) -> Iterator[tuple[Any, Any]]:
        return self._items(DEEPEST)

    def _items(self, depth: int) -> Iterator[tuple[Any, Any]]:
        while self.content[self.place : self.place + 1] != b"0":
            yield self._value(depth), self._value(depth)
        self.place += 1

    def _value(self, depth: int) -> Any:
        code = self._take(1)[0]
        if not code & REMEMBER:
            return self._body(chr(code), depth)
        slot = len(self.remembered)
        self.remembered.append(None)
        value = self._body(chr(code - REMEMBER), depth)
        # Sharing a dict among functions would let a small file stand for a huge one.
        self.remembered[slot] = None if isinstance(value, list) else value
        return value

    def _body(self, code: str, depth: int) -> Any:
        if code in "irR":
            (number,) = INT.unpack(self._take(4))
            return number if code == "i" else (self.remembered if code == "r" else self.interned)[number]
        if code == "g":
            return DOUBLE.unpack(self._take(8))[0]
        if code in "zZaAuts":
            text = self._take(self._length(short=code in "zZ")).decode(errors="replace")
            if code == "t":
                self.interned.append(text)
            return text
        if code in "()" and depth:
            return tuple([self._value(depth - 1) for _ in range(self._length(short=code == ")"))])
        if code == "{" and depth:
            return list(self._items(depth - 1))
        if code == "l" and abs(size := INT.unpack(self._take(4))[0]) < 8:
            digits = struct.unpack(f"<{abs(size)}H", self._take(2 * abs(size)))
            return sum(digit << 15 * place for place, digit in enumerate(digits)) * (-1 if size < 0 else 1)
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
