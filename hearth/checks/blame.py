"""A change shows in a whole chain of calls. This picks the function of the chain that an engineer should open."""

import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hearth.checks.noise import Values
from hearth.checks.panel import TOP, Panel

SAME_WORK = 0.9
MOST = 0.8
SMALLEST_HELPER = 0.002  # below this share, a summary may have folded the calls away
# Python gives parts of one function frames of their own.
INNER_BLOCK = re.compile(r"<(listcomp|dictcomp|setcomp|genexpr|lambda)>$")


@dataclass
class Blame:
    """`heavy` are the runs in which the function takes more, and `light` the others."""

    panel: Panel
    heavy: slice
    light: slice
    eligible: NDArray[np.bool_]

    def __post_init__(self) -> None:
        self.before, self.after = (self.panel.shares[runs].mean(axis=0) for runs in (self.light, self.heavy))
        self.scale = 1.0

    def settle(self, column: int) -> int:
        # Growth dilutes every other share. With this scale, what did not change is the same on both sides.
        self.scale = (1 - self.before[column]) / max(1 - self.after[column], 0.01)
        chain = [column]
        while (callee := self._guilty_callee(chain[-1])) not in (TOP, *chain):
            chain.append(callee)
        chain = chain[-1:]
        while (caller := self._guilty_caller(chain[-1])) not in (TOP, *chain):
            chain.append(caller)
        return chain[-1]

    def _guilty_callee(self, caller: int) -> int:
        """One that holds most of the caller's growth, and grew out of proportion to the caller's other work."""
        before, after = self._calls(caller)
        growth = (after * self.scale - before) * self.eligible
        callee = int(growth.argmax())
        if not 0 < MOST * self._growth(caller) <= growth[callee] or self._is_called_more(callee, caller):
            return TOP
        return TOP if self._grew_alike(callee, caller) else callee

    def _guilty_caller(self, callee: int) -> int:
        """One that is the same work under a better name, such as the code that calls a library."""
        caller, part = next(iter(self.panel.callers(callee, self.heavy).items()), (TOP, 0))
        if caller == TOP or not self.eligible[caller]:
            return TOP
        is_same = part >= SAME_WORK and part * self.after[callee] >= SAME_WORK * self.after[caller]
        is_block = part >= MOST and INNER_BLOCK.search(self.panel.keys[callee][0])
        is_guilty = (is_same and self._grew_alike(callee, caller)) or is_block or self._is_called_more(callee, caller)
        return caller if is_guilty else TOP

    def _grew_alike(self, callee: int, caller: int) -> bool:
        before, after = self._calls(caller)
        return bool(before[callee] * self.after[caller] >= MOST * after[callee] * self.before[caller])

    def _is_called_more(self, callee: int, caller: int) -> bool:
        """A shared helper that got slower grows under all its callers. This one grew under one."""
        before, after = self._calls(caller)
        is_shared = self.before[callee] >= SMALLEST_HELPER and before[callee] < self.before[callee] / 2
        return bool(is_shared and after[callee] * self.scale - before[callee] >= MOST * self._growth(callee))

    def _growth(self, column: int) -> float:
        return float(self.after[column] * self.scale - self.before[column])

    def _calls(self, caller: int) -> tuple[Values, Values]:
        return self.panel.callee_shares(caller, self.light), self.panel.callee_shares(caller, self.heavy)
