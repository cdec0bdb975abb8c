"""The text of `perf script`, with any choice of fields."""

import re

import numpy as np
from numpy.typing import NDArray

from flames.builder import Builder
from flames.model import FrameKind, Indexes, Profile, Values
from flames.names import unknown_in
from flames.readers.stack_tables import LOST, lost_frame
from flames.readers.text_lines import first_lines, skipped_lines
from flames.scanning.blocks import scan_blocks
from flames.scanning.characters import NEWLINE, NO_NUMBER
from flames.scanning.perf_lines import RECORD_FIELDS, REMARK, scan_perf
from flames.scanning.recent import empty_caches
from flames.scanning.stacks import Stacks
from hearth import limits
from hearth.errors import UnreadableInput
from hearth.inputs import CUT_OFF, Source

Mask = NDArray[np.bool_]
LONGEST_TASK = 200
MODE = " +[KUHGgMESp]{1,3}"  # the field `misc`
HEADER = re.compile(
    rf"\d\]? +(?:\d+\.\d+: +(?:\d+ +)?)?[A-Za-z][^ ]*:(?:\s*$| +[0-9a-f]+ )|\d\]?(?:{MODE})? +\d+\.\d+: "
)
FRAME = re.compile(r"(?:\t *| {2,}|(?=f{4}))[0-9a-f]{1,16} \S")
WITH_MODULE = re.compile(r" \((?:[/\[][^()]*(?:\(deleted\))?|inlined|unknown)\)\s*$")
CPU_AND_MODE = re.compile(rf"(?: +\[-?\d+\])?(?:(?<=[\d\]]){MODE})?$")
THREAD_ID = re.compile(r"(?:^| )(?:-?\d+/)?(-?\d+)$")
ENDS_IN_ID = re.compile(r"\d\]?\s*$")
UNTIMED_PERIOD = re.compile(r"(.*\S |)( *\d+) *")
SOURCE_LINE = re.compile(r"(.+?):(\d{1,9})(?: \(discriminator \d+\))?(?: \(inlined\))?")
KERNEL_MODULE = re.compile(r"\[(?:guest\.)?kernel|.*/vmlinu[xz]|.*\.ko(?:\.\w+)?$")
JIT_MODULE = re.compile(r"perf-\d+\.map$|jitted-\d+-\d+\.so$|^\[JIT")
INLINING_ARROW = re.compile(r"(?<=[\w>])(?<!operator)->(?=[\w$/]+[;.:])")
CUT_SHORT = "The file is cut off: its last sample is incomplete, and any later ones are missing."
PERIOD_COLUMNS = 10


def recognise(source: Source) -> bool:
    lines = first_lines(source)
    frames = [line for line in lines if FRAME.match(line) or WITH_MODULE.search(line[-LONGEST_TASK:])]
    headers = [line for line in lines if HEADER.search(line, 0, LONGEST_TASK)]
    has_modules = any(WITH_MODULE.search(line[-LONGEST_TASK:]) and re.search("[0-9a-f] ", line) for line in frames)
    is_telling = headers or has_modules or any(line[0] == "\t" and len(line.split()[0]) > 2 for line in frames)
    return bool(is_telling) and 2 * len({*frames, *headers}) >= len(set(lines))


def read(source: Source) -> Profile:
    builder = Builder("perf-script")
    stacks = Stacks(scan_perf, RECORD_FIELDS)
    caches = empty_caches()

    def scan(text: bytearray, start: int, end: int, is_last: bool) -> int:
        if is_last and (mended := _mended(source, text[start:end])) is not None:
            builder.warn(CUT_SHORT)
            text, start, end = mended, 0, len(mended)
        return stacks.scan(text, start, end, is_last, *caches)

    scan_blocks(source, scan)
    texts, tags = stacks.strings.texts(), stacks.strings.tags()
    parent, label, (leaf, line, task, event, time, period) = stacks.columns()
    leaf, task, event = (column.astype(np.int32) for column in (leaf, task, event))
    has_frames = parent[leaf] >= 0
    is_sample = _samples(texts, task, event, time != NO_NUMBER, has_frames)
    if not is_sample.any():
        raise UnreadableInput("Found no samples in this perf script text.")
    # What stands above the first sample is a title, unless it has frames.
    if len(skipped := line[~is_sample & (has_frames | (line > line[is_sample][0]))]):
        builder.warn(skipped_lines(len(skipped), int(skipped[0]), "the header of a sample"))
    if is_sample.sum() > 1 and not task[is_sample][1:].any():
        label[parent < 0] = task[:] = 0  # only the first has a header, which is a title
    roots, periods = _threads(builder, texts, task[is_sample], is_timed=bool((time != NO_NUMBER).any()))
    nodes = _nodes(builder, texts, tags, parent, label, roots)[leaf]
    period = np.where(period == NO_NUMBER, periods[task], period)
    names = {number: texts[number].removesuffix(":") or "samples" for number in _distinct(event[is_sample])}
    limits.METRICS.check(len(set(names.values())))
    for name in dict.fromkeys(names.values()):
        if not name.startswith("PERF_RECORD_"):
            chosen = is_sample & np.isin(event, [number for number in names if names[number] == name])
            _add_event(builder, name, nodes[chosen], period[chosen], time[chosen])
    return builder.finish()


def _mended(source: Source, text: bytearray) -> bytearray | None:
    """If the text was cut inside a sample, the same with a placeholder for the callers that were lost."""
    whole, _, last = text.rpartition(b"\n")
    if CUT_OFF not in source.warnings:
        has_modules = any(WITH_MODULE.search(line[-LONGEST_TASK:]) for line in first_lines(source))
        ending = last[-LONGEST_TASK:].decode("utf-8", "replace")
        is_indent = last.startswith(b"\t ") and last.isspace()  # of a frame whose address never came
        if not is_indent and (not last.strip() or not has_modules or WITH_MODULE.search(ending)):
            return None
    in_stack = last[:1] in b"\t " and FRAME.match(whole[whole.rfind(NEWLINE) + 1 :].decode("utf-8", "replace"))
    return whole + (f"\n\t0 {LOST}+0x0\n".encode() if in_stack or last.startswith(b"\t") else b"\n")


def _samples(texts: list[str], task: Indexes, event: Indexes, is_timed: Mask, has_frames: Mask) -> Mask:
    """Which records are samples. The others are titles, messages that got mixed in, and frames with no header."""
    if is_timed.any():
        return is_timed
    has_id = np.zeros(len(texts), bool)
    has_id[[number for number in _distinct(task) if ENDS_IN_ID.search(texts[number][-LONGEST_TASK:])]] = True
    is_sample: Mask = has_id[task] & (has_frames | (event > 0))
    # Where some header has no id, the others only look as if they had, like "python3".
    return is_sample if is_sample.any() and is_sample[has_frames & (task > 0)].all() else has_frames


def _threads(builder: Builder, texts: list[str], task: Indexes, *, is_timed: bool) -> tuple[Indexes, Values]:
    """For each string that is a task: its thread's root and, in text without times, the period that ends it."""
    roots, periods = np.zeros(len(texts), np.int32), np.full(len(texts), NO_NUMBER)
    for number in _distinct(task):
        text = texts[number][:LONGEST_TASK]
        found = None if is_timed else UNTIMED_PERIOD.fullmatch(text)
        if found and len(found[2]) >= PERIOD_COLUMNS:
            text, periods[number] = found[1], int(found[2])
        name = CPU_AND_MODE.sub("", text.strip())
        found = THREAD_ID.search(name)
        roots[number] = builder.thread(name[: found.start()].rstrip(), found[1]) if found else builder.thread(name)
    return roots, periods


def _nodes(
    builder: Builder, texts: list[str], tags: list[int], parent: Indexes, label: Indexes, roots: Indexes
) -> Indexes:
    """The node of each row. A row at the top is a task; a remark is the parent of the frame that it describes."""
    symbols = [(number, 0) for number, tag in enumerate(tags) if number and tag >= 0]
    keys = np.full(len(texts), -1, np.int32)
    keys[[number for number, _ in symbols]] = np.arange(len(symbols))
    key = keys[label]
    if remarks := [number for number, tag in enumerate(tags) if tag == REMARK]:
        described = np.flatnonzero((key >= 0) & np.isin(label[parent], remarks))
        pairs, pair = np.unique(label[described].astype(np.int64) << 32 | label[parent[described]], return_inverse=True)
        key[described] = len(symbols) + pair
        symbols += [divmod(both, 1 << 32) for both in pairs.tolist()]
    modules = {tag: _module(texts[tag // 2], in_kernel=tag % 2 == 1) for tag in set(tags) if tag >= 0}
    chains = [_frames(builder, texts[number], *modules[tags[number]], texts[remark]) for number, remark in symbols]
    chains.append([-1])
    frames = np.array([frame for chain in chains for frame in chain], np.int32)
    if len(frames) == len(chains):
        return builder.add_nodes(parent, frames[key], roots[label])
    # A row that names a chain of inlined calls becomes a row for each.
    chain_lengths = np.array(list(map(len, chains)))
    lengths = chain_lengths[key]
    ends = np.cumsum(lengths)
    above = np.arange(-1, ends[-1] - 1)
    above[ends - lengths] = np.where(parent < 0, -1, ends[parent] - 1)
    places = np.repeat(np.cumsum(chain_lengths)[key] - ends, lengths) + np.arange(ends[-1])
    nodes: Indexes = builder.add_nodes(above, frames[places], np.repeat(roots[label], lengths))[ends - 1]
    return nodes


def _distinct(numbers: Indexes) -> list[int]:
    found: list[int] = np.flatnonzero(np.bincount(numbers)).tolist()
    return found


def _module(module: str, *, in_kernel: bool) -> tuple[str, FrameKind]:
    if module == "inlined":
        return "", FrameKind.INLINED
    if KERNEL_MODULE.match(module) or (in_kernel and not module.startswith(("/", "[unknown", "[vsyscall"))):
        return module, FrameKind.KERNEL
    return module, FrameKind.JIT if JIT_MODULE.search(module) else FrameKind.NORMAL


def _frames(builder: Builder, name: str, module: str, kind: FrameKind, remark: str) -> list[int]:
    if name == LOST:
        return [lost_frame(builder)]
    if name in ("", "[unknown]"):
        name = unknown_in(module)
    file, line = "", 0
    if remark and (place := SOURCE_LINE.fullmatch(remark)) and place[1] != "??":
        file, line = place[1], int(place[2])
    if remark.endswith("(inlined)"):
        kind = FrameKind.INLINED
    if kind != FrameKind.JIT:
        return [builder.frame(name, file, line, module, kind)]
    # perf-map-agent writes the methods that the JVM inlined as "outer->inner".
    outer, *inlined = INLINING_ARROW.split(name)
    frames = [builder.frame(outer, file, line, module, kind)]
    return frames + [builder.frame(inner, "", 0, module, FrameKind.INLINED) for inner in inlined]


def _add_event(builder: Builder, name: str, nodes: Indexes, period: Values, time: Values) -> None:
    has_period = period != NO_NUMBER
    metric = builder.metric(name, "period" if has_period.any() else "count", sampled=True)
    builder.add_many(nodes, np.where(has_period, period, 1), metric, np.where(time == NO_NUMBER, np.nan, time))


def warm_up() -> None:
    read(Source.from_bytes(b"app 1 1.0: cycles:\n\t1 main (/app)\n"))
