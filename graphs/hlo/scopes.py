"""Where in the model an instruction belongs, from its op_name."""

import re

Scope = tuple[str, ...]
# A slash inside brackets, as in transpose(jvp(a/b)) or dot_general[precision=a/b], separates nothing.
SEPARATORS = re.compile(r"[/(\[\])]")
DEEPEST = 64


def scope_name(scope: Scope) -> str:
    return "/".join(scope) or "(no scope)"


def split_op_name(op_name: str) -> Scope:
    """The last part names the operation, and the others its scope."""
    op_name = op_name.partition(";")[0]  # XLA joins the names of instructions that it merged
    parts, start, depth = [], 0, 0
    for found in SEPARATORS.finditer(op_name):
        sign = found[0]
        if sign in "([":
            depth += 1
        elif sign in ")]":
            depth = max(depth - 1, 0)
        elif depth == 0:
            parts.append(op_name[start : found.start()])
            start = found.end()
    return (*filter(None, parts[:DEEPEST]), op_name[start:])
