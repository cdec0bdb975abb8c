"""Plain readers of well-formed perf script text and folded stacks, to hold the kernels against."""

import re
from collections import Counter

from flames.kind import ProfileKind
from hearth.inputs import Source
from hearth.options import Options

HEADER = re.compile(
    r" *(?P<comm>.+?) +(?:\d+/)?(?P<tid>\d+)(?: +\[\d+\])?(?: +\d+\.\d+:(?: +(?P<period>\d+))?)?"
    r" +(?P<event>[a-z]\S*): *(?P<frame>.*)"
)
FRAME = re.compile(r"\s*[0-9a-f]+ (?P<name>.*?)(?:\+0x[0-9a-f]+)? \((?P<module>[^()]*(?:\(deleted\))?)\)")


def perf_stacks(text):
    """(event, comm, tid, frames from the root) -> weight"""
    samples = []
    for line in filter(str.strip, text.splitlines()):
        if header := not line.startswith("\t") and HEADER.fullmatch(line):
            samples.append((header, [header["frame"]] if header["frame"] else []))
        else:
            samples[-1][1].append(line)
    stacks = Counter()
    for header, lines in samples:
        names = tuple(FRAME.fullmatch(line)["name"] for line in reversed(lines))
        stacks[header["event"], header["comm"], header["tid"], names] += int(header["period"] or 1)
    return stacks


def folded_stacks(text):
    stacks = Counter()
    for line in filter(str.strip, text.splitlines()):
        stack, count = line.rsplit(" ", 1)
        stacks["samples", "", "", tuple(filter(None, re.split(";(?! _])", stack)))] += float(count)
    return +stacks


def stacks_of(profile):
    """A profile, in the same terms."""
    paths = [(thread.name, thread.id, ()) for thread in profile.threads]
    for parent, frame in list(zip(profile.parent, profile.frame, strict=True))[len(paths) :]:
        name, id, above = paths[parent]
        paths.append((name, id, (*above, profile.frames[frame].name)))
    stacks = Counter()
    for metric in profile.metrics:
        for path, value in zip(paths, metric.values.tolist(), strict=True):
            stacks[metric.name, *path] += value
    return +stacks


def read(text):
    return ProfileKind().read(Source.from_bytes(text.encode() if isinstance(text, str) else text), Options())


def folded(text):
    """Any profile's stacks, in the shortest form to compare."""
    return read(text).export("folded", Options()).decode().splitlines()
