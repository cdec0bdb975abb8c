"""How an instruction looks, in XLA's visual language."""

from collections import Counter
from collections.abc import Iterable

from graphs.drawing import Box, Data, Key, Tone, box_key
from graphs.hlo.model import Module
from graphs.hlo.opcodes import BOOKKEEPING, COLLECTIVES, CONTROL_FLOW
from graphs.hlo.shapes import parse_shape, without_layout
from graphs.lettering import clipped
from hearth.units import format_value

SMALL_ELEMENTS = 4096
LEAST_SHARE = 0.0005
MOST_CONSTANT_ELEMENTS = 8
WIDEST_LINE = 46
MOST_ATTRIBUTES = 4
PANEL_ONLY = frozenset({"backend_config", "frontend_attributes", "operand_layout_constraints", "api_version", "kind"})
FAMILIES: dict[Tone, tuple[str, Iterable[str]]] = {
    "orange": ("parameter", ()),
    "peach": ("small parameter", ()),
    "deep-blue": ("dot, convolution", ("dot", "convolution", "fft", "ragged-dot", "scaled-dot")),
    "deep-green": ("call, loop", ("custom-call", *CONTROL_FLOW)),
    "slate": ("fusion", ("fusion",)),
    "purple": ("reduce, gather", ("reduce", "reduce-window", "scatter", "select-and-scatter", "gather")),
    "green": ("data movement", ("copy", "reshape", "transpose", "concatenate", "reverse", "dynamic-slice", "pad")),
    "yellow": ("broadcast, update", ("broadcast", "dynamic-update-slice")),
    "brown": ("collective", (*COLLECTIVES, "infeed", "outfeed")),
    "plain": ("elementwise, other", ()),
}
TONES = {opcode: tone for tone, (_, opcodes) in FAMILIES.items() for opcode in opcodes}


def is_small(shape: str) -> bool:
    return parse_shape(shape).elements < SMALL_ELEMENTS


def kind_tone(module: Module, index: int) -> Tone:
    instruction = module.instructions[index]
    if instruction.opcode == "parameter":
        return "peach" if is_small(instruction.shape) else "orange"
    opcode = module.plain_opcodes[index]
    return TONES.get(instruction.opcode.removesuffix("-done") if opcode == "done" else opcode, "plain")


def kind_keys(boxes: Iterable[Box]) -> list[Key]:
    used = {box.tone for box in boxes}
    return [box_key(label, tone) for tone, (label, _) in FAMILIES.items() if tone in used]


def shape_line(shape: str) -> str:
    """Layouts go before dimensions do."""
    if len(shape) <= WIDEST_LINE:
        return shape
    count = len(parse_shape(shape).children)
    bare = without_layout(shape)
    return bare if len(bare) <= WIDEST_LINE or not count else f"{clipped(bare, WIDEST_LINE - 10)} {count} values"


def constant_text(module: Module, index: int) -> str:
    instruction = module.instructions[index]
    if instruction.operands:  # a broadcast of one
        instruction = module.instructions[instruction.operands[0]]
    is_short = parse_shape(instruction.shape).elements <= MOST_CONSTANT_ELEMENTS
    return f"{without_layout(instruction.shape)} {instruction.literal if is_short else 'constant'}"


def is_notable(module: Module, metric: str, value: float) -> bool:
    return bool(value >= module.wholes[metric] * LEAST_SHARE > 0)


def cost_text(module: Module, metric: str, value: float) -> str:
    amount, whole = format_value(value, module.metrics[metric].unit), module.wholes[metric]
    return f"{amount} · {format_value(value / whole, 'share')}" if is_notable(module, metric, value) else amount


def short_scope(module: Module, index: int, widest: int = WIDEST_LINE) -> str:
    """The outermost scope is the same for nearly all, and the innermost say most."""
    scope = "/".join(module.scopes[index][1:])
    return scope if len(scope) <= widest else "…" + scope[1 - widest :]


def main_opcodes(module: Module, indices: Iterable[int]) -> str:
    """Those that have a colour of their own say most, so they come first."""
    counts = Counter(module.plain_opcodes[index] for index in indices)
    work = [opcode for opcode, _ in counts.most_common() if opcode not in BOOKKEEPING] or list(counts)
    work.sort(key=lambda opcode: {"deep-blue": 0, "purple": 1, "yellow": 3}.get(TONES.get(opcode, ""), 2))
    return ", ".join(work[:3]) + (", …" if len(work) > 3 else "")


def instruction_box(module: Module, index: int, metric: str = "", *, brief: bool = False) -> Box:
    instruction, opcode = module.instructions[index], module.plain_opcodes[index]
    lines = _what_it_does(module, index)
    if not brief:
        shown = [
            value.strip('"') if key == "custom_call_target" else f"{key}={value}"
            for key, value in instruction.attributes.items()
            if key not in PANEL_ONLY
        ]
        lines += shown[:MOST_ATTRIBUTES]
    lines = [*(clipped(line, WIDEST_LINE) for line in lines), shape_line(instruction.shape)]
    if opcode == "get-tuple-element" and len(lines) > 1:
        lines[-2:] = [" · ".join(lines[-2:])]
    if metric and is_notable(module, metric, value := module.metrics[metric].total_values[index]):
        lines.append(cost_text(module, metric, value))
    source = module.source(index)
    return Box(
        module.ids[index],
        instruction.name,
        [line for line in lines if line],
        tone=kind_tone(module, index),
        shape="pill" if opcode == "while" else "box",
        tooltip="\n".join(filter(None, [instruction.op_name, instruction.op_type, str(source or "")])),
        select=module.ids[index],
        data=_data(module, index),
    )


def _what_it_does(module: Module, index: int) -> list[str]:
    instruction, opcode = module.instructions[index], module.plain_opcodes[index]
    inside = [member for callee in instruction.callees for member in module.computations[callee].members]
    if opcode == "parameter":
        return [f"parameter {instruction.literal}"]
    if opcode == "constant":
        return [f"constant {instruction.literal}"]
    if opcode == "fusion":
        kind = f"{instruction.attributes.get('kind', '').removeprefix('k').lower()} fusion".strip()
        return [f"{kind}: {main_opcodes(module, inside)}" if inside else kind]
    lines = [] if instruction.name.partition(".")[0] == instruction.opcode else [instruction.opcode]
    if opcode == "while" and module.trips.get(index) is not None:
        lines.append(f"{module.trips[index]:,} trips")
    elif opcode == "call":
        lines += [module.computations[callee].name for callee in instruction.callees]
    elif inside and opcode not in CONTROL_FLOW:
        lines.append(f"subcomputation: {main_opcodes(module, inside)}")
    return lines


def _data(module: Module, index: int) -> Data:
    instruction = module.instructions[index]
    data: Data = {"opcode": instruction.opcode, "shape": instruction.shape}
    for name, metric in module.metrics.items():
        data["total_ns" if name == "time" else name] = round(metric.total_values[index])
        if name == "time":
            data["self_ns"] = round(metric.self_values[index])
    return data
