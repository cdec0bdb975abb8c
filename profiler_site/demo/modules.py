"""The HLO of the shop's ranking model: three dense layers, each with a fused bias and activation."""

from itertools import pairwise

BATCH = 256
WIDTHS = (512, 1024, 1024, 64)


def ranking_model(*, has_barrier: bool, widths: tuple[int, ...] = WIDTHS) -> bytes:
    """The barrier splits the middle layer's fusion in two, and costs a copy."""
    fusions, entry = [], [f"%value.0 = {_shape(BATCH, widths[0])} parameter(0)"]
    for layer, (inputs, outputs) in enumerate(pairwise(widths), 1):
        shape, bias = _shape(BATCH, outputs), f"f32[{outputs}]{{0}}"
        add = [
            f"%bias.{layer}.in = {bias} parameter(1)",
            f"%spread.{layer} = {shape} broadcast(%bias.{layer}.in), dimensions={{1}}, {_source(layer, 'add', 22)}",
            f"%sum.{layer} = {shape} add(%product.{layer}.in, %spread.{layer}), {_source(layer, 'add', 22)}",
        ]
        entry += [
            f"%weights.{layer} = {_shape(inputs, outputs)} parameter({2 * layer - 1})",
            f"%bias.{layer} = {bias} parameter({2 * layer})",
            f"%product.{layer} = {shape} dot(%value.{layer - 1}, %weights.{layer}), lhs_contracting_dims={{1}}, "
            f"rhs_contracting_dims={{0}}, {_source(layer, 'dot_general', 21)}",
        ]
        fused = f"{shape} fusion(%product.{layer}, %bias.{layer}), kind=kLoop, calls=%fused.{layer}"
        activation = _source(layer, "tanh", 24)
        if has_barrier and layer == 2:
            entry += [
                f"%biased.{layer} = {fused}, {_source(layer, 'add', 22)}",
                f"%copy.{layer} = {shape} copy(%biased.{layer}), {_source(layer, 'optimization_barrier', 23)}",
                f"%value.{layer} = {shape} tanh(%copy.{layer}), {activation}",
            ]
        else:
            add.append(f"%tanh.{layer} = {shape} tanh(%sum.{layer}), {activation}")
            entry.append(f"%value.{layer} = {fused}, {activation}")
        fusions.append(_computation(f"%fused.{layer}", [f"%product.{layer}.in = {shape} parameter(0)", *add]))
    return "\n".join(["HloModule jit_rank\n", *fusions, _computation("ENTRY %main", entry)]).encode()


def _shape(rows: int, columns: int) -> str:
    return f"f32[{rows},{columns}]{{1,0}}"


def _source(layer: int, operation: str, line: int) -> str:
    name = f"jit(rank)/dense_{layer}/{operation}"
    return f'metadata={{op_name="{name}" source_file="ranking/model.py" source_line={line}}}'


def _computation(title: str, instructions: list[str]) -> str:
    *body, root = instructions
    return "\n  ".join([title + " {", *body, f"ROOT {root}"]) + "\n}\n"
