"""The options of a module's pages, and the links and controls that change them."""

from graphs.drawing import State
from graphs.hlo.model import Module
from graphs.pages import Control
from hearth.options import Options

PLACE = ("computation", "around", "between", "open", "full", "finding")
CONTEXT = ["module", "pass", "against"]
PARAMETERS = [*PLACE, "radius", "colour", *CONTEXT]


def going_to(**place: str | list[str]) -> State:
    return {**dict.fromkeys(PLACE, ""), **place}


def radius_control(radius: int, label: str, least: int) -> Control:
    choices = sorted({*range(least, 5), 6, 10, radius})
    return Control("radius", label, [(str(choice), str(choice)) for choice in choices], str(radius))


def stage_controls(module: Module, options: Options) -> list[Control]:
    """The choices of a dump: which module, which pass, and which other pass to compare with."""
    if not module.stage:
        return []
    modules = [(name, name) for name in dict.fromkeys(stage.module for stage in module.stages)]
    passes = [(stage.name, stage.name) for stage in module.stages if stage.module == module.stage.module]
    resets = [*PLACE, "select"]
    controls = [
        Control("module", "Module", modules, module.stage.module, [*resets, "pass", "against"]),
        Control("pass", "Pass", passes, module.stage.name, resets),
    ]
    if len(passes) > 1:
        controls.append(Control("against", "Compare with", [("", "nothing"), *passes], options.text("against"), resets))
    return [control for control in controls if len(control.choices) > 1]
