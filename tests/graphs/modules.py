"""Small HLO modules that hold each thing that the pictures treat specially."""

from graphs.hlo.kind import HloKind
from hearth.inputs import Source
from hearth.options import Options

SMALL = """HloModule small
sum { x = f32[] parameter(0)  y = f32[] parameter(1)  ROOT plus = f32[] add(x, y) }
fused { p = f32[64,64] parameter(0)  q = f32[64,64] parameter(1)  m = f32[64,64] multiply(p, q)
  ROOT t = f32[64,64] tanh(m) }
body { state = (f32[]) parameter(0)  was = f32[] get-tuple-element(state), index=0  now = f32[] negate(was)
  ROOT next = (f32[]) tuple(now) }
test { tested = (f32[]) parameter(0)  ROOT go = pred[] constant(true) }
ENTRY main {
  a = f32[64,64] parameter(0)
  b = f32[64,64] parameter(1)
  product = f32[64,64] dot(a, b), lhs_contracting_dims={1}, rhs_contracting_dims={0},
    metadata={op_name="jit(f)/<img src=x onerror=alert(1)>/dot" source_file="model.py" source_line=7}
  square = f32[64,64] multiply(product, product)
  activation = f32[64,64] fusion(square, b), kind=kLoop, calls=fused
  zero = f32[] constant(0)
  total = f32[] reduce(activation, zero), dimensions={0,1}, to_apply=sum, control-predecessors={product}
  packed = (f32[]) tuple(total)
  loop = (f32[]) while(packed), condition=test, body=body
  result = f32[] get-tuple-element(loop), index=0
  ROOT out = f32[] abs(result)
}
"""


def layered(layers, activation=lambda layer: "tanh"):
    lines = ["HloModule layers", "ENTRY main {", "w = f32[8,8] parameter(0)", "out_0 = f32[8,8] parameter(1)"]
    for layer in range(1, layers + 1):
        scope = f"jit(f)/layer_{layer}"
        lines += [
            f"dot_{layer} = f32[8,8] dot(out_{layer - 1}, w), lhs_contracting_dims={{1}}, rhs_contracting_dims={{0}}, "
            f'metadata={{op_name="{scope}/dense/dot" source_file="model.py" source_line={layer}}}',
            f'out_{layer} = f32[8,8] {activation(layer)}(dot_{layer}), metadata={{op_name="{scope}/act"}}',
        ]
    return "\n".join([*lines, "}"])


def read(tmp_path, text):
    (tmp_path / "module.hlo").write_text(text)
    return HloKind().read(Source.from_path(tmp_path / "module.hlo"), Options())
