"""Small modules in each format, and short ways to read and compare them."""

import io
import json
import tarfile
from pathlib import Path

from graphs.hlo.kind import HloKind
from graphs.hlo.readers.proto_schema import messages
from hearth.inputs import Source
from hearth.options import Options

KIND = HloKind()
NONE = Options()

LAYERS = """HloModule jit_step, is_scheduled=true, entry_computation_layout={(f32[8,16]{1,0})->f32[8,16]{1,0}}

FileNames
1 "/app/train.py"
2 "/app/model.py"
3 "/venv/site-packages/flax/linear.py"

FunctionNames
1 "main"
2 "layer"

FileLocations
1 {file_name_id=1 function_name_id=1 line=5 end_line=5 column=0 end_column=9}
2 {file_name_id=2 function_name_id=2 line=11 end_line=11 column=4 end_column=9}
3 {file_name_id=2 function_name_id=2 line=12 end_line=12 column=4 end_column=9}
4 {file_name_id=3 function_name_id=2 line=700 end_line=700 column=4 end_column=9}

StackFrames
1 {file_location_id=1 parent_frame_id=1}
2 {file_location_id=2 parent_frame_id=2}
3 {file_location_id=3 parent_frame_id=2}
4 {file_location_id=4 parent_frame_id=3}

%fused (p: f32[8,16]) -> f32[8,16] {
  %p = f32[8,16]{1,0} parameter(0)
  %square = f32[8,16]{1,0} multiply(%p, %p), metadata={op_name="jit(step)/act/mul" stack_frame_id=3}
  ROOT %tanh = f32[8,16]{1,0} tanh(%square), metadata={op_name="jit(step)/act/tanh" stack_frame_id=3}
}

ENTRY %main (x: f32[8,16], w: f32[16,16]) -> f32[8,16] {
  %x = f32[8,16]{1,0} parameter(0), metadata={op_name="x"}
  %w = f32[16,16]{1,0} parameter(1), metadata={op_name="w"}
  %first = f32[8,16]{1,0} dot(%x, %w), lhs_contracting_dims={1}, rhs_contracting_dims={0},
      metadata={op_name="jit(step)/dense_0/dot_general" stack_frame_id=4}
  %fusion = f32[8,16]{1,0} fusion(%first), kind=kLoop, calls=%fused
  ROOT %second = f32[8,16]{1,0} dot(%fusion, %w), lhs_contracting_dims={1}, rhs_contracting_dims={0},
      metadata={op_name="jit(step)/dense_1/dot_general" stack_frame_id=2}
}
"""
DOT_FLOPS = 2 * 8 * 16 * 16

LOOP = """HloModule loop
test {
  state = (s32[], f32[4,4]) parameter(0)
  i = s32[] get-tuple-element(state), index=0
  limit = s32[] constant(10)
  ROOT below = pred[] compare(i, limit), direction=LT
}
step {
  state = (s32[], f32[4,4]) parameter(0)
  i = s32[] get-tuple-element(state), index=0
  m = f32[4,4] get-tuple-element(state), index=1
  stride = s32[] constant(3)
  next = s32[] add(i, stride)
  product = f32[4,4] dot(m, m), lhs_contracting_dims={1}, rhs_contracting_dims={0}
  ROOT out = (s32[], f32[4,4]) tuple(next, product)
}
ENTRY main {
  m = f32[4,4] parameter(0)
  zero = s32[] constant(0)
  start = (s32[], f32[4,4]) tuple(zero, m)
  ROOT loop = (s32[], f32[4,4]) while(start), condition=test, body=step
}
"""

STABLEHLO = """#loc1 = loc("/app/model.py":7:4 to :9)
module @jit_f attributes {mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<4x4xf32> loc("x")) -> (tensor<f32> {jax.result_info = "result"}) {
    %c = stablehlo.constant dense<0> : tensor<i32>
    %limit = stablehlo.constant dense<5> : tensor<i32>
    %0:2 = stablehlo.while(%i = %c, %m = %arg0) : tensor<i32>, tensor<4x4xf32>
    cond {
      %3 = stablehlo.compare LT, %i, %limit, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
      stablehlo.return %3 : tensor<i1>
    } do {
      %one = stablehlo.constant dense<1> : tensor<i32>
      %3 = stablehlo.add %i, %one : tensor<i32>
      %4 = func.call @square(%m) : (tensor<4x4xf32>) -> tensor<4x4xf32> loc("jit(f)/while/body/jit(square)"(#loc2))
      stablehlo.return %3, %4 : tensor<i32>, tensor<4x4xf32>
    }
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %1 = stablehlo.reduce(%0#1 init: %cst) applies stablehlo.add across dimensions = [0, 1]
        : (tensor<4x4xf32>, tensor<f32>) -> tensor<f32>
    return %1 : tensor<f32>
  }
  func.func private @square(%arg0: tensor<4x4xf32>) -> tensor<4x4xf32> {
    %0 = stablehlo.dot_general %arg0, %arg0, contracting_dims = [1] x [0]
        : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32> loc(#loc3)
    return %0 : tensor<4x4xf32>
  }
}
#loc2 = loc("f"(#loc1))
#loc3 = loc("inner/dot_general"(#loc2))
"""

DOT = """digraph G {
rankdir = TB;
compound = true;
label = <<b><br/>Computation main<br/>ENTRY computation</b>>;
1000001 [label=<<b>Parameter 0</b><br/>f32[8]{0}>, shape=rect, tooltip="x", style="filled,dashed"];
subgraph cluster_1000009 {
label = <Fused expression for <b>fusion.1</b><br/>loop fusion<br/>kind=kLoop>;
1000002 [label=<<b>Parameter 0</b><br/>f32[8]{0}>, shape=rect];
1000003 [label=<<b>mul.2</b><br/>multiply<br/>f32[8]{0}<br/><b>operand 0</b> = f32[] 2>, shape=rect,
    tooltip="jit(f)/scale/mul\\n/app/model.py:f:9:4"];
}
1000004 [label=<<b>tanh.3</b><br/>f32[8]{0}>, shape=diamond, fillcolor="#b71c1c"];
root [label="ROOT", shape=circle];
1000001 -> 1000002 [tooltip="x.1 -> param_0"];
1000002 -> 1000003 [headlabel="1", tooltip="param_0 -> mul.2"];
1000003 -> 1000004 [tooltip="mul.2 -> tanh.3"];
1000004 -> root;
}
"""

PROTO_AS_TEXT = """HloModule scaled
ENTRY main {
  x = f32[2,4]{0,1} parameter(0), sharding={replicated}
  k = f32[2]{0} constant({0.1, -inf})
  b = f32[2,4]{1,0} broadcast(k), dimensions={0}
  ROOT y = f32[2,4]{1,0} multiply(x, b), backend_config={"b": 1, "a": "2"}
}
"""


def module_proto(change=lambda instructions: None):
    """PROTO_AS_TEXT, with large ids and with users before their operands."""
    classes = messages()
    base = 2**33

    def instruction(number, name, opcode, sizes, order, operands=(), **details):
        shape = classes["Shape"](type=11, dimensions=sizes, layout={"order": order})
        message = classes["Instruction"].FromString(classes["Details"](opcode=opcode, **details).SerializeToString())
        message.name, message.id, message.shape = name, base + number, shape.SerializeToString()
        message.operands.extend(base + operand for operand in operands)
        return message

    literal = {"shape": {"type": 11, "dimensions": [2]}, "f32": [0.1, float("-inf")]}
    instructions = [
        instruction(4, "y", "multiply", [2, 4], [1, 0], [1, 3], backend_config=b'{"a":"2","b":1}'),
        instruction(3, "b", "broadcast", [2, 4], [1, 0], [2], dimensions=[0]),
        instruction(2, "k", "constant", [2], [0], literal=literal),
        instruction(1, "x", "parameter", [2, 4], [0, 1], sharding={"type": 0}),
    ]
    change(instructions)
    main = {"name": "main", "id": 7, "root_id": base + 4, "instructions": instructions}
    return classes["Module"](name="scaled", entry_name="main", entry_id=7, computations=[main]).SerializeToString()


def trace(*events, module="jit_step"):
    """Each event is an instruction's name, its start and its length in microseconds."""
    listed = [
        {"ph": "X", "pid": 1, "tid": 1, "name": name, "ts": start, "dur": length}
        | {"args": {"hlo_module": module, "hlo_op": name}}
        for name, start, length in events
    ]
    return json.dumps({"traceEvents": listed})


def tar(files):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for name, content in files.items():
            content = content.encode() if isinstance(content, str) else content
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return packed.getvalue()


def source(content):
    if isinstance(content, Path):
        return Source.from_path(content)
    return Source.from_bytes(content.encode() if isinstance(content, str) else content)


def read(content, *companions, **options):
    return KIND.read(source(content), Options(options), [source(companion) for companion in companions])


def info(content):
    return read(content).data(NONE)


def diff(base, head):
    return KIND.diff(read(base), read(head), NONE)


def size(data):
    return len(data["added"]) + len(data["removed"]) + len(data["changed"])


def breaches(base, head):
    before, after = ({total.name: total.value for total in side.summarise(NONE).totals} for side in (base, head))
    return {name for name, growth in KIND.budgets.items() if after.get(name, 0) > before.get(name, 0) * (1 + growth)}
