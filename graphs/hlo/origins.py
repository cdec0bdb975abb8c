"""Gives each instruction a scope and a source. XLA leaves both off much that it makes itself, such as copies."""

from functools import cache
from itertools import takewhile

from graphs.hlo.model import NO_FRAME, Computation, Module
from graphs.hlo.scopes import DEEPEST, Scope, split_op_name

UNKNOWN = -1
PRODUCTS = ("convolution", "dot", "custom-call")


def add_origins(module: Module) -> None:
    module.origins = _find_origins(module)
    places: dict[Scope, int] = {}
    module.scope_places = [places.setdefault(scope, len(places)) for scope in _find_scopes(module)]
    module.scope_table = list(places)


def _find_origins(module: Module) -> list[int]:
    """In order of trust: its own metadata, its fused root's, its first user's, an operand's, then its caller's."""
    # A parameter's op_name is an argument's name, and a reducer's is a bare primitive: neither is a place.
    origins = [
        index if opcode != "parameter" and (instruction.frame != NO_FRAME or "/" in instruction.op_name) else UNKNOWN
        for index, (instruction, opcode) in enumerate(zip(module.instructions, module.plain_opcodes, strict=True))
    ]
    for computation in module.computations:
        _borrow_from_neighbours(module, computation, origins)
    for computation, callers in zip(reversed(module.computations), reversed(module.callers), strict=True):
        for index in computation.members:
            if origins[index] == UNKNOWN:
                origins[index] = origins[callers[0]] if callers else index
    return origins


def _borrow_from_neighbours(module: Module, computation: Computation, origins: list[int]) -> None:
    instructions = module.instructions
    unknown = [index for index in computation.members if origins[index] == UNKNOWN]
    for index in unknown:
        if instructions[index].opcode == "fusion" and instructions[index].callees:
            inside = module.computations[instructions[index].callees[0]]
            known = (origins[other] for other in (inside.root, *reversed(inside.members)) if origins[other] != UNKNOWN)
            origins[index] = next(known, UNKNOWN)
    borrowers = [index for index in unknown if origins[index] == UNKNOWN]
    upstream: dict[int, int] = {}  # per borrower, the origin of its latest operand that has one
    for index in borrowers:
        operands = () if module.plain_opcodes[index] in ("tuple", "return") else instructions[index].operands
        known = (upstream.get(operand, origins[operand]) for operand in sorted(operands, reverse=True))
        upstream[index] = next((origin for origin in known if origin != UNKNOWN), UNKNOWN)
    for index in reversed(computation.members):
        if origins[index] != UNKNOWN:
            for operand in instructions[index].operands:
                if operand in upstream:
                    origins[operand] = origins[index]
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


def _find_scopes(module: Module) -> list[Scope]:
    """Until XLA inlines a call, the op_names inside it are relative to that of the call."""
    instructions, split = module.instructions, cache(split_op_name)
    scopes: list[Scope] = [()] * len(instructions)
    prefixes: list[Scope] = [()] * len(module.computations)

    def path(index: int) -> Scope:
        origin = instructions[module.origins[index]]
        own, prefix = split(origin.op_name), prefixes[origin.computation]
        return own if not prefix or own[0] == prefix[0] else (prefix + own)[-DEEPEST:]

    for place in reversed(range(len(prefixes))):
        callers = module.callers[place]
        if callers and module.plain_opcodes[callers[0]] == "call":
            paths = [path(caller) for caller in callers]
            levels = zip(*(each[:-1] for each in paths), strict=False)
            shared = [level[0] for level in takewhile(lambda level: len({*level}) == 1, levels)]
            prefixes[place] = tuple(filter(None, (*shared, paths[0][-1])))
        elif callers:
            prefixes[place] = prefixes[instructions[callers[0]].computation]
        is_reducer = module.inlined[place] and instructions[callers[0]].opcode != "fusion"
        around = scopes[callers[0]] if callers else ()
        for index in module.computations[place].members:
            scopes[index] = around if is_reducer else path(index)[:-1] or around
    return scopes
