"""Where in the model an instruction belongs, from its op_name."""

import re
from functools import lru_cache

Scope = tuple[str, ...]
# A slash inside brackets, as in transpose(jvp(a/b)) or dot_general[precision=a/b], separates nothing.
SEPARATORS = re.compile(r"[/;(\[\])]")


@lru_cache(maxsize=1 << 16)
def own_scope(op_name: str) -> Scope:
    """ "jit(step)/dense_0/tanh" is in ("jit(step)", "dense_0"): the last part names the operation, not a place."""
    parts, start, depth = [], 0, 0
    for found in SEPARATORS.finditer(op_name):
        sign = found[0]
        if sign in "([":
            depth += 1
        elif sign in ")]":
            depth = max(depth - 1, 0)
        elif depth == 0 and sign == ";":  # XLA joins the names of instructions that it merged
            break
        elif depth == 0:
            parts.append(op_name[start : found.start()])
            start = found.end()
    return tuple(filter(None, parts))
