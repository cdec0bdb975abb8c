"""What cProfile and profile save: a marshalled dict of functions, each with its times and its callers.

    {(file, line, name): (outermost calls, calls, own time, total time, {(file, line, name): call})}

cProfile's `call` is (calls, outermost calls, own time, total time), and profile's only the count.
"""

from typing import NamedTuple

import numpy as np

from flames.builder import Builder
from flames.model import Profile, Values
from flames.readers.call_graphs import OUTSIDE, CallGraph, Rows, add_call_graph
from flames.readers.marshalled import Marshalled, Tokens
from flames.readers.stack_tables import runs
from hearth.errors import UnreadableInput
from hearth.inputs import Source

Function = tuple[str, float, str]  # file, line, name
KEY_SIZE, CALL_SIZE, ENTRY_SIZE = 3, 4, 5


class Stats(NamedTuple):
    functions: list[Function]
    outermost: Values  # this and the next three are by function
    counts: Values
    own_times: Values
    total_times: Values
    callers: Rows  # this and the next two are by call
    callees: Rows
    call_costs: Values  # time and count


def read(source: Source) -> Profile:
    builder = Builder("pstats", estimated=True)
    try:
        stats = _stats(Marshalled(source.read_bytes()), builder)
    except (ValueError, IndexError) as error:
        raise UnreadableInput(f"The pstats file is damaged: {error}.") from error
    builder.metric("tottime", "seconds")
    builder.metric("ncalls", "count")
    add_call_graph(builder, _graph(builder, stats))
    return builder.finish()


def _stats(data: Marshalled, builder: Builder) -> Stats:
    """With each key and call taken as one part, an entry is: key, tuple, four numbers, "{", pairs, "0"."""
    sizes = data.tuple_sizes()
    is_item = np.zeros(len(sizes) + CALL_SIZE, np.bool_)
    for size in (KEY_SIZE, CALL_SIZE):
        is_item[_items(np.flatnonzero(sizes == size), size)] = True
    parts = np.flatnonzero(~is_item[: len(sizes)])
    opens, closes = np.flatnonzero(data.are(b"{")[parts])[1:], np.flatnonzero(data.are(b"0")[parts])
    if len(closes) <= len(opens):
        builder.warn("The file is cut off: only the functions before the cut were read.")
    opens, closes = opens[: len(closes)], closes[: len(opens)]
    if not len(opens):
        raise UnreadableInput("The pstats file is cut off before its first function.")
    pair_counts, odd = np.divmod(closes - opens - 1, 2)
    if odd.any() or (opens[1:] < closes[:-1]).any() or (sizes[parts[opens - ENTRY_SIZE]] != ENTRY_SIZE).any():
        raise ValueError("a function lacks its times or its callers")
    pairs = runs(opens + 1, 2 * pair_counts).reshape(-1, 2)
    keys = data.meant[parts[np.append(opens - ENTRY_SIZE - 1, pairs[:, 0])]]
    if (sizes[keys] != KEY_SIZE).any():
        raise ValueError("a function lacks its name")
    functions, rows = _functions(data, keys, len(opens))
    outermost, counts, own, total = data.numbers(parts[_items(opens - ENTRY_SIZE, CALL_SIZE)]).T
    is_listed = rows >= 0
    callees, calls = np.repeat(np.arange(len(opens)), pair_counts)[is_listed], data.meant[parts[pairs[is_listed, 1]]]
    if (sizes[calls] == CALL_SIZE).all():
        costs = data.numbers(_items(calls, CALL_SIZE)[:, [3, 0]])
    else:
        made = data.numbers(calls)
        costs = np.column_stack([made * total[callees] / np.maximum(counts[callees], 1), made])
    return Stats(functions, outermost, counts, own, total, rows[is_listed], callees, costs)


def _items(tuples: Tokens, size: int) -> Tokens:
    return tuples[:, None] + np.arange(1, size + 1)


def _functions(data: Marshalled, keys: Tokens, listed: int) -> tuple[list[Function], Rows]:
    """The functions of the first `listed` keys, and which of them each later key is, or -1."""
    distinct, rows = np.unique(keys, return_inverse=True)
    files, lines, names = _items(distinct, KEY_SIZE).T
    named = list(zip(data.texts(files), data.numbers(lines).tolist(), data.texts(names), strict=True))
    functions = [named[row] for row in rows[:listed].tolist()]
    numbers = {function: number for number, function in enumerate(functions)}
    return functions, np.array([numbers.get(function, -1) for function in named])[rows[listed:]]


def _graph(builder: Builder, stats: Stats) -> CallGraph:
    """Calls that no listed caller made came from outside the profile."""
    count, callers, callees = len(stats.functions), stats.callers, stats.callees
    times, made = stats.call_costs.T
    outside_counts = stats.counts - np.bincount(callees, made, count)
    outside_times = stats.total_times - np.bincount(callees, times * (callers != callees), count)
    prorated = outside_counts * stats.total_times / np.maximum(stats.counts, 1)
    outside_costs = np.column_stack([np.where(outside_times >= 0, outside_times, prorated), outside_counts])
    entered = np.flatnonzero(outside_counts > 0)
    # `exec` runs the script and, further down, every import. Kept as one, it would pull all imports to the top.
    # So its outermost call is a copy, which takes the callees that cost more than all its inner calls did.
    reentered = np.flatnonzero((outside_counts == stats.outermost) & (stats.outermost < stats.counts))
    outer = np.arange(count)
    outer[reentered] = count + np.arange(len(reentered))
    callers = np.where(times > np.bincount(callees, times, count)[callers], outer[callers], callers)
    frames = [builder.frame(name, "" if file == "~" else file, int(line)) for file, line, name in stats.functions]
    frames += [frames[function] for function in reentered]
    return CallGraph(
        frames,
        [builder.thread()] * len(frames),
        np.vstack([np.column_stack([stats.own_times, stats.counts]), np.zeros((len(reentered), 2))]),
        np.append(callers, np.full(len(entered), OUTSIDE)),
        np.append(callees, outer[entered]),
        np.vstack([stats.call_costs, outside_costs[entered]]),
    )
