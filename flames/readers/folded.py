"""Folded stacks: "main;work;leaf 12", or with two counts as difffolded.pl writes them."""

import re
from dataclasses import dataclass

import numpy as np

from flames.builder import Builder
from flames.model import FrameKind, Profile, Values
from flames.readers.stack_tables import place_in
from flames.readers.text_lines import NUMBER, first_lines, skipped_lines
from flames.scanning.blocks import scan_blocks
from flames.scanning.characters import NEWLINE, NO_NUMBER
from flames.scanning.folded_lines import RECORD_FIELDS, scan_folded
from flames.scanning.stacks import Stacks
from hearth.errors import UnreadableInput
from hearth.inputs import CUT_OFF, HEAD_BYTES, Source

MARKS = {"_[k]": FrameKind.KERNEL, "_[j]": FrameKind.JIT, "_[i]": FrameKind.INLINED}
# async-profiler's marks for interpreted and C1-compiled Java
KINDS = {**MARKS, "_[0]": FrameKind.NORMAL, "_[1]": FrameKind.JIT}
MOST_TITLE_LINES = 4
LEAST_PERIOD = 1000
# A blank line sets a title apart, unless the next line has one too.
WORDS_AND_NUMBER = re.compile(
    r"\s*+(?P<words>(?!#|//)[^;\n]{1,100} [^;\n]{0,100}[^;\s\d)\]>]) +\d+ *\n(?P<gap>\s*\n(?=.++\n(?! *\n)))?"
)
FIRST_LINE = re.compile(rb"\S[^\n]*")


def recognise(source: Source) -> bool:
    lines = first_lines(source)
    if "\0" in source.head_text[:4096]:
        return False
    if not lines:
        return len(source.head) == HEAD_BYTES and ";" in source.head_text
    stacks = [line for line in lines if _counts_in(line)]
    others = len(lines) - len(stacks)
    return len(stacks) > others or (others <= MOST_TITLE_LINES and any(re.search(r";\S", line) for line in stacks))


def read(source: Source) -> Profile:
    lines = first_lines(source)
    doubtful = _doubtful_title(source, lines)
    # A name may end in a number, so a file has two columns only if every line does.
    has_two = {_counts_in(line) for line in (lines[1:] if doubtful else lines)} - {0} == {2}
    has_title = bool(doubtful and (doubtful["gap"] or (has_two and _counts_in(lines[0]) == 1)))
    profile = (has_two and _read(source, 2, has_title)) or _read(source, 1, has_title)
    if not profile:
        raise UnreadableInput('No line is a folded stack, which ends in a space and a count, as "main;work 12" does.')
    if doubtful:
        fate = "was left out as a title" if has_title else "was counted as a stack. If it is a title, put # before it"
        profile.warnings.append(f"The first line, {lines[0].strip()[:80]!r}, {fate}.")
    return profile


def _doubtful_title(source: Source, lines: list[str]) -> re.Match[str] | None:
    """A first line such as "Profile of build 1234", where the stacks below have callees and other roots."""
    found = WORDS_AND_NUMBER.match(source.head_text)
    roots = {line.partition(";")[0].strip() for line in lines if ";" in line}
    return found if found and roots and found["words"] not in roots else None


def _counts_in(line: str) -> int:
    words = f"stack{line}".rsplit(None, 2)[:0:-1]
    return next((count for count, word in enumerate(words) if not NUMBER.fullmatch(word)), len(words))


@dataclass
class _Tally:
    """Sums the counts of equal stacks, and remembers the lines that had too few."""

    skipped: int = 0
    first_skipped: int = 0
    last_skipped: int = 0
    has_one_column: bool = False

    def condense(self, records: Values) -> Values:
        leaf, line, last, before = records
        is_stack = last != NO_NUMBER
        if len(skipped := line[~is_stack]):
            self.skipped += len(skipped)
            self.first_skipped, self.last_skipped = self.first_skipped or int(skipped[0]), int(skipped[-1])
        self.has_one_column |= bool((before[is_stack] == NO_NUMBER).any())
        group = leaf[is_stack].astype(np.intp) + 1
        used = np.flatnonzero(np.bincount(group))
        sums = [np.bincount(group, counts[is_stack])[used] for counts in (last, before)]
        return np.array([used - 1, np.zeros(len(used)), *sums])


def _read(source: Source, columns: int, has_title: bool) -> Profile | None:
    tally = _Tally()
    stacks = Stacks(scan_folded, RECORD_FIELDS, tally.condense)

    def scan(text: bytearray, start: int, end: int, is_last: bool) -> int:
        nonlocal has_title
        if has_title and (title := FIRST_LINE.search(text, start, end)):
            text[title.start() : title.end()], has_title = b" " * len(title[0]), False
        if is_last and CUT_OFF in source.warnings:
            end = max(start, text.rfind(NEWLINE, start, end))  # the last count may have lost digits
        return stacks.scan(text, start, end, is_last, columns)

    scan_blocks(source, scan)
    parent, label, records = stacks.columns()
    leaf, _, last, before = tally.condense(records)
    if not len(leaf) or (columns == 2 and tally.has_one_column):
        return None
    builder = Builder("folded-diff" if columns == 2 else "folded")
    if ends_badly := tally.last_skipped == stacks.lines:
        builder.warn(f"The last line, {stacks.lines:,}, has no count and was left out. The file may be cut off.")
    if skipped := tally.skipped - ends_badly:
        builder.warn(skipped_lines(skipped, tally.first_skipped, "a stack and a count"))
    frames = [_frame(builder, text) for text in stacks.strings.texts()]
    nodes = np.append(builder.add_nodes(parent, np.array(frames, np.int32)[label]), builder.thread())
    leaves = nodes[leaf.astype(np.intp)]
    for name, values in ({"before": before, "after": last} if columns == 2 else {"samples": last}).items():
        metric = builder.metric(name, "count")
        builder.add_many(leaves, values, metric)
        if samples := _samples(values):
            builder.count_samples(samples, metric)
    return builder.finish(columns - 1)


def _frame(builder: Builder, text: str) -> int:
    name, kind = text.strip(), FrameKind.NORMAL
    if name[-4:] in KINDS and name[:-4]:
        name, kind = name[:-4], KINDS[name[-4:]]
    file, line = place_in(name) if ":" in name and ")" in name else ("", 0)
    return builder.frame(name, file, line, "", kind) if name else -1


def _samples(counts: Values) -> float | None:
    """stackcollapse-perf.pl multiplies each count by the sampling period."""
    if counts.max() >= 2**53 or (counts != np.rint(counts)).any():
        return None
    period = int(np.gcd.reduce(counts.astype(np.int64)))
    return float(counts.sum()) / (period if period >= LEAST_PERIOD and counts.max() > period else 1)
