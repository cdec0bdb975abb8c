"""Aggregated stacks, leaf first: DTrace's, where a count follows each, and bpftrace's "@map[stack]: count"."""

import re
from array import array
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

from flames.builder import Builder
from flames.model import FrameKind, Profile
from flames.readers.text_lines import first_lines
from hearth import limits
from hearth.errors import UnreadableInput
from hearth.inputs import Source

COUNT = re.compile(r"\s+\d{1,30}\s*")
DTRACE_FRAME = re.compile(r"\s+(?:[^`\s]+`\S|0x[0-9a-f]+\s*$)")
MAP_START = re.compile(r"@(\w*)\[(.*)")
MAP_END = re.compile(r"(.*)\]: (\d{1,30})")
OFFSET = re.compile(r"\+(?:0x[0-9a-f]+|\d+)$")
PERF_MODE_FRAME = re.compile(r"[0-9a-f]{4,16} (.+?)(?: \(([^()]*)\))?")
KERNEL_MODULES = ("unix", "genunix", "kernel", "mach_kernel")
CUT_SHORT = "The file is cut off: its last stack has no count and was left out, and any later ones are missing."

# The metric, the thread, the lines of the frames from the leaf up, and the count, which is None at a cut.
Stack = tuple[str, str, list[str], int | None]


class _Map:
    def __init__(self) -> None:
        self.frames = array("i")  # all stacks end to end; the rest are by stack
        self.lengths = array("i")
        self.counts = array("d")
        self.threads: list[str] = []


def recognise(source: Source) -> bool:
    lines = first_lines(source)
    return _is_bpftrace(lines) or any(
        DTRACE_FRAME.match(line) and COUNT.fullmatch(following) for line, following in pairwise(lines)
    )


def _is_bpftrace(lines: list[str]) -> bool:
    return any(
        MAP_START.match(line) and not MAP_END.fullmatch(line.rstrip()) and following[0].isspace()
        for line, following in pairwise(lines)
    )


def read(source: Source) -> Profile:
    is_bpftrace = _is_bpftrace(first_lines(source))
    builder = Builder("bpftrace" if is_bpftrace else "dtrace")
    known = _Frames(builder)
    maps: dict[str, _Map] = defaultdict(_Map)
    for metric, thread, lines, count in (_bpftrace_stacks if is_bpftrace else _dtrace_stacks)(source.lines()):
        if count is None:
            builder.warn(CUT_SHORT)
            continue
        rows = maps[metric]
        rows.frames.extend(map(known.__getitem__, reversed(lines)))
        rows.lengths.append(len(lines))
        rows.threads.append(thread)
        rows.counts.append(count)
    # A script's other maps, such as @calls[comm], are no profiles.
    maps = {name: rows for name, rows in maps.items() if rows.frames}
    if not maps:
        raise UnreadableInput("Found no stack with a count. The file may be cut off.")
    limits.METRICS.check(len(maps))
    for name, rows in maps.items():
        leaves = builder.add_stacks(rows.frames, rows.lengths, list(map(builder.thread, rows.threads)))
        metric_name = name if len(maps) > 1 else "samples"
        builder.add_many(leaves, rows.counts, builder.metric(metric_name, "count", sampled=True))
    return builder.finish()


def _dtrace_stacks(lines: Iterator[str]) -> Iterator[Stack]:
    """A key such as execname is indented less than the frames. Blank lines part stack() from ustack()."""
    stack: list[str] = []
    thread, has_begun = "", False
    for line in lines:
        if line.startswith("      ") and "`" in line:
            stack.append(line)
            has_begun = True
        elif not line[:1].isspace() or line.isspace():
            continue
        elif COUNT.fullmatch(line):
            yield "samples", thread, stack, int(line)
            stack, thread = [], ""
        elif line.startswith(("      ", "\t")) or DTRACE_FRAME.match(line):
            stack.append(line)
        elif not re.match(r"\s*\d+\s+\d+\s", line):  # the CPU and id of the probe that fired
            thread = line.strip()
    if stack and has_begun:
        yield "samples", thread, stack, None


def _bpftrace_stacks(lines: Iterator[str]) -> Iterator[Stack]:
    """A key may hold a kernel stack, a user stack and plain values such as comm, with commas between them."""
    metric = ""
    stack: list[str] = []
    keys: list[str] = []
    for line in lines:
        if metric and line[:1].isspace():
            stack.append(line)
            continue
        if start := MAP_START.match(line):
            metric, line, stack, keys = f"@{start[1]}", start[2], [], []
        if not metric:
            continue
        end = MAP_END.fullmatch(line.rstrip())
        keys += filter(None, map(str.strip, (end[1] if end else line).split(",")))
        if end:
            yield metric, ", ".join(keys), stack, int(end[2])
        # A histogram's bars follow its key.
        if end or line.rstrip().endswith("]:"):
            metric = ""
    if metric:
        yield metric, "", stack, None


class _Frames(dict[str, int]):
    """The frame of each line, which is parsed once."""

    def __init__(self, builder: Builder) -> None:
        self.builder = builder

    def __missing__(self, line: str) -> int:
        name, module = line.strip(), ""
        if self.builder.format == "dtrace":
            module = name.partition("`")[0] if "`" in name else ""
        elif found := PERF_MODE_FRAME.fullmatch(name):
            name, module = found[1], found[2] or ""
        kind = FrameKind.KERNEL if module in KERNEL_MODULES else FrameKind.NORMAL
        self[line] = self.builder.frame(OFFSET.sub("", name), module=module, kind=kind) if name else -1
        return self[line]
