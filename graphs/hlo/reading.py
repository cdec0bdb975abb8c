"""From a file that holds one module to a Module with its scopes and costs."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

from graphs.hlo.costs import add_costs
from graphs.hlo.model import Module
from graphs.hlo.origins import add_origins
from graphs.hlo.readers.signatures import module_format
from hearth.errors import UnreadableInput
from hearth.inputs import Source

DRAWINGS = ("xla-dot", "xla-svg")


def read_module(source: Source) -> Module:
    with without_collection():
        module = _parse(source)
        add_origins(module)
        if module.format not in DRAWINGS:
            add_costs(module)
    module.warnings += source.warnings
    module.partial |= bool(source.warnings)
    return module


@contextmanager
def without_collection() -> Iterator[None]:
    """Nothing here makes cycles, and looking for them among a million new objects doubles the time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def _plain_text(source: Source) -> str:
    """A module that was copied from a web page has non-breaking spaces."""
    return source.read_text().replace("\N{NO-BREAK SPACE}", " ")


def _parse(source: Source) -> Module:
    format_name = module_format(source)
    if format_name == "hlo-text":
        from graphs.hlo.readers.text import read_text

        return read_text(_plain_text(source))
    if format_name == "stablehlo-text":
        from graphs.hlo.readers.stablehlo import read_stablehlo

        return read_stablehlo(_plain_text(source))
    if format_name in DRAWINGS:
        from graphs.graphviz_files import read_dot, read_svg
        from graphs.hlo.readers.drawing import read_drawing

        return read_drawing((read_dot if format_name == "xla-dot" else read_svg)(source.read_text()), format_name)
    if format_name:
        from graphs.hlo.readers.proto import read_proto

        return read_proto(source.read_bytes())
    raise UnreadableInput(f"{source.name} holds no HLO module.")
