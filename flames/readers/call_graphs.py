"""Estimates stacks from a call graph, which knows each function's own cost and what each call site cost in all.

A function's cost is shared among its callers as their calls cost, and among a caller's stacks as the caller is.
So self values stay exact. Calls that close a cycle are left out, and recursion folds into its outermost call.
"""

from dataclasses import dataclass
from operator import itemgetter

import numpy as np
from numpy.typing import NDArray

from flames.builder import Builder
from flames.model import Values

OUTSIDE = -1  # the caller of a function that was entered from outside the profile
# Paths multiply, so a call gets a second stack only where that would hold this much of the total.
SMALLEST_SHARE = 5e-5
MOST_FURTHER_STACKS = 150_000


@dataclass
class CallGraph:
    """Costs have a column per metric. The first decides the tree's shape."""

    frames: list[int]  # by function
    roots: list[int]  # by function, its thread's node
    own_costs: Values
    calls: list[tuple[int, int]]  # caller and callee; distinct
    call_costs: Values


def add_call_graph(builder: Builder, graph: CallGraph) -> None:
    call_costs = np.maximum(graph.call_costs, 0)
    order, incoming = _acyclic(graph, call_costs[:, 0].tolist())
    # A last row of ones stands for the entry of a function that nothing calls.
    call_costs = np.vstack([call_costs, np.ones(call_costs.shape[1])])
    parent, function, call, part = _unfold(graph, order, incoming, call_costs[:, 0].tolist())
    nodes = builder.add_nodes(parent, np.array(graph.frames)[function], np.array(graph.roots)[function])
    for metric in range(graph.own_costs.shape[1]):
        weights = part * call_costs[call, metric]
        for fallback in (part * call_costs[call, 0], part):
            weights = np.where(np.bincount(function, weights)[function] > 0, weights, fallback)
        builder.add_many(nodes, _apportion(graph.own_costs[:, metric], function, weights), metric)


def _acyclic(graph: CallGraph, costs: list[float]) -> tuple[list[int], list[list[int]]]:
    """The functions, callers first, and the calls into each. Going down the costliest call first breaks cycles."""
    count = len(graph.frames)
    outgoing: list[list[int]] = [[] for _ in range(count + 1)]
    called = set()
    for call in sorted(range(len(costs)), key=costs.__getitem__):
        caller, callee = graph.calls[call]
        outgoing[caller].append(call)
        if caller != callee:
            called.add(callee)
    incoming: list[list[int]] = [[] for _ in range(count)]
    is_seen, is_done = [False] * (count + 1), [False] * (count + 1)
    finished = []
    for start in [OUTSIDE, *sorted(range(count), key=called.__contains__)]:
        path = [] if is_seen[start] else [start]
        is_seen[start] = True
        while path:
            if not outgoing[path[-1]]:
                is_done[path[-1]] = True
                finished.append(path.pop())
                continue
            call = outgoing[path[-1]].pop()
            callee = graph.calls[call][1]
            if is_done[callee] or not is_seen[callee]:
                incoming[callee].append(call)
            if not is_seen[callee]:
                is_seen[callee] = True
                path.append(callee)
    return [function for function in reversed(finished) if function != OUTSIDE], incoming


def _unfold(
    graph: CallGraph, order: list[int], incoming: list[list[int]], costs: list[float]
) -> tuple[NDArray[np.intp], NDArray[np.intp], NDArray[np.intp], Values]:
    """A row per stack: its parent row, function, call, and the part of that call which it holds."""
    total = float(np.abs(graph.own_costs[:, 0]).sum())
    spare = MOST_FURTHER_STACKS
    rows: list[tuple[int, int, int, float]] = []
    stacks: dict[int, list[tuple[float, int]]] = {OUTSIDE: [(1.0, -1)]}  # each function's shares and rows
    for function in order:
        calls = incoming[function] or [len(graph.calls)]
        entering = sum(costs[call] for call in calls)
        own = []
        for call in calls:
            above = stacks[graph.calls[call][0] if incoming[function] else OUTSIDE]
            # A recursive call can cost more than the whole run.
            cost = min(costs[call], total)
            kept = 1
            while kept < min(len(above), spare) and above[kept][0] * cost > total * SMALLEST_SHARE:
                kept += 1
            spare -= kept - 1
            held = sum(share for share, _ in above[:kept])
            weight = costs[call] / entering if entering else 1 / len(calls)
            for share, row in above[:kept]:
                own.append((share / held * weight, len(rows)))
                rows.append((row, function, call, share / held))
        stacks[function] = sorted(own, key=itemgetter(0), reverse=True)
    columns = np.array(rows).reshape(-1, 4)
    parent, functions, through = columns[:, :3].T.astype(np.intp)
    return parent, functions, through, columns[:, 3]


def _apportion(amounts: Values, function: NDArray[np.intp], weights: Values) -> Values:
    """Splits each function's amount among its rows, which are adjacent. Whole amounts give whole parts."""
    shares = weights / np.bincount(function, weights)[function]
    if (amounts % 1).any():
        return amounts[function] * shares
    is_first = np.diff(function, prepend=-1) != 0
    reached = np.cumsum(shares)
    reached -= np.maximum.accumulate(np.where(is_first, reached - shares, 0))
    reached = np.round(np.where(np.roll(is_first, -1), 1, np.clip(reached, 0, 1)) * amounts[function])
    return np.where(is_first, reached, np.diff(reached, prepend=0))
