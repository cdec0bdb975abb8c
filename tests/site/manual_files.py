"""The files that the manual's commands name, with the nodes, modules and passes that they ask for."""

import io
import re
import zipfile
from fnmatch import fnmatch

from profiler_site.demo.headers import engine_sources
from profiler_site.demo.profiles import cpu_profile
from tests.flames.formats.samples import BINARY, TEXT
from tests.hlo.samples import tar
from tests.includes.support import database, write

PERF = "app 7 1.000001: 1000 cycles:\n\t401000 work+0x1 (/app)\n\t402000 main+0x2 (/app)\n\n"
MODULE = """HloModule jit_train_step
body.12 {
  state = f32[4,4] parameter(0)
  ROOT next = f32[4,4] negate(state)
}
fused {
  inner = f32[4,4] parameter(0)
  ROOT activation = f32[4,4] tanh(inner)
}
ENTRY main {
  x = f32[4,4] parameter(0)
  dot.1 = f32[4,4] dot(x, x), lhs_contracting_dims={1}, rhs_contracting_dims={0}
  product.2 = f32[4,4] call(dot.1), to_apply=body.12
  fusion.42 = f32[4,4] fusion(product.2), kind=kLoop, calls=fused
  ROOT add.7 = f32[4,4] add(fusion.42, x)
}
"""
CHANGED_MODULE = MODULE.replace("tanh", "sine")
PASSES = (
    "before_optimizations",
    "0003.after_layout.after_layout-assignment.before_fusion",
    "0004.after_layout.after_fusion.before_dce",
    "cpu_after_optimizations",
)


def folded(seed):
    return cpu_profile(seed, sorts_keys=False, copies_cart=False)


def sources(is_heavier):
    with zipfile.ZipFile(io.BytesIO(engine_sources(item_has_patterns=is_heavier))) as archive:
        return {name.removeprefix("engine/"): archive.read(name) for name in archive.namelist()}


def each(names, content):
    return dict.fromkeys(names.split(), content)


FILES = {
    **{f"{folder}/{seed}.folded": folded(seed) for folder in ("runs", "main") for seed in range(6)},
    **each("before.folded after.folded new.folded cpu.folded before.txt after.txt", folded(6)),
    # A real perf.data needs perf. tests/flames records one.
    **each("perf.txt cpu.perf cpu.perf.txt perf.data", PERF),
    **each("cpu.pprof cpu.pb.gz", BINARY["pprof"]),
    **each("cpu.cpuprofile cpu-1.cpuprofile cpu-2.cpuprofile", TEXT["cpuprofile"]),
    "cpu.jfr": BINARY["jfr"],
    "host.xplane.pb": BINARY["xplane"],
    **each("model.hlo step.hlo before.hlo main.hlo old.hlo", MODULE),
    **each("after.hlo branch.hlo new.hlo", CHANGED_MODULE),
    **{
        f"{folder}/module_0001.jit_train_step.{name}.txt": MODULE
        for folder in ("dump", "old-dump", "new-dump")
        for name in PASSES
    },
    "engine.zip": engine_sources(item_has_patterns=False),
    "base.tar.gz": tar(sources(is_heavier=False)),
    "head.tar.gz": tar(sources(is_heavier=True)),
}


def write_files(folder, commands):
    """Those that the commands name, in a folder that is a C++ project."""
    named = {word.partition("/")[0] for command in commands for word in re.split("[ @]", command)}
    files = {path: FILES[path] for path in FILES if any(fnmatch(path.partition("/")[0], name) for name in named)}
    project = sources(is_heavier=False)
    return write(folder, files | project | database(folder, project))
