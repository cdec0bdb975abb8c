from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from graphs.hlo.shapes import parse_shape
from tests.hlo.samples import DOT_FLOPS, LAYERS, LOOP, NONE, info, read


@pytest.mark.parametrize(
    ("shape", "size"),
    [
        ("bf16[8,128]{1,0:T(8,128)(2,1)S(1)}", 2048),
        ("s4[64]{0:E(4)}", 32),
        ("f8e4m3fn[<=8]", 8),
        ("(c64[2], (), (pred[3], token[]))", 19),
    ],
)
def test_sizes(shape, size):
    assert parse_shape(shape).bytes == size


def test_a_fusion_moves_only_its_inputs_and_result():
    data = info(LAYERS)
    assert (data["flops"], data["transcendentals"]) == (2 * DOT_FLOPS + 128, 128)
    assert data["bytes_accessed"] == 2 * (512 + 1024 + 512) + (512 + 512)
    assert data["peak_bytes"] == 512 + 1024 + 2 * 512


@pytest.mark.parametrize("is_fused", [False, True])
@pytest.mark.parametrize(
    ("work", "alone", "fused"),
    [
        ("r = f32[2] slice(a), slice={[0:2]}", 8 + 8, 8 + 8),
        ("c = f32[100] bitcast(a) r = f32[2] dynamic-slice(c, i)", 8 + 4 + 8, 8 + 4 + 8),
        ("r = f32[100] dynamic-update-slice(a, u, i)", 8 + 4 + 8, 8 + 4 + 8),
        ("d = f32[100] dynamic-update-slice(a, u, i) r = f32[10,10] bitcast(d)", 8 + 4 + 8, 8 + 4 + 8),
        ("n = f32[2] negate(u) m = f32[2] add(n, u) r = (f32[2], f32[2]) tuple(n, m)", 16 + 24, 8 + 16),
        ("r = f32[100] scatter(a, i, u)", 4 + 3 * 8, 400 + 4 + 8 + 400),
    ],
)
def test_only_the_bytes_that_are_touched_count(work, alone, fused, is_fused):
    inputs = "a = f32[100] parameter(0) u = f32[2] parameter(1) i = s32[] parameter(2)"
    text = f"f {{ {inputs} {work} }}" + is_fused * f" ENTRY e {{ {inputs} r = f32[] fusion(a, u, i), calls=f }}"
    assert info(text)["bytes_executed"] == (fused if is_fused else alone)


def test_a_conditional_costs_its_heaviest_branch_and_holds_its_memory():
    data = info("""light { p = f32[8] parameter(0) n = f32[8] negate(p) }
      heavy { p = f32[8] parameter(0) n = f32[8] negate(p) m = f32[8] add(n, n) }
      ENTRY e { i = s32[] parameter(0) x = f32[8] parameter(1)
        c = f32[8] conditional(i, x, x, x), branch_computations={light, heavy, light} }""")
    assert (data["flops_executed"], data["bytes_executed"], data["peak_bytes"]) == (16, 5 * 32, 36 + 32 + 64)


@pytest.mark.parametrize(
    ("text", "trips"),
    [
        (LOOP, 4),
        (LOOP.replace("constant(10)", "constant(9)").replace("=LT", "=LE"), 4),
        (LOOP.replace("body=step", 'body=step, backend_config={"known_trip_count":{"n":"7"}}'), 7),
        (LOOP.replace("zero = s32[] constant(0)", "zero = s32[] parameter(1)"), None),
        (LOOP.replace("add(i, stride)", "multiply(i, stride)"), None),
    ],
)
def test_a_loop_counts_once_per_known_trip(text, trips):
    data = info(text)
    assert (data["loops"], data["flops"], data["flops_executed"]) == ({"loop": trips}, 130, 130 * (trips or 1))


@given(*[st.integers(1, 5)] * 5, st.integers(-1, 4), st.integers(1, 8))
def test_a_convolution_counts_only_taps_on_real_input(inputs, taps, stride, dilation, spacing, padding, outputs):
    window = f"size={taps} stride={stride} pad={padding}_0 lhs_dilate={spacing} rhs_dilate={dilation}"
    text = f"""ENTRY e {{
      x = f32[2,{inputs},3] parameter(0) k = f32[{taps},3,7] parameter(1)
      c = f32[2,{outputs},7] convolution(x, k), window={{{window}}}, dim_labels=b0f_0io->b0f }}"""
    real = range(0, inputs * spacing, spacing)
    hits = sum(out * stride + tap * dilation - padding in real for out, tap in product(range(outputs), range(taps)))
    assert info(text)["flops"] == 2 * 2 * 3 * 7 * hits


def test_a_cublas_call_counts_as_executed_though_xla_skips_it():
    config = '{"gemm_backend_config":{"dot_dimension_numbers":{"lhs_contracting_dimensions":["1"]}}}'
    data = info(f"""ENTRY e {{ a = f32[2,3] parameter(0) b = f32[3,5] parameter(1)
      c = (f32[2,5], s8[99]) custom-call(a, b), custom_call_target="__cublas$gemm", backend_config={config} }}""")
    assert (data["flops"], data["flops_executed"]) == (0, 60)


def test_an_asynchronous_collective_counts_once_with_its_larger_side():
    data = info("""ENTRY e { a = f32[8] parameter(0)
      s = (f32[8], f32[32]) all-gather-start(a), dimensions={0} d = f32[32] all-gather-done(s) }""")
    assert (data["collectives"], data["collective_bytes"]) == (1, 128)


def test_a_shared_function_counts_where_it_is_called():
    summary = read("""f { p = f32[8] parameter(0) n = f32[8] negate(p), metadata={op_name="neg"} }
      ENTRY e { x = f32[8] parameter(0)
        a = f32[8] call(x), to_apply=f, metadata={op_name="jit(m)/one/jit(f)"}
        b = f32[8] call(a), to_apply=f, metadata={op_name="jit(m)/two/jit(f)"} }""").summarise(NONE)
    rows = dict(zip(summary.names, summary.total_values, strict=True))
    assert (rows["jit(m)/one"], rows["jit(m)/two"], rows["jit(m)"]) == (8, 8, 16)
    assert summary.totals[0].value == summary.self_values.sum() == 16


def test_the_report_leads_with_the_answer_and_marks_estimates():
    report = read(LAYERS).report(NONE)
    assert report.headline.startswith("`jit_step`: 8 instructions, an estimated 8.32 kFLOP")
    assert report.tables[0].rows[0] == ["first", "dot", DOT_FLOPS, 2048, "jit(step)/dense_0", "model.py:11"]
    assert "estimates" in report.tables[0].note


def test_a_gradient_with_no_metadata_stays_with_its_layer_and_a_copy_with_its_user():
    module = read("""ENTRY e { x = f32[4,4] parameter(0)
      g = f32[4,4] negate(x), metadata={op_name="step/layer/neg"}
      d = f32[4,4] dot(x, g), lhs_contracting_dims={0}
      c = f32[4,4] copy(d)
      u = f32[4,4] subtract(x, c), metadata={op_name="step/sub"} }""").module
    assert module.scopes[2:4] == [("step", "layer"), ("step",)]
