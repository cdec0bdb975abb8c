"""The bytes that one run of an instruction reads and writes."""

import numpy as np

from graphs.hlo.columns import Floats, chosen, sums_at
from graphs.hlo.model import Module
from graphs.hlo.opcodes import BOOKKEEPING, CONTROL_FLOW

READS_A_PART = frozenset({"slice", "dynamic-slice", "gather"})
UPDATE = "dynamic-update-slice"


def traffic(module: Module) -> Floats:
    edges, calls = module.edges, module.calls
    users, slots, middle = edges.users, edges.slots, edges.counts[edges.users] // 2
    takes_part, updates, scatters = map(module.having, (READS_A_PART, {UPDATE}, {"scatter"}))
    # How often each operand's bytes move. An array that is sliced, or updated in place, does not move as a whole.
    times = np.select(
        [(takes_part | updates)[users] & (slots == 0), updates[users] & (slots == 1), scatters[users]],
        [0, 2, (slots >= middle) + 2 * (slots > middle)],
        1,
    )
    moved = sums_at(users, times * module.sizes[edges.used], len(module.instructions))
    moved += result_sizes(module) * np.select([takes_part, updates | scatters], [2, 0], 1)
    fused = module.having({"fusion"})[calls.users] & (calls.slots == 0)
    moved[calls.users[fused]] = (_fused_reads(module) + _fused_writes(module))[calls.used[fused]]
    moved[module.having(BOOKKEEPING | CONTROL_FLOW)] = 0
    return moved


def result_sizes(module: Module) -> Floats:
    """The tuple that starts an asynchronous operation also holds its operands, which are not its result."""
    sizes, (opcodes, places) = module.sizes.copy(), module.opcodes
    for index in chosen(np.array([name.endswith("-start") and name != "all-reduce-start" for name in opcodes])[places]):
        if len(parts := module.shapes[index].children) > 1:
            sizes[index] = parts[1].bytes
    return sizes


def _fused_reads(module: Module) -> Floats:
    """Per computation, as the inside of a fusion: its parameters, or the slices that it takes of them."""
    edges, sizes = module.edges, module.sizes
    passes_on = module.having({"bitcast"})
    passes_on[[computation.root for computation in module.computations]] = False
    takes_part, updates = (
        module.having(family)[edges.users] & (edges.slots == 0) for family in (READS_A_PART, {UPDATE})
    )
    read = np.select([takes_part, updates | passes_on[edges.users]], [sizes[edges.users], 0], sizes[edges.used])
    needed = sums_at(edges.used, read, len(sizes))
    for operand, bitcast in reversed(edges.pairs(passes_on[edges.users])):
        needed[operand] += needed[bitcast]
    return np.add.reduceat(np.minimum(needed, sizes) * module.having({"parameter"}), module.starts)


def _fused_writes(module: Module) -> Floats:
    """Per computation, as the inside of a fusion: its results, or the slices that it updates in place."""
    edges, written = module.edges, module.sizes.copy()
    update = module.having({UPDATE})[edges.users] & (edges.slots == 1)
    written[edges.users[update]] = module.sizes[edges.used[update]]
    cast = module.having({"bitcast"})[edges.users] & module.having({UPDATE})[edges.used]
    written[edges.users[cast]] = written[edges.used[cast]]
    written = np.where(module.having({"tuple"}), sums_at(edges.users, written[edges.used], len(written)), written)
    return written[[computation.root for computation in module.computations]]
