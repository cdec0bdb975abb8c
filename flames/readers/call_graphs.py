"""Estimates stacks from a call graph, which knows each function's own cost and what each call site cost in all.

A function's cost is shared among its callers as their calls cost, and among a caller's stacks as the caller is.
So self values stay exact. Calls that close a cycle are left out, and recursion folds into its outermost call.
"""

from array import array
from dataclasses import dataclass
from operator import itemgetter

import numpy as np
from numpy.typing import NDArray

from flames.builder import Builder
from flames.model import Values

Rows = NDArray[np.intp]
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
    callers: Rows  # this and the next two are by call
    callees: Rows
    call_costs: Values


def add_call_graph(builder: Builder, graph: CallGraph) -> None:
    call_costs = np.maximum(graph.call_costs, 0)
    order, incoming = _acyclic(graph, call_costs[:, 0])
    # A last row of ones stands for the entry of a function that nothing calls.
    call_costs = np.vstack([call_costs, np.ones(call_costs.shape[1])])
    parent, function, call, part = _unfold(graph, order, incoming, call_costs[:, 0].tolist())
    nodes = builder.add_nodes(parent, np.array(graph.frames)[function], np.array(graph.roots)[function])
    for metric in range(graph.own_costs.shape[1]):
        weights = part * call_costs[call, metric]
        for fallback in (part * call_costs[call, 0], part):
            weights = np.where(np.bincount(function, weights)[function] > 0, weights, fallback)
        builder.add_many(nodes, _apportion(graph.own_costs[:, metric], function, weights), metric)


def _acyclic(graph: CallGraph, costs: Values) -> tuple[list[int], list[list[int]]]:
    """The functions, callers first, and the calls into each. Going down the costliest call first breaks cycles."""
    count, callees = len(graph.frames), graph.callees.tolist()
    outgoing: list[list[int]] = [[] for _ in range(count + 1)]
    by_cost = np.argsort(costs, kind="stable")[::-1]
    for call, caller in zip(by_cost.tolist(), graph.callers[by_cost].tolist(), strict=True):
        outgoing[caller].append(call)
    is_called = np.bincount(graph.callees[graph.callers != graph.callees], minlength=count) > 0
    incoming: list[list[int]] = [[] for _ in range(count)]
    is_seen, is_done = [False] * (count + 1), [False] * (count + 1)
    finished = []
    for start in [OUTSIDE, *np.argsort(is_called, kind="stable").tolist()]:
        path = [] if is_seen[start] else [(start, iter(outgoing[start]))]
        is_seen[start] = True
        while path:
            function, calls = path[-1]
            for call in calls:
                callee = callees[call]
                if is_done[callee]:
                    incoming[callee].append(call)
                elif not is_seen[callee]:
                    incoming[callee].append(call)
                    is_seen[callee] = True
                    path.append((callee, iter(outgoing[callee])))
                    break
            else:
                is_done[function] = True
                finished.append(function)
                path.pop()
    return [function for function in reversed(finished) if function != OUTSIDE], incoming


def _unfold(
    graph: CallGraph, order: list[int], incoming: list[list[int]], costs: list[float]
) -> tuple[Rows, Rows, Rows, Values]:
    """A row per stack: its parent row, function, call, and the part of that call which it holds."""
    total = float(np.abs(graph.own_costs[:, 0]).sum())
    least, spare = total * SMALLEST_SHARE, MOST_FURTHER_STACKS
    callers = [*graph.callers.tolist(), OUTSIDE]
    parents, functions, through, parts = array("q"), array("q"), array("q"), array("d")
    stacks = {OUTSIDE: [(1.0, -1)]}  # each function's shares and rows, the largest first
    for function in order:
        calls = incoming[function] or [len(callers) - 1]
        entering = sum(map(costs.__getitem__, calls))
        own = []
        for call in calls:
            above, cost = stacks[callers[call]], costs[call]
            weight = cost / entering if entering else 1 / len(calls)
            cost = cost if cost < total else total  # a recursive call can cost more than the whole run
            kept, held = 1, above[0][0]
            while kept < len(above) and above[kept][0] * cost > least and spare:
                held += above[kept][0]
                kept += 1
                spare -= 1
            for share, row in above[:kept]:
                own.append((share / held * weight, len(parents)))
                parents.append(row)
                functions.append(function)
                through.append(call)
                parts.append(share / held)
        stacks[function] = sorted(own, key=itemgetter(0), reverse=True)
    return np.asarray(parents), np.asarray(functions), np.asarray(through), np.asarray(parts)


def _apportion(amounts: Values, function: Rows, weights: Values) -> Values:
    """Splits each function's amount among its rows, which are adjacent. Whole amounts give whole parts."""
    shares = weights / np.bincount(function, weights)[function]
    if (amounts % 1).any():
        return amounts[function] * shares
    is_first = np.diff(function, prepend=-1) != 0
    reached = np.cumsum(shares)
    reached -= np.maximum.accumulate(np.where(is_first, reached - shares, 0))
    reached = np.round(np.where(np.roll(is_first, -1), 1, np.clip(reached, 0, 1)) * amounts[function])
    return np.where(is_first, reached, np.diff(reached, prepend=0))
