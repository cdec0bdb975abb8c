"""An instruction's attributes from a proto, named and printed as HLO text has them."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from graphs.hlo.attributes import quote
from graphs.hlo.readers.proto_values import braced, iota_text, joined, shape_text, sharding_text

Pairs = Iterator[tuple[str, str]]
ENUMS = {
    "fft_type": ("FFT", "IFFT", "RFFT", "IRFFT"),
    "distribution": ("rng_invalid", "rng_uniform", "rng_normal"),
    "rng_algorithm": ("rng_default", "rng_three_fry", "rng_philox"),
    "transpose_a": ("TRANSPOSE_INVALID", "NO_TRANSPOSE", "TRANSPOSE", "ADJOINT"),
    "api_version": tuple(
        f"API_VERSION_{name}"
        for name in ("UNSPECIFIED", "ORIGINAL", "STATUS_RETURNING", "STATUS_RETURNING_UNIFIED", "TYPED_FFI")
    ),
    "operand_precision": ("default", "high", "highest"),
    "algorithm": (
        *("unset", "dot_any_f8_any_f8_f32", "dot_any_f8_any_f8_f32_fast_accum", "dot_f16_f16_f16", "dot_f16_f16_f32"),
        *("dot_bf16_bf16_bf16", "dot_bf16_bf16_f32", "dot_bf16_bf16_f32_x3", "dot_bf16_bf16_f32_x6"),
        *("dot_tf32_tf32_f32", "dot_tf32_tf32_f32_x3", "dot_f32_f32_f32", "dot_f64_f64_f64", "dot_bf16_bf16_f32_x9"),
    ),
}
# A proto leaves out zeros and keeps defaults. Text does the opposite for these.
ALWAYS = {
    "get-tuple-element": ("index",),
    "broadcast": ("dimensions",),
    "fft": ("fft_type",),
    "rng-bit-generator": ("rng_algorithm",),
    "reduce-precision": ("exponent_bits", "mantissa_bits"),
    "topk": ("k", "largest"),
    **{f"batch-norm-{name}": ("feature_index",) for name in ("training", "inference", "grad")},
}
UNPRINTED = {
    ("feature_group_count", "1"),
    ("batch_group_count", "1"),
    ("api_version", "API_VERSION_ORIGINAL"),
    ("async_execution_thread", '"main"'),
    ("window", "{}"),
    ("frontend_attributes", "{}"),
    *(("type", name) for name in ("FLOAT", "SIGNED", "UNSIGNED")),
}
NOT_ATTRIBUTES = ("opcode", "literal", "parameter")


def attributes_of(details: Any, payloads: Sequence[bytes]) -> dict[str, str]:
    if details.HasField("payload"):
        payload = details.payload
        is_shared = payload.HasField("id") and 0 <= payload.id < len(payloads)
        details.backend_config = payloads[payload.id] if is_shared else payload.value
        details.ClearField("payload")
    attributes = dict(_fields(details, ALWAYS.get(details.opcode, ())))
    if details.opcode == "iota":
        attributes["iota_dimension"] = attributes.pop("dimensions", "{0}").strip("{}")
    if "rng_algorithm" in attributes:
        attributes["algorithm"] = attributes.pop("rng_algorithm")
    return {key: value for key, value in attributes.items() if (key, value) not in UNPRINTED}


def _fields(message: Any, always: Sequence[str] = ()) -> Pairs:
    for name in dict.fromkeys([*(field.name for field, _ in message.ListFields()), *always]):
        value = getattr(message, name)
        if name in GROUPS:
            yield from GROUPS[name](value)
        elif name not in NOT_ATTRIBUTES:
            yield name, PRINTERS[name](value) if name in PRINTERS else _plain(name, value)


def _plain(name: str, value: Any) -> str:
    if name in ENUMS:
        return ENUMS[name][value] if 0 <= value < len(ENUMS[name]) else str(value)
    if isinstance(value, bytes):
        return quote(value)
    if isinstance(value, float):
        return f"{value:g}"
    if isinstance(value, int):
        return str(value).lower()
    return value if isinstance(value, str) else braced(value)


def _json_or_quoted(content: bytes) -> str:
    return content.decode(errors="replace") if content.startswith(b"{") and content.endswith(b"}") else quote(content)


def _window(window: Any) -> str:
    axes = window.axes
    fields = {
        "size": ([axis.size for axis in axes], None),
        "stride": ([axis.stride for axis in axes], 1),
        "pad": ([f"{axis.low}_{axis.high}" for axis in axes], "0_0"),
        "lhs_dilate": ([axis.lhs_dilate for axis in axes], 1),
        "rhs_dilate": ([axis.rhs_dilate for axis in axes], 1),
        "rhs_reversal": ([int(axis.rhs_reversal) for axis in axes], 0),
    }
    return braced((f"{key}={joined(given, 'x')}" for key, (given, usual) in fields.items() if {*given} - {usual}), " ")


def _labels(labels: Any) -> str:
    def side(name: str, letters: str) -> str:
        axes = {axis: str(place) for place, axis in enumerate(getattr(labels, name))}
        axes |= {getattr(labels, f"{name}_{letter}"): letter for letter in letters}
        return "".join(axes[axis] for axis in sorted(axes))

    return f"{side('input', 'bf')}_{side('kernel', 'io')}->{side('output', 'bf')}"


def _slice(axes: Any) -> str:
    strided = any(axis.stride != 1 for axis in axes)
    return braced((f"[{joined((axis.start, axis.limit, axis.stride)[: 2 + strided], ':')}]" for axis in axes), ", ")


def _padding(padding: Any) -> str:
    interior = any(axis.interior for axis in padding.axes)
    return "x".join(joined((axis.low, axis.high, axis.interior)[: 2 + interior], "_") for axis in padding.axes)


def _precision(precision: Any) -> Pairs:
    if any(precision.operands):
        yield "operand_precision", braced(_plain("operand_precision", level) for level in precision.operands)
    if precision.algorithm:
        yield "algorithm", _plain("algorithm", precision.algorithm)


def _iota_groups(groups: Any) -> Pairs:
    yield "replica_groups", f"[{groups.groups},{groups.size}]<={iota_text(groups)}"


def _mesh_groups(groups: Any) -> Pairs:
    mesh = groups.mesh
    names = {place: f"'{axis.name}'" for place, axis in enumerate(mesh.axes)}
    text = "mesh[" + joined(f"'{axis.name}'={axis.size}" for axis in mesh.axes) + "]"
    axes = " " + braced(
        names.get(axis.index, "?") + (f":({axis.part.before}){axis.part.size}" if axis.HasField("part") else "")
        for axis in groups.axes
    )
    # Text puts a comma before the order of the devices, which makes that an attribute of its own.
    devices = iota_text(mesh.iota) if "T" in iota_text(mesh.iota) else joined(mesh.devices)
    yield "replica_groups", text if devices else text + axes
    if devices:
        yield "device_ids", f"({devices}){axes}"


PRINTERS: dict[str, Callable[[Any], str]] = {
    "async_execution_thread": lambda thread: quote(thread.encode()),
    "backend_config": _json_or_quoted,
    "dim_labels": _labels,
    "frontend_attributes": lambda pairs: braced(
        sorted(f"{entry.key}={_json_or_quoted(entry.value)}" for entry in pairs.entries)
    ),
    "operand_layout_constraints": lambda shapes: braced(map(shape_text, shapes), ", "),
    "output_to_operand_aliasing": lambda aliases: braced(
        (f"{braced(alias.output)}: ({alias.operand}, {braced(alias.within)})" for alias in aliases), ", "
    ),
    "padding": _padding,
    "replica_groups": lambda groups: braced(braced(group.ids) for group in groups),
    "sharding": sharding_text,
    "slice": _slice,
    "source_target_pairs": lambda pairs: braced(braced((pair.source, pair.target)) for pair in pairs),
    "window": _window,
}
GROUPS: dict[str, Callable[[Any], Pairs]] = {
    **dict.fromkeys(("dot", "ragged", "solve", "cholesky", "groups"), _fields),
    **dict.fromkeys(("gather", "scatter"), lambda numbers: _fields(numbers, ["index_vector_dim"])),
    "precision": _precision,
    "iota_groups": _iota_groups,
    "mesh_groups": _mesh_groups,
}
