"""V8's CPU profile, from `node --cpu-prof`, Deno and Chrome's DevTools, in its present and its nested old layout."""

from functools import cache, partial
from typing import Annotated
from urllib.parse import unquote

import msgspec
import numpy as np

from flames.builder import Builder
from flames.model import Indexes, Profile, Values
from flames.readers.stack_tables import add_table, rows_of
from hearth.inputs import Source
from hearth.jsons import Number, read_json

NodeId = Annotated[int, msgspec.Meta(ge=-1, lt=2**53)]


class CallFrame(msgspec.Struct, rename="camel", frozen=True, gc=False):
    function_name: str = ""
    url: str = ""
    line_number: int = -1  # from 0


class Node(CallFrame, frozen=True, gc=False):
    """The old layouts have a call frame's fields on the node, and nodes as children."""

    id: NodeId = -1
    call_frame: CallFrame | None = None
    parent: NodeId = -1
    children: "list[NodeId | Node]" = []
    hit_count: Number = 0
    self_size: Number = 0


class Recording(msgspec.Struct, rename="camel"):
    nodes: list[Node] = []
    head: Node | None = None
    samples: list[NodeId] = []
    start_time: Number = 0
    time_deltas: list[Number] = []
    timestamps: list[Number] = []


def read(source: Source) -> Profile:
    builder = Builder("cpuprofile")
    recording = read_json(source.read_utf8(), Recording, "V8 CPU profile", builder.warnings)
    add_recording(builder, recording, builder.thread())
    return builder.finish()


def add_recording(builder: Builder, recording: Recording, root: int, time_metric: str = "duration") -> None:
    nodes, parent = flatten(recording.head) if recording.head else (recording.nodes, _parents(recording.nodes))
    frames = frames_of(builder, nodes)
    if not recording.samples:
        leaves = add_table(builder, parent, frames, np.arange(len(nodes)), root)
        builder.add_many(leaves, [node.hit_count for node in nodes], builder.metric("samples", "count", sampled=True))
        return
    leaves = add_table(builder, parent, frames, rows_of([node.id for node in nodes], recording.samples), root)
    times = np.array(recording.timestamps) if recording.timestamps else np.cumsum(recording.time_deltas)
    add_samples(builder, leaves, times + (0 if recording.timestamps else recording.start_time), time_metric)


def add_samples(builder: Builder, leaves: Indexes, microseconds: Values, time_metric: str) -> None:
    """One thread's samples. As in DevTools, each lasts until the next."""
    samples = builder.metric("samples", "count", sampled=True)
    if len(microseconds) < len(leaves):
        builder.warn("The file lacks the times of some samples, so samples are only counted.")
        builder.add_many(leaves, 1, samples)
        return
    order = np.argsort(microseconds[: len(leaves)], kind="stable")
    leaves, microseconds = leaves[order], microseconds[order]
    gaps = np.diff(microseconds)
    gaps = np.append(gaps, np.median(gaps) if len(gaps) else 0)
    builder.add_many(leaves, 1, samples, microseconds / 1e6, gaps / 1e6)
    durations = builder.metric(time_metric, "microseconds", sampled=True)
    builder.add_many(leaves, gaps, durations, microseconds / 1e6, gaps / 1e6)


def flatten(head: Node) -> tuple[list[Node], Indexes]:
    """A nested tree's nodes, and the row of each one's parent."""
    nodes, parent = [head], [-1]
    for row, node in enumerate(nodes):
        for child in node.children:
            if isinstance(child, Node):
                nodes.append(child)
                parent.append(row)
    return nodes, np.array(parent, np.int32)


def frames_of(builder: Builder, nodes: list[Node]) -> Indexes:
    """-1 for V8's own root."""
    frame_of = cache(partial(_frame, builder))
    # The old layouts count lines from 1.
    given = (node.call_frame or CallFrame(node.function_name, node.url, node.line_number - 1) for node in nodes)
    return np.fromiter(map(frame_of, given), np.int32, len(nodes))


def _frame(builder: Builder, frame: CallFrame) -> int:
    if frame.function_name == "(root)" and not frame.url:
        return -1
    file = unquote(frame.url.removeprefix("file://")) if frame.url.startswith("file://") else frame.url
    return builder.frame(frame.function_name or "(anonymous)", file, frame.line_number + 1)


def _parents(nodes: list[Node]) -> Indexes:
    """A file lists each node's children, and a trace names each node's parent."""
    callers = {child: node.id for node in nodes for child in node.children if isinstance(child, int)}
    rows = rows_of([node.id for node in nodes], [callers.get(node.id, node.parent) for node in nodes])
    return rows.astype(np.int32)
