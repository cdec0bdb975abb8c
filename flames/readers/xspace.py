"""The xplane.pb of XLA's profiler, as spans per thread and the HLO modules that it embeds."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from flames.readers.spans import NO_ARGUMENTS, Arguments, Span, Track
from flames.readers.xla_tracks import without_xla_summaries
from hearth.inputs import Source
from hearth.protos import message_classes, parse

SCHEMA = {
    "Space": "1 repeated Plane planes; 2 repeated string errors",
    "Plane": """1 int64 id; 2 string name; 3 repeated Line lines; 4 repeated EventEntry event_metadata;
        5 repeated StatEntry stat_metadata""",
    "Line": "1 int64 id; 2 string name; 3 int64 timestamp_ns; 4 repeated Event events; 11 string display_name",
    # Stats stay encoded, so that the many unwanted ones cost nothing and repeated ones are decoded once.
    "Event": "1 int64 metadata_id; 2 int64 offset_ps; 3 int64 duration_ps; 4 repeated bytes stats",
    "Stat": """1 int64 metadata_id; 3 uint64 uint64_value; 4 int64 int64_value; 5 bytes str_value;
        6 bytes bytes_value; 7 uint64 ref_value""",
    "EventEntry": "1 int64 key; 2 EventMetadata value",
    "EventMetadata": "1 int64 id; 2 bytes name; 4 bytes display_name; 5 repeated bytes stats",
    "StatEntry": "1 int64 key; 2 StatMetadata value",
    "StatMetadata": "1 int64 id; 2 bytes name",
}
MESSAGES = message_classes(SCHEMA)
WANTED_STATS = ("hlo_module", "hlo_op", "program_id")


@dataclass
class XSpace:
    tracks: list[Track]
    hlo_protos: dict[str, bytes]  # serialised HloProtos by "module(program id)"
    warnings: list[str]


def read_xspace(source: Source) -> XSpace:
    found = XSpace([], {}, [])
    space = parse(MESSAGES["Space"], source.read_bytes(), "xplane.pb", found.warnings)
    found.warnings += [f"The profiler reported: {error}" for error in space.errors[:3]]
    # Times since 1970 would lose their nanoseconds on a timeline.
    first = min((line.timestamp_ns for plane in space.planes for line in plane.lines if line.events), default=0)
    for message in space.planes:
        plane = _Plane(message)
        found.hlo_protos |= plane.hlo_protos
        found.tracks += [plane.track(line, line.timestamp_ns - first) for line in message.lines if line.events]
    found.tracks = without_xla_summaries(found.tracks)
    return found


class _Plane:
    def __init__(self, plane: Any) -> None:
        self.name = plane.name
        self.stat_names = {entry.key: entry.value.name.decode(errors="replace") for entry in plane.stat_metadata}
        self.wanted = tuple(self._openings(WANTED_STATS))
        self.hlo_protos: dict[str, bytes] = {}
        self.kinds: dict[int, tuple[str, tuple[bytes, ...]]] = {}
        self.arguments: dict[tuple[bytes, ...], Arguments] = {(): NO_ARGUMENTS}
        embeds_module = tuple(self._openings(("Hlo Proto",)))
        for entry in plane.event_metadata:
            name = (entry.value.display_name or entry.value.name).decode(errors="replace")
            self.kinds[entry.key] = name, tuple(stat for stat in entry.value.stats if stat.startswith(self.wanted))
            for stat in entry.value.stats:
                if stat.startswith(embeds_module):
                    self.hlo_protos[name] = _decoded(stat).bytes_value

    def track(self, line: Any, origin: int) -> Track:
        spans = []
        kinds, known, wanted = self.kinds, self.arguments, self.wanted
        for event in line.events:
            # A plane's names follow its events, so a cut-off file lacks them.
            name, stats = kinds.get(event.metadata_id) or (f"(event {event.metadata_id})", ())
            for stat in event.stats[:]:
                if stat.startswith(wanted):
                    stats += (stat,)
            start, duration = event.offset_ps, event.duration_ps
            end = start + duration if duration > 0 else start
            arguments = known.get(stats) or self._arguments(stats)
            spans.append(Span(name, origin + start // 1000, origin + end // 1000, arguments))
        return Track(self.name, line.display_name or line.name or f"thread {line.id}", spans, f"{self.name} {line.id}")

    def _openings(self, names: tuple[str, ...]) -> Iterator[bytes]:
        """How the stats of these names start: with their id, as fields are written in order."""
        for key, name in self.stat_names.items():
            if key and name in names:
                yield MESSAGES["Stat"](metadata_id=key).SerializeToString()

    def _arguments(self, stats: tuple[bytes, ...]) -> Arguments:
        values = {}
        for stat in map(_decoded, stats):
            text = self.stat_names.get(stat.ref_value) if stat.ref_value else stat.str_value.decode(errors="replace")
            if (name := self.stat_names.get(stat.metadata_id)) in WANTED_STATS:
                values[name] = text or stat.uint64_value or stat.int64_value
        self.arguments[stats] = Arguments(**values)
        return self.arguments[stats]


def _decoded(stat: bytes) -> Any:
    return parse(MESSAGES["Stat"], stat, "xplane.pb")
