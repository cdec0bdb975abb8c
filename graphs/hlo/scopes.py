"""Where in the model an instruction belongs, from its op_name."""

from functools import lru_cache

Scope = tuple[str, ...]
DEEPEST = 64


def scope_name(scope: Scope) -> str:
    return "/".join(scope) or "(no scope)"


def scope_of(op_name: str) -> Scope:
    # Operations of one scope differ only after the last slash, so they share one split.
    return split_op_name(op_name[: op_name.partition(";")[0].rfind("/") + 1])[:-1]


@lru_cache(maxsize=1 << 14)
def split_op_name(op_name: str) -> Scope:
    """The last part names the operation, and the others its scope."""
    parts: list[str] = []
    depth = 0
    # XLA joins the names of instructions that it merged with semicolons.
    for piece in op_name.partition(";")[0].split("/", 4 * DEEPEST):
        # A slash inside brackets, as in transpose(jvp(a/b)) or dot_general[precision=a/b], separates nothing.
        parts.append(f"{parts.pop()}/{piece}" if depth > 0 else piece)
        depth = max(depth + piece.count("(") + piece.count("[") - piece.count(")") - piece.count("]"), 0)
    return (*filter(None, parts[:-1][:DEEPEST]), parts[-1])
