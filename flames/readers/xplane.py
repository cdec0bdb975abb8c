"""The xplane.pb of XLA's profiler, from JAX, TensorFlow and PyTorch/XLA."""

from flames.builder import Builder
from flames.model import Profile
from flames.readers.span_profiles import add_tracks
from flames.readers.xspace import read_xspace
from hearth.errors import UnreadableInput
from hearth.inputs import Source


def read(source: Source) -> Profile:
    space = read_xspace(source)
    if not space.tracks:
        raise UnreadableInput(" ".join(["The xplane.pb holds no events.", *space.warnings]))
    builder = Builder("xplane")
    builder.warnings += space.warnings
    add_tracks(builder, space.tracks, "nanoseconds")
    return builder.finish()
