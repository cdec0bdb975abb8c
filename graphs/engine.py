"""The two calls into Graphviz. Its C code writes to standard error, where a user should see none of it."""

import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import IO, Any

from hearth.errors import UnreadableInput

SYNTAX_ERROR = re.compile(r"syntax error in line (\d+) ?(.{0,120})")


def parse(dot: str) -> Any:
    """A `pygraphviz.AGraph`."""
    import pygraphviz

    with _captured_errors() as errors:
        try:
            # "#line" restarts the count, which Graphviz otherwise keeps from the last text that it read.
            return pygraphviz.AGraph().from_string("#line 1\n" + dot)
        except pygraphviz.DotError:
            errors.seek(0)
            found = SYNTAX_ERROR.search(errors.read().decode(errors="replace"))
    cause = f"This is not valid DOT, or it is cut off: syntax error {found[2] if found else ''}".strip()
    raise UnreadableInput(cause + ".", line=int(found[1]) if found else None)


@lru_cache(maxsize=4)  # a kind may try a drawing for size before it settles on it
def lay_out(dot: str) -> bytes | None:
    """Graphviz's JSON with positions, or None where dot gives up."""
    from pygraphviz import graphviz

    graph = parse(dot)
    context = graphviz.gvContextWithBuiltins()
    with _captured_errors():
        try:
            if graphviz.gvLayout(context, graph.handle, b"dot"):
                return None
            failed, placed = graphviz.gvRenderData(context, graph.handle, b"json0")
            return None if failed else bytes(placed)
        finally:
            graphviz.gvFreeLayout(context, graph.handle)
            graphviz.gvFreeContext(context)


@contextmanager
def _captured_errors() -> Iterator[IO[bytes]]:
    original = os.dup(2)
    with tempfile.TemporaryFile() as errors:
        os.dup2(errors.fileno(), 2)
        try:
            yield errors
        finally:
            os.dup2(original, 2)
            os.close(original)
