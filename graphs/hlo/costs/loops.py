"""How often a loop runs: as XLA noted it, or from a counter that steps from one constant to another."""

from graphs.hlo.attributes import config_value, number
from graphs.hlo.model import Module

SAME_VALUE = frozenset({"copy", "bitcast", "reshape", "convert"})
LONGEST_DETOUR = 16


def trip_count(module: Module, index: int) -> int | None:
    loop = module.instructions[index]
    noted = config_value(loop.attributes, "known_trip_count")
    if isinstance(noted, dict):
        return max(number(noted.get("n"), 0), 0)
    try:
        return _Counter(module, index).trips()
    except LookupError:  # some part is not where a counted loop has it
        return None


class _Counter:
    """HLO carries a loop's state in one tuple, and StableHLO in several arguments. A slot is a place in either."""

    def __init__(self, module: Module, index: int) -> None:
        self.module, self.instructions, self.opcodes = module, module.instructions, module.plain_opcodes
        loop = module.instructions[index]
        roots = {
            role: module.computations[callee].root for role, callee in zip(loop.callee_roles, loop.callees, strict=True)
        }
        self.initial = loop.operands if len(loop.operands) > 1 else self._elements(loop.operands[0])
        self.following = self._elements(roots["body"])
        condition = roots["condition"]
        self.test = self._maker(self._elements(condition)[0] if self.opcodes[condition] == "return" else condition)

    def trips(self) -> int | None:
        test = self.instructions[self.test]
        slot = self._slot(test.operands[0])
        start, limit = self._constant(self.initial[slot]), self._invariant(test.operands[1])
        advance = self._maker(self.following[slot])
        terms = self.instructions[advance].operands
        counter, step = (terms[1], terms[0]) if self._is_constant(terms[0]) else (terms[0], terms[1])
        if self.opcodes[self.test] != "compare" or self._slot(counter) != slot:
            return None
        stride = self._invariant(step) * {"add": 1, "subtract": -1 if counter == terms[0] else 0}[self.opcodes[advance]]
        sign, inclusive = {"LT": (1, 0), "LE": (1, 1), "GT": (-1, 0), "GE": (-1, 1)}[test.attributes["direction"]]
        return len(range(start, limit + sign * inclusive, stride)) if stride * sign > 0 else None

    def _maker(self, index: int) -> int:
        for _ in range(LONGEST_DETOUR):
            if self.opcodes[index] in SAME_VALUE:
                index = self.instructions[index].operands[0]
        return index

    def _elements(self, index: int) -> tuple[int, ...]:
        index = self._maker(index)
        return self.instructions[index].operands if self.opcodes[index] in ("tuple", "return") else ()

    def _slot(self, index: int) -> int:
        value = self.instructions[self._maker(index)]
        if value.opcode == "parameter" and (slot := number(value.literal, -1)) >= 0:
            return slot
        if self.opcodes[value.operands[0]] == "parameter" and (slot := number(value.attributes["index"], -1)) >= 0:
            return slot
        raise LookupError

    def _is_constant(self, index: int) -> bool:
        return self.opcodes[self._maker(index)] == "constant"

    def _constant(self, index: int) -> int:
        literal = self.instructions[self._maker(index)].literal
        if not self._is_constant(index) or str(number(literal, 0)) != literal:
            raise LookupError
        return int(literal)

    def _invariant(self, index: int) -> int:
        """A constant, or one that the loop carries unchanged or that its region captures."""
        if self._is_constant(index):
            return self._constant(index)
        slot = self._slot(index)
        if slot < len(self.following) and self._slot(self.following[slot]) != slot:
            raise LookupError
        return self._constant(self.initial[slot])
