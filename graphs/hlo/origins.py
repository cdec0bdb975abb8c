"""Gives each instruction a scope and a source. XLA leaves both off much that it makes itself, such as copies."""

from collections.abc import Iterable
from itertools import groupby, takewhile

import numpy as np

from graphs.hlo.columns import Places, chosen, numbered
from graphs.hlo.model import NO_FRAME, Module
from graphs.hlo.opcodes import PRODUCTS
from graphs.hlo.scopes import DEEPEST, Scope, scope_of, split_op_name

UNKNOWN = -1
NO_SCOPE = 0


def add_origins(module: Module) -> None:
    module.origins = _find_origins(module)
    scopes, places = _find_scopes(module)
    used, places = numbered(places.tolist())
    module.scope_table, module.scope_places = [scopes[place] for place in used], places.tolist()


def _find_origins(module: Module) -> list[int]:
    """In order of trust: its own metadata, its fused root's, its first user's, an operand's, then its caller's."""
    # A parameter's op_name is an argument's name, and a reducer's is a bare primitive: neither is a place.
    has_place = np.array([each.frame != NO_FRAME or "/" in each.op_name for each in module.instructions])
    has_place &= ~module.having({"parameter"})
    origins: list[int] = np.where(has_place, np.arange(len(has_place)), UNKNOWN).tolist()
    is_leaf = (module.edges.counts == 0) & (module.calls.counts == 0)
    if has_place.any():
        for _, unknown in groupby(chosen(~has_place & ~is_leaf), lambda index: module.instructions[index].computation):
            _borrow_from_neighbours(module, list(unknown), origins)
        for leaf, user in module.edges.pairs((~has_place & is_leaf)[module.edges.used]):
            if origins[leaf] == UNKNOWN:
                origins[leaf] = origins[user]
    for index in reversed(chosen(np.array(origins) == UNKNOWN)):
        callers = module.callers[module.instructions[index].computation]
        origins[index] = origins[callers[0]] if callers else index
    return origins


def _borrow_from_neighbours(module: Module, unknown: list[int], origins: list[int]) -> None:
    """`unknown` are of one computation."""

    def first_known(indices: Iterable[int]) -> int:
        return next((origins[index] for index in indices if origins[index] != UNKNOWN), UNKNOWN)

    instructions = module.instructions
    for index in unknown:
        if instructions[index].opcode == "fusion" and instructions[index].callees:
            inside = module.computations[instructions[index].callees[0]]
            origins[index] = first_known((inside.root, *reversed(inside.members)))
    borrowers = [index for index in unknown if origins[index] == UNKNOWN]
    upstream: dict[int, int] = {}  # per borrower, the origin of its latest operand that has one
    for index in borrowers:
        operands = () if module.plain_opcodes[index] in ("tuple", "return") else instructions[index].operands
        known = (upstream.get(operand, origins[operand]) for operand in sorted(operands, reverse=True))
        upstream[index] = next((origin for origin in known if origin != UNKNOWN), UNKNOWN)
    for index in reversed(borrowers):
        origins[index] = first_known(module.edges.users_of(index))
    for index, origin in upstream.items():
        if origins[index] == UNKNOWN or (
            origin != UNKNOWN and _belongs_upstream(module, index, origin, origins[index])
        ):
            origins[index] = origin


def _belongs_upstream(module: Module, index: int, of_operand: int, of_user: int) -> bool:
    """A copy is there for its user. A weight's gradient is its layer's work, though only the optimiser uses it."""
    instructions = module.instructions
    inside = (each for callee in instructions[index].callees for each in module.computations[callee].members)
    is_deeper = instructions[of_operand].op_name.count("/") > instructions[of_user].op_name.count("/")
    return is_deeper and any(module.plain_opcodes[each] in PRODUCTS for each in (index, *inside))


def _find_scopes(module: Module) -> tuple[list[Scope], Places]:
    """Some scopes, and each instruction's place among them."""
    table: dict[Scope, int] = {(): NO_SCOPE}
    op_names, named = numbered([instruction.op_name for instruction in module.instructions])
    places = np.array([table.setdefault(scope, len(table)) for scope in map(scope_of, op_names)])[named[module.origins]]
    prefixes = _prefixes(module)
    for index in chosen(np.array(list(map(bool, prefixes)))[module.homes[module.origins]]):
        places[index] = table.setdefault(_path(module, index, prefixes)[:-1], len(table))
    # A reducer is part of its caller's work, whatever it says itself.
    is_reducer = np.array(
        [
            inlined and module.instructions[callers[0]].opcode != "fusion"
            for inlined, callers in zip(module.inlined, module.callers, strict=True)
        ]
    )
    for index in reversed(chosen((places == NO_SCOPE) | is_reducer[module.homes])):
        if callers := module.callers[module.instructions[index].computation]:
            places[index] = places[callers[0]]
    return list(table), places


def _prefixes(module: Module) -> list[Scope]:
    """Per computation. Until XLA inlines a call, the op_names inside it are relative to that of the call."""
    prefixes: list[Scope] = [()] * len(module.computations)
    for place in reversed(range(len(prefixes))):
        callers = module.callers[place]
        if callers and module.plain_opcodes[callers[0]] == "call":
            paths = [_path(module, caller, prefixes) for caller in callers]
            levels = zip(*(each[:-1] for each in paths), strict=False)
            shared = [level[0] for level in takewhile(lambda level: len({*level}) == 1, levels)]
            prefixes[place] = tuple(filter(None, (*shared, paths[0][-1])))
        elif callers:
            prefixes[place] = prefixes[module.instructions[callers[0]].computation]
    return prefixes


def _path(module: Module, index: int, prefixes: list[Scope]) -> Scope:
    origin = module.instructions[module.origins[index]]
    own, prefix = split_op_name(origin.op_name), prefixes[origin.computation]
    return own if not prefix or own[0] == prefix[0] else (prefix + own)[-DEEPEST:]
