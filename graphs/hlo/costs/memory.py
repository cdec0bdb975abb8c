"""The most memory that is live at once, if instructions run in the order listed and nothing is reused in place."""

import numpy as np

from graphs.hlo.columns import Places, sums_at
from graphs.hlo.costs.traffic import result_sizes
from graphs.hlo.model import Module
from graphs.hlo.opcodes import BOOKKEEPING

# A loop works in its operand's buffers.
ALIASES = (BOOKKEEPING | {"while"}) - {"constant"}


def peak_bytes(module: Module) -> int:
    inlined, calls = np.array(module.inlined), module.calls
    sizes = result_sizes(module) * ~(module.having(ALIASES) | inlined[module.homes])
    live = np.cumsum(sizes - sums_at(_last_uses(module) + 1, sizes, len(sizes) + 1)[:-1])
    peaks = np.maximum.reduceat(live, module.starts) * ~inlined
    for callee, caller in calls.pairs(~inlined[calls.used]):
        home = module.instructions[caller].computation
        peaks[home] = max(peaks[home], live[caller] + peaks[callee])
    arguments = module.sizes[module.having({"parameter"}) & (module.homes == module.entry)].sum()
    return min(max(int(arguments + peaks[module.entry]), 0), 2**63 - 1)


def _last_uses(module: Module) -> Places:
    """Per value, the last instruction that needs it or one of its aliases."""
    edges, last = module.edges, np.arange(len(module.instructions))
    last[[each.root for each in module.computations]] = [each.stop - 1 for each in module.computations]
    np.maximum.at(last, edges.used, edges.users)
    until = last.tolist()
    for operand, alias in reversed(edges.pairs(module.having(ALIASES)[edges.users])):
        until[operand] = max(until[operand], until[alias])
    return np.array(until)
