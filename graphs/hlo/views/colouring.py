"""What a page's colours show: the kind of each operation, or a cost."""

from collections.abc import Iterable

from graphs.drawing import Box, Key, heat, heat_keys
from graphs.hlo.model import Module
from graphs.hlo.views.labels import kind_keys
from graphs.pages import Control
from hearth.options import Options

NOUNS = {"time": "measured time", "flops": "FLOPs", "bytes": "bytes accessed"}


def usual_metric(module: Module) -> str:
    """A part of a module is ranked by no cost unless asked: how often its computations run is unknown."""
    return "" if module.partial else next((name for name, whole in module.wholes.items() if whole), "")


class Colouring:
    """`metric` ranks and labels even while colours go by kind. It is empty for a module with no costs."""

    def __init__(self, module: Module, options: Options, *, by_cost: bool = False) -> None:
        self.module = module
        usual = usual_metric(module)
        self.choice = options.choice(
            "colour", [*dict.fromkeys([usual if by_cost and usual else "kind", "kind", *module.metrics])]
        )
        self.metric = usual if self.choice == "kind" else self.choice

    def cost(self, index: int) -> float:
        return float(self.module.metrics[self.metric].total_values[index]) if self.metric else 0.0

    def paint(self, costed: Iterable[tuple[Box, float]]) -> list[Key]:
        """Returns the legend."""
        pairs = list(costed)
        if self.choice == "kind":
            return kind_keys(box for box, _ in pairs)
        hottest = max((cost for _, cost in pairs), default=0)
        for box, cost in pairs:
            box.tone = heat(cost, hottest)
        return heat_keys(NOUNS[self.metric])

    def notes(self) -> list[str]:
        if not self.metric:
            return []
        is_estimate = self.module.metrics[self.metric].estimated
        return [
            f"Figures are {NOUNS[self.metric]}, {'estimated for one run' if is_estimate else 'over the whole profile'}."
        ]

    def controls(self) -> list[Control]:
        choices = [("kind", "kind of operation"), *((name, NOUNS[name]) for name in self.module.metrics)]
        return [Control("colour", "Colour by", choices, self.choice)] if self.module.metrics else []
