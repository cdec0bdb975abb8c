"""Chrome's trace event JSON as spans per thread. The profile, HLO and include readers all start from here."""

from collections import defaultdict
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

import msgspec

from flames.readers.spans import NO_ARGUMENTS, Arguments, Span, Track
from flames.readers.xla_tracks import without_xla_summaries
from hearth.inputs import Source
from hearth.jsons import Number, read_json
from hearth.units import plural

Id = int | str | float | None
UNTIMED = ()  # in place of a process and thread


class Event(msgspec.Struct, gc=False):
    ph: str = ""
    name: Id = None
    cat: Any = None
    pid: Id = 0
    tid: Id = 0
    id: Id = None
    ts: Number | None = None  # microseconds
    dur: Number | None = None
    tdur: Number | None = None
    sf: Id = None  # a sample's stack frame
    args: Arguments | str | list[Any] | None = None

    @property
    def arguments(self) -> Arguments:
        return self.args if isinstance(self.args, Arguments) else NO_ARGUMENTS


class StackFrame(msgspec.Struct, gc=False):
    name: str = ""
    parent: Id = None


class Document(msgspec.Struct, rename="camel"):
    trace_events: list[Event] = []
    samples: list[Event] = []
    stack_frames: dict[str, StackFrame] = {}


@dataclass
class Trace:
    document: Document
    tracks: list[Track]
    names: dict[tuple[Id, ...], str]  # by (pid,) and by (pid, tid)
    origin: float  # the timestamp, in microseconds, that spans count from
    warnings: list[str]

    def track(self, pid: Id, tid: Id, spans: list[Span]) -> Track:
        pid, tid = str(pid), str(tid)
        process = self.names.get((pid,), f"process {pid}")
        return Track(process, self.names.get((pid, tid)) or self.names.get((pid,), ""), spans, f"{pid}/{tid}")


def read_trace(source: Source) -> Trace:
    """Complete events, begin and end pairs, and clang's Source pairs. Summaries that repeat other time are left out."""
    warnings: list[str] = []
    document = read_json(source.read_utf8(), Document | list[Event], "Chrome trace", warnings)
    if isinstance(document, list):
        document = Document(document)
    names: dict[tuple[Id, ...], str] = {}
    threads: dict[tuple[Id, ...], list[Event]] = defaultdict(list)
    for event in document.trace_events:
        if event.ph in ("X", "B", "E") or (event.cat == "Source" and event.ph in ("b", "e")):
            threads[(event.pid, event.tid) if event.ts is not None else UNTIMED].append(event)
        elif event.ph == "M" and event.arguments.name:
            if event.name == "process_name":
                names[(str(event.pid),)] = str(event.arguments.name)
            elif event.name == "thread_name":
                names[str(event.pid), str(event.tid)] = str(event.arguments.name).strip()
    if untimed := threads.pop(UNTIMED, None):
        warnings.append(f"Left out: {plural(len(untimed), 'event')} with no time.")
    threads = {key: events for key, events in threads.items() if not _is_summary(events)}
    # Chrome stamps some events 0, and a float far from its origin loses the nanoseconds.
    origin = min((event.ts for events in threads.values() for event in events if event.ts), default=0.0)
    pairing = _Pairing(origin)
    trace = Trace(document, [], names, origin, warnings)
    trace.tracks = [trace.track(pid, tid, pairing.spans(events)) for (pid, tid), events in threads.items()]
    pairing.finish(trace.tracks, warnings)
    trace.tracks = without_xla_summaries(trace.tracks)
    return trace


def _is_summary(events: list[Event]) -> bool:
    """clang gives each total a thread of its own, and PyTorch does so for the whole recording."""
    first = events[0]
    is_total = len(events) == 1 and first.ts == 0 and str(first.name).startswith("Total ")
    return is_total or (first.cat == "Trace" and first.pid in ("Spans", "Traces"))


class _Pairing:
    def __init__(self, origin: float) -> None:
        self.origin = origin
        self.unended: dict[int, Span] = {}
        self.stray_ends = 0

    def spans(self, events: list[Event]) -> list[Span]:
        spans: list[Span] = []
        open_spans: list[Span] = []
        open_by_name: dict[str, list[Span]] = defaultdict(list)
        # clang writes a Source's end straight after its start, which pairs them more surely than times do.
        if not any(event.ph == "b" for event in events):
            events.sort(key=attrgetter("ts"))
        for event in events:
            time = round(((event.ts or 0) - self.origin) * 1000)
            name = event.name if type(event.name) is str else "(unnamed)" if event.name is None else str(event.name)
            duration = event.tdur if event.dur is None else event.dur
            if event.ph == "X" and duration is not None and duration >= 0:
                spans.append(Span(name, time, time + round(duration * 1000), event.arguments))
            elif event.ph in "Ee":
                self._end(time, open_by_name[name], open_spans)
            else:
                spans.append(span := Span(name, time, time, event.arguments))
                self.unended[id(span)] = span
                if event.ph != "X":
                    open_spans.append(span)
                    open_by_name[name].append(span)
        return spans

    def _end(self, time: int, *candidates: list[Span]) -> None:
        """An end belongs to the latest open span of its name. Names are optional, so else to the latest of all."""
        for open_spans in candidates:
            while open_spans:
                if span := self.unended.pop(id(open_spans.pop()), None):
                    span.end = max(time, span.start)
                    return
        self.stray_ends += 1

    def finish(self, tracks: list[Track], warnings: list[str]) -> None:
        if self.unended:
            last = max(span.end for track in tracks for span in track.spans)
            for span in self.unended.values():
                span.end = last
            warnings.append(f"{plural(len(self.unended), 'event')} never ended: counted up to the end of the trace.")
        if self.stray_ends:
            warnings.append(f"Left out: {plural(self.stray_ends, 'end event')} with no beginning.")
