"""V8's sampling heap profile, from `node --heap-prof` and DevTools."""

import msgspec

from flames.builder import Builder
from flames.model import Profile
from flames.readers.v8_cpu import Node, flatten, frames_of
from hearth.inputs import Source
from hearth.jsons import read_json


class Sample(msgspec.Struct, gc=False):
    pass


class Recording(msgspec.Struct):
    head: Node
    samples: list[Sample] = []


def read(source: Source) -> Profile:
    builder = Builder("v8-heapprofile")
    recording = read_json(source.read_utf8(), Recording, "V8 heap profile", builder.warnings)
    nodes, parent = flatten(recording.head)
    sizes = [node.self_size for node in nodes]
    builder.metric("selfSize", "bytes")
    builder.add_many(builder.add_nodes(parent, frames_of(builder, nodes)), sizes)
    builder.count_samples(len(recording.samples) or sum(map(bool, sizes)))
    return builder.finish()
