"""A profile in other tools' formats: folded stacks, pprof and speedscope."""

import gzip
from collections.abc import Iterator

import msgspec
import numpy as np
from numpy.typing import NDArray

from flames import tree
from flames.functions import plain_number
from flames.model import Frame, FrameKind, Indexes, Metric, Profile, Values
from flames.readers.folded import MARKS
from hearth import limits
from hearth.errors import BadRequest
from hearth.units import SECONDS_PER

SEPARATORS = str.maketrans(";\r\n", ":  ")
MARK_OF = {kind: mark for mark, kind in MARKS.items()}
THREAD_FIRST = ("perf-script", "dtrace", "bpftrace")
SPEEDSCOPE_SCHEMA = "https://www.speedscope.app/file-format-schema.json"
BYTES_PER_STACK_ENTRY = 8


def export(profile: Profile, metric: Metric, extension: str) -> bytes:
    writers = {"folded": _folded, "pb.gz": _pprof, "speedscope.json": _speedscope}
    if extension not in writers:
        raise BadRequest(f"A profile has no export {extension!r}.")
    return writers[extension](profile, metric)


def _stacks(parent: Indexes, label: Indexes, wanted: NDArray[np.bool_]) -> Iterator[tuple[int, list[int]]]:
    """Each wanted node with the labels from its root down, the root's own left out."""
    depths = tree.depths(parent)
    # Stacks repeat their callers, so a small tree can stand for a huge file.
    limits.DOCUMENT_BYTES.check(float(depths[wanted].sum(dtype=np.int64)) * BYTES_PER_STACK_ENTRY)
    order = tree.preorder(parent)
    path: list[int] = []
    columns = (column.tolist() for column in (order, depths[order], label[order], wanted[order]))
    for node, depth, own, is_wanted in zip(*columns, strict=True):
        path[max(depth - 1, 0) :] = [own] if depth else []
        if is_wanted:
            yield node, path.copy()


def _folded(profile: Profile, metric: Metric) -> bytes:
    names: dict[str, int] = {}
    texts = [_folded_name(frame, profile.format) for frame in profile.frames]
    frame_labels = np.array([names.setdefault(text, len(names)) for text in texts], np.int32)
    threads = [thread.name.translate(SEPARATORS) * (profile.format in THREAD_FIRST) for thread in profile.threads]
    thread_labels = [names.setdefault(name, len(names)) if name else -1 for name in threads]
    labels = np.concatenate([[0], thread_labels, frame_labels[profile.frame[len(threads) :]]])
    parent, label, place = tree.merge(np.append(-1, profile.parent + 1), labels, 1)
    values = tree.sum_by(place[1:], metric.values, len(parent))
    encoded = [name.encode() for name in names]
    lengths = np.array([*map(len, encoded), 0], np.float64)[label] + 1
    limits.DOCUMENT_BYTES.check(tree.path_sums(parent, lengths)[values != 0].sum())
    lines = [
        b"%s %s\n" % (b";".join(map(encoded.__getitem__, stack)), _decimal(values[node]))
        for node, stack in _stacks(parent, label, values != 0)
    ]
    return b"".join(sorted(lines))


def _folded_name(frame: Frame, format: str) -> str:
    """Spelled as each format's usual converter does, since scripts that read folded stacks expect that."""
    if format.startswith("folded"):
        return frame.name + MARK_OF.get(frame.kind, "")
    is_marked = format == "perf-script" and frame.kind == FrameKind.INLINED
    return (frame.name.translate(SEPARATORS) or "(anonymous)") + (MARK_OF[frame.kind] if is_marked else "")


def _decimal(value: float) -> bytes:
    """Never with an exponent, which flamegraph.pl cannot read."""
    number = plain_number(value)
    return (str(number) if isinstance(number, int) else np.format_float_positional(number, trim="-")).encode()


def _pprof(profile: Profile, shown: Metric) -> bytes:
    from flames.readers.pprof_schema import ProfileMessage

    strings = {"": 0}

    def text(string: str) -> int:
        return strings.setdefault(string, len(strings))

    message = ProfileMessage(default_sample_type=text(shown.name))
    columns = []
    for metric in profile.metrics:
        unit, values = _whole_numbers(metric)
        message.sample_type.add(type=text(metric.name), unit=text(unit))
        columns.append(values)
    mappings: dict[str, int] = {}
    functions: dict[tuple[str, str], int] = {}
    for number, frame in enumerate(profile.frames, 1):
        mapping = mappings.setdefault(frame.module, len(mappings) + 1)
        function = functions.setdefault((frame.name, frame.file), len(functions) + 1)
        message.location.add(id=number, mapping_id=mapping).line.add(function_id=function, line=frame.line)
    for module, number in mappings.items():
        message.mapping.add(id=number, filename=text(module), has_functions=True)
    for (name, file), number in functions.items():
        message.function.add(id=number, name=text(name), system_name=text(name), filename=text(file))
    rows, threads = np.transpose(columns), tree.roots(profile.parent)
    for node, stack in _stacks(profile.parent, profile.frame + 1, np.count_nonzero(rows, axis=1) > 0):
        sample = message.sample.add(location_id=stack[::-1], value=rows[node].tolist())
        if label := profile.threads[threads[node]].label:
            sample.label.add(key=text("thread"), str=text(label))
    message.string_table.extend(string.encode() for string in strings)
    return gzip.compress(message.SerializeToString(), 4, mtime=0)


def _whole_numbers(metric: Metric) -> tuple[str, NDArray[np.int64]]:
    """pprof holds integers alone, so fractions go in a finer unit."""
    unit, values = metric.unit, metric.values
    if (values != np.rint(values)).any():
        is_time = unit in SECONDS_PER
        unit, values = ("nanoseconds", values * SECONDS_PER[unit] * 1e9) if is_time else (f"micro{unit}", values * 1e6)
    if np.abs(values).max() >= 2**63:
        raise BadRequest(f"The metric {metric.name} has a value that is too large for pprof.")
    return unit, np.rint(values).astype(np.int64)


def _speedscope(profile: Profile, metric: Metric) -> bytes:
    nodes, weights = _in_time_order(metric)
    wanted = np.zeros(len(profile.parent), bool)
    wanted[nodes] = True
    depths = tree.depths(profile.parent)[nodes]
    limits.DOCUMENT_BYTES.check(float(depths.sum(dtype=np.int64)) * BYTES_PER_STACK_ENTRY)
    stacks = {
        node: msgspec.Raw(msgspec.json.encode(stack)) for node, stack in _stacks(profile.parent, profile.frame, wanted)
    }
    by_thread: dict[int, tuple[list[msgspec.Raw], list[float]]] = {}
    threads = tree.roots(profile.parent)[nodes]
    for thread, node, weight in zip(threads.tolist(), nodes.tolist(), weights.tolist(), strict=True):
        samples, sample_weights = by_thread.setdefault(thread, ([], []))
        samples.append(stacks[node])
        sample_weights.append(plain_number(weight))
    profiles = [
        {
            "type": "sampled",
            "name": profile.threads[thread].label or metric.name,
            "unit": metric.unit if metric.unit in (*SECONDS_PER, "bytes") else "none",
            "startValue": 0,
            "endValue": sum(sample_weights),
            "samples": samples,
            "weights": sample_weights,
        }
        for thread, (samples, sample_weights) in sorted(by_thread.items()) or [(0, ([], []))]
    ]
    shared = {"frames": list(map(_speedscope_frame, profile.frames))}
    return msgspec.json.encode(
        {"$schema": SPEEDSCOPE_SCHEMA, "exporter": "Hearth", "shared": shared, "profiles": profiles}
    )


def _in_time_order(metric: Metric) -> tuple[Indexes, Values]:
    """The timeline's rows where they hold the whole metric, else each stack once."""
    if metric.timeline and np.isclose(metric.timeline.value.sum(), metric.total, 1e-9, 0):
        return metric.timeline.node, metric.timeline.value
    nodes = np.flatnonzero(metric.values).astype(np.int32)
    return nodes, metric.values[nodes]


def _speedscope_frame(frame: Frame) -> dict[str, object]:
    place = {"file": frame.file, "line": frame.line}
    return {"name": frame.name, **{key: value for key, value in place.items() if value}}
