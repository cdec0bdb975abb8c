"""The xplane.pb of XLA's profiler, as spans per thread and the HLO modules that it embeds."""

from dataclasses import dataclass
from functools import cache
from typing import Any

from flames.readers.signatures import is_xspace as is_xspace
from flames.readers.spans import NO_ARGUMENTS, Arguments, Span, Track
from flames.readers.xla_tracks import without_xla_summaries
from hearth.inputs import Source

SCHEMA = {
    "Space": "1 repeated Plane planes; 2 repeated string errors",
    "Plane": """1 int64 id; 2 string name; 3 repeated Line lines; 4 repeated EventEntry event_metadata;
        5 repeated StatEntry stat_metadata""",
    "Line": "1 int64 id; 2 string name; 3 int64 timestamp_ns; 4 repeated Event events; 11 string display_name",
    "Event": "1 int64 metadata_id; 2 int64 offset_ps; 3 int64 duration_ps; 4 repeated Stat stats",
    "Stat": """1 int64 metadata_id; 3 uint64 uint64_value; 4 int64 int64_value; 5 bytes str_value;
        6 bytes bytes_value; 7 uint64 ref_value""",
    "EventEntry": "1 int64 key; 2 EventMetadata value",
    "EventMetadata": "1 int64 id; 2 bytes name; 4 bytes display_name; 5 repeated Stat stats",
    "StatEntry": "1 int64 key; 2 StatMetadata value",
    "StatMetadata": "1 int64 id; 2 bytes name",
}
WANTED_STATS = ("hlo_module", "hlo_op", "program_id")


@dataclass
class XSpace:
    tracks: list[Track]
    hlo_protos: dict[str, bytes]  # serialised HloProtos by "module(program id)"
    warnings: list[str]


@cache
def space_class() -> Any:
    from hearth.protos import message_classes

    return message_classes(SCHEMA)["Space"]


def read_xspace(source: Source) -> XSpace:
    from hearth.protos import parse

    found = XSpace([], {}, [])
    space = parse(space_class(), source.read_bytes(), "xplane.pb", found.warnings)
    found.warnings += [f"The profiler reported: {error}" for error in space.errors[:3]]
    for message in space.planes:
        plane = _Plane(message)
        found.hlo_protos |= plane.hlo_protos
        found.tracks += [plane.track(line) for line in message.lines if line.events]
    found.tracks = without_xla_summaries(found.tracks)
    return found


class _Plane:
    def __init__(self, plane: Any) -> None:
        self.name = plane.name
        self.stat_names = {entry.key: entry.value.name.decode(errors="replace") for entry in plane.stat_metadata}
        self.wanted = {key: name for key, name in self.stat_names.items() if name in WANTED_STATS}
        self.hlo_protos: dict[str, bytes] = {}
        self.kinds: dict[int, tuple[str, dict[str, Any]]] = {}
        for entry in plane.event_metadata:
            name = (entry.value.display_name or entry.value.name).decode(errors="replace")
            self.kinds[entry.key] = name, self._stats(entry.value.stats)
            for stat in entry.value.stats:
                if self.stat_names.get(stat.metadata_id) == "Hlo Proto":
                    self.hlo_protos[name] = stat.bytes_value

    def track(self, line: Any) -> Track:
        spans = []
        origin = line.timestamp_ns
        for event in line.events:
            # A plane's names follow its events, so a cut-off file lacks them.
            name, stats = self.kinds.get(event.metadata_id) or (f"(event {event.metadata_id})", {})
            stats = stats | self._stats(event.stats)
            start = event.offset_ps
            end = start + max(event.duration_ps, 0)
            spans.append(
                Span(name, origin + start // 1000, origin + end // 1000, Arguments(**stats) if stats else NO_ARGUMENTS)
            )
        return Track(self.name, line.display_name or line.name or f"thread {line.id}", spans, f"{self.name} {line.id}")

    def _stats(self, stats: Any) -> dict[str, Any]:
        wanted = self.wanted
        return {wanted[stat.metadata_id]: self._value(stat) for stat in stats if stat.metadata_id in wanted}

    def _value(self, stat: Any) -> Any:
        if stat.ref_value:
            return self.stat_names.get(stat.ref_value)
        return stat.str_value.decode(errors="replace") or stat.uint64_value or stat.int64_value
