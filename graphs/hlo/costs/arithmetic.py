"""The floating-point operations of one run of an instruction. A multiply-add is two."""

from collections.abc import Callable
from functools import lru_cache
from math import prod

import numpy as np

from graphs.hlo.attributes import config_value, number, numbers
from graphs.hlo.columns import Floats, chosen
from graphs.hlo.costs.convolutions import convolution_flops, parse_window
from graphs.hlo.model import Instruction, Module
from graphs.hlo.opcodes import ARITHMETIC, TRANSCENDENTAL, plain_opcode
from graphs.hlo.shapes import UNKNOWN, Shape

Rule = Callable[[dict[str, str], Shape, list[Shape]], float]  # attributes, result, operands


def arithmetic(module: Module) -> tuple[Floats, Floats]:
    """Per instruction, its own FLOPs and its transcendentals, less what it calls."""
    shapes = module.shapes
    elements = np.array([shape.elements for shape in shapes], np.float64)
    flops = elements * module.having(ARITHMETIC)
    for index in chosen(module.having(RULES)):
        instruction, rule = module.instructions[index], RULES[module.plain_opcodes[index]]
        flops[index] = float(rule(instruction.attributes, shapes[index], _operands(instruction, shapes)))
    return flops, elements * module.having(TRANSCENDENTAL | {"rng", "rng-bit-generator"})


def repeats(instruction: Instruction, result: Shape, shapes: list[Shape]) -> list[float]:
    """How often one run of an instruction runs each of its callees."""
    opcode, operands = plain_opcode(instruction.opcode), _operands(instruction, shapes)
    outputs = _first(result).elements
    times = 1
    if opcode == "reduce":
        times = max(operands[0].elements - outputs, 0)
    elif opcode == "reduce-window":
        times = outputs * _window_steps(instruction)
    elif opcode == "map":
        times = outputs
    elif opcode == "scatter" and instruction.operands:
        times = shapes[instruction.operands[-1]].elements
    elif opcode == "select-and-scatter":
        steps = _window_steps(instruction)
        return [float(operands[1].elements * (steps if role == "select" else 1)) for role in instruction.callee_roles]
    elif opcode in RULES or opcode == "custom-call":
        times = 0
    return [float(times)] * len(instruction.callees)


def library_flops(call: Instruction, result: Shape, shapes: list[Shape]) -> float:
    """Custom calls whose work is known: cuDNN's convolutions, cuBLAS's products, and kernels that state a cost."""
    attributes, target = call.attributes, call.attributes.get("custom_call_target", "")
    result, (first, second, *_) = _first(result), _operands(call, shapes)
    if "__cudnn$conv" in target:
        # The window and labels of a backward pass describe the forward one, which takes as many operations.
        if "BackwardInput" in target:
            return convolution_flops(attributes, first, [result, second])
        if "BackwardFilter" in target:
            return convolution_flops(attributes, second, [first, result])
        return convolution_flops(attributes, result, [first, second])
    contracted = ("dot_dimension_numbers", "lhs_contracting_dimensions")
    if axes := config_value(attributes, "gemm_backend_config", *contracted) or config_value(attributes, *contracted):
        return _dot({"lhs_contracting_dims": str(axes)}, result, [first])
    return float(max(number(config_value(attributes, "custom_call_config", "cost_estimate", "flops"), 0), 0))


def _operands(instruction: Instruction, shapes: list[Shape]) -> list[Shape]:
    """At least two, so that a rule need not check."""
    return [*map(shapes.__getitem__, instruction.operands[:2]), UNKNOWN, UNKNOWN]


def _first(shape: Shape) -> Shape:
    return shape.children[0] if shape.children else shape


def _window_steps(instruction: Instruction) -> int:
    sizes = parse_window(instruction.attributes.get("window", "")).get("size", [])
    return min(max(prod(size[0] for size in sizes) - 1, 0), 2**64)


def _dot(attributes: dict[str, str], result: Shape, operands: list[Shape]) -> float:
    return 2.0 * result.elements * _contracted(attributes.get("lhs_contracting_dims", ""), operands[0].dimensions)


@lru_cache(maxsize=1024)
def _contracted(axes: str, dimensions: tuple[int, ...]) -> int:
    return prod(dimensions[axis] for axis in set(numbers(axes)) if 0 <= axis < len(dimensions))


def _fft(attributes: dict[str, str], _result: Shape, operands: list[Shape]) -> float:
    lengths = numbers(attributes.get("fft_length", ""))[:3]
    return 8.0 * operands[0].elements * prod(max(length.bit_length() - 1, 0) for length in lengths)


def _side(matrix: Shape) -> int:
    return matrix.dimensions[-1] if matrix.dimensions else 0


RULES: dict[str, Rule] = {
    "dot": _dot,
    "ragged-dot": _dot,
    "scaled-dot": _dot,
    "convolution": convolution_flops,
    "fft": _fft,
    "sort": lambda _, __, operands: operands[0].elements * max(operands[0].elements - 1, 0).bit_length(),
    "cholesky": lambda _, __, operands: _side(operands[0]) * operands[0].elements // 3,
    "triangular-solve": lambda _, __, operands: 2 * _side(operands[0]) * operands[1].elements,
    "all-reduce": lambda _, result, __: result.elements,
    "reduce-scatter": lambda _, __, ___: 0,
}
