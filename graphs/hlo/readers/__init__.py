"""The table of formats that hold one module. A format is one module with `read(source) -> Module`, and one line here.

`read` gives a Module whose structure is valid, and `reading` adds its scopes and costs.
"""

import importlib
from collections.abc import Callable
from types import ModuleType
from typing import NamedTuple

from graphs.hlo.readers import signatures
from hearth.inputs import Source


class Format(NamedTuple):
    module: str  # in this package. If it has `warm_up()`, workers call that at their start.
    label: str  # for "Hearth reads …"
    test: Callable[[Source], object]  # of the input's start alone
    extensions: tuple[str, ...] = ()  # in a folder that is no dump, only files with these are looked at
    has_costs: bool = True

    def reader(self) -> ModuleType:
        return importlib.import_module(f"{__name__}.{self.module}")


# The first line that matches wins.
FORMATS = (
    Format("proto", "proto", signatures.is_proto, ("pb",)),
    Format("drawing", "XLA's DOT or SVG", signatures.is_drawing, has_costs=False),
    Format("text", "text", signatures.is_text, ("hlo", "txt")),
    Format("stablehlo", "StableHLO", signatures.is_stablehlo, ("mlir", "stablehlo")),
    Format("text", "text", signatures.is_text_without_header),
)


def format_of(source: Source) -> Format | None:
    return next((format for format in FORMATS if format.test(source)), None)
