"""From a file that holds one module to a Module with its scopes and costs."""

from graphs.hlo.costs import add_costs
from graphs.hlo.model import Module
from graphs.hlo.origins import add_origins
from graphs.hlo.readers import format_of
from hearth.errors import UnreadableInput
from hearth.inputs import Source


def read_module(source: Source) -> Module:
    if not (format := format_of(source)):
        raise UnreadableInput(f"{source.name} holds no HLO module.")
    module: Module = format.reader().read(source)
    add_origins(module)
    if format.has_costs:
        add_costs(module)
    module.warnings += source.warnings
    module.partial |= bool(source.warnings)
    return module
