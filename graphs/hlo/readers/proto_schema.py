"""The fields of XLA's hlo.proto and xla_data.proto that Hearth reads."""

from functools import cache
from typing import Any

from hearth.protos import message_classes


def _lists(**fields: int) -> str:
    return "".join(f"{number} repeated int64 {name};" for name, number in fields.items())


# Fields that hold an attribute are named as HLO text names it.
SCHEMA = {
    "Hlo": "1 bytes module; 3 Buffers buffers",
    "Buffers": "3 repeated Allocation allocations",
    "Allocation": "2 int64 size",
    "Module": """1 string name; 2 string entry_name; 3 repeated Computation computations; 6 int64 entry_id;
        7 Schedule schedule; 17 Frames frames; 22 repeated bytes payloads""",
    "Schedule": "1 repeated SequenceEntry sequences",
    "SequenceEntry": "1 int64 key; 2 Sequence value",
    "Sequence": _lists(ids=1),
    "Frames": "1 repeated bytes files; 2 repeated bytes functions; 3 repeated Location places; 4 repeated Frame frames",
    "Location": "1 int32 file; 2 int32 function; 3 int32 line",
    "Frame": "1 int32 place; 2 int32 parent",
    "Computation": "1 string name; 2 repeated Instruction instructions; 5 int64 id; 6 int64 root_id",
    # Parts that repeat stay as bytes, so that each distinct one is decoded once.
    "Instruction": "1 string name; 2 string opcode; 3 bytes shape; 7 bytes metadata; 35 int64 id;"
    + _lists(operands=36, control=37, callees=38),
    "Metadata": "1 bytes op_type; 2 bytes op_name; 3 bytes file; 4 int32 line; 15 int32 frame",
    "Shape": "2 int32 type; 3 repeated int64 dimensions; 4 repeated Shape children; 5 Layout layout;"
    "6 repeated bool dynamic",
    "Layout": "1 repeated int64 order; 6 repeated Tile tiles; 7 int64 bits; 8 int64 space; 16 int64 alignment",
    "Tile": _lists(dimensions=1),
    "Details": """2 string opcode; 8 Literal literal; 9 int64 parameter; 11 string kind; 13 int64 index;
        15 Window window; 16 Labels dim_labels; 17 repeated Slice slice; 18 int32 exponent_bits;
        19 int32 mantissa_bits; 21 Padding padding; 22 bytes outfeed_config; 23 int32 distribution; 24 float epsilon;
        25 int64 feature_index; 26 int64 channel_id; 27 bytes infeed_config; 28 bytes custom_call_target; 30 Dot dot;
        31 int32 fft_type; 33 Gather gather; 40 Sharding sharding; 43 bytes backend_config; 47 bool is_host_transfer;
        48 Scatter scatter; 49 repeated Group replica_groups; 50 int64 feature_group_count; 51 Precision precision;
        52 repeated Pair source_target_pairs; 57 repeated Shape operand_layout_constraints;
        58 int64 batch_group_count; 59 Solve solve; 60 bool is_stable; 62 Cholesky cholesky; 63 string direction;
        65 bool custom_call_has_side_effect; 66 int64 delta; 67 bool indices_are_sorted;
        68 Pairs frontend_attributes; 69 bool unique_indices; 70 int32 rng_algorithm; 71 bool use_global_device_ids;
        72 string type; 74 repeated Alias output_to_operand_aliasing; 77 int32 api_version;
        79 string async_execution_thread; 80 optional int32 cross_program_prefetch_index; 81 int64 k; 85 bool largest;
        87 Groups groups; 89 bool is_composite; 90 Ragged ragged; 92 IotaGroups iota_groups;
        93 MeshGroups mesh_groups; 99 Payload payload;"""
    + _lists(dimensions=14, dynamic_slice_sizes=20, fft_length=32, slice_sizes=34),
    "Payload": "1 bytes value; 2 optional int64 id",
    "Literal": """1 Shape shape; 2 repeated bool pred; 3 bytes u8; 4 repeated int32 s32; 5 repeated int64 s64;
        6 repeated uint32 u32; 7 repeated uint64 u64; 8 repeated float f32; 9 repeated double f64; 11 bytes f16;
        12 repeated float c64; 13 bytes bf16; 15 bytes s8; 16 bytes u16; 17 bytes s16; 18 repeated double c128""",
    "Window": "1 repeated WindowAxis axes",
    "WindowAxis": """1 int64 size; 2 int64 stride; 3 int64 low; 4 int64 high; 5 int64 rhs_dilate; 6 int64 lhs_dilate;
        7 bool rhs_reversal""",
    "Labels": """3 int64 kernel_i; 4 int64 kernel_o; 7 int64 input_b; 8 int64 input_f; 9 int64 output_b;
        10 int64 output_f;"""
    + _lists(kernel=6, input=11, output=12),
    "Slice": "1 int64 start; 2 int64 limit; 3 int64 stride",
    "Padding": "1 repeated PaddingAxis axes",
    "PaddingAxis": "1 int64 low; 2 int64 high; 3 int64 interior",
    "Dot": _lists(lhs_contracting_dims=1, rhs_contracting_dims=2, lhs_batch_dims=3, rhs_batch_dims=4),
    "Ragged": "1 Dot dot;" + _lists(lhs_ragged_dims=2, rhs_group_dims=3),
    "Gather": "4 int64 index_vector_dim;"
    + _lists(offset_dims=1, collapsed_slice_dims=2, start_index_map=3)
    + _lists(operand_batching_dims=5, start_indices_batching_dims=6),
    "Scatter": "4 int64 index_vector_dim;"
    + _lists(update_window_dims=1, inserted_window_dims=2, scatter_dims_to_operand_dims=3)
    + _lists(input_batching_dims=5, scatter_indices_batching_dims=6),
    "Sharding": "1 int32 type; 5 repeated Sharding children; 6 bool replicates_last;"
    + _lists(tiles=3, devices=4, last_types=8, reshape=9, transpose=10),
    "Group": _lists(ids=1),
    "Groups": "1 repeated Group replica_groups",
    "IotaGroups": "1 int64 groups; 2 int64 size;" + _lists(reshape=3, transpose=4),
    "MeshGroups": "1 Mesh mesh; 2 repeated AxisReference axes",
    "Mesh": "1 repeated MeshAxis axes; 2 repeated int64 devices; 3 Iota iota",
    "MeshAxis": "1 string name; 2 int64 size",
    "Iota": _lists(reshape=1, transpose=2),
    "AxisReference": "1 int64 index; 2 SubAxis part",
    "SubAxis": "1 int64 before; 2 int64 size",
    "Precision": "1 repeated int32 operands; 2 int32 algorithm",
    "Pair": "1 int64 source; 2 int64 target",
    "Solve": "1 bool left_side; 2 bool lower; 3 bool unit_diagonal; 4 int32 transpose_a",
    "Cholesky": "1 bool lower",
    "Pairs": "1 repeated Entry entries",
    "Entry": "1 string key; 2 bytes value",
    "Alias": "1 repeated int64 output; 2 int64 operand; 3 repeated int64 within",
}
ELEMENT_TYPES = dict(
    enumerate(
        "invalid pred s8 s16 s32 s64 u8 u16 u32 u64 f16 f32 f64 tuple opaque c64 bf16 token c128 f8e5m2 f8e4m3fn s4 "  # noqa: SIM905
        "u4 f8e4m3b11fnuz f8e5m2fnuz f8e4m3fnuz s2 u2 f8e4m3 f8e3m4 s1 u1 f4e2m1fn f8e8m0fnu buffer f6e3m2fn "
        "f6e2m3fn".split()
    )
)


@cache
def messages() -> dict[str, Any]:
    return message_classes(SCHEMA)
