"""The modules of a dump or a profile. Each is parsed only when it is asked for."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import msgspec

from graphs.hlo import dumps
from graphs.hlo.model import Module, Stage
from graphs.hlo.reading import read_module
from graphs.hlo.timings import Program, add_time, programs_in
from hearth.errors import BadRequest, LimitExceeded, UnreadableInput
from hearth.inputs import Source
from hearth.reports import quoted

if TYPE_CHECKING:
    from hearth.archives import Archive

LISTED_CHOICES = 12


class Item(msgspec.Struct):
    stage: Stage
    path: str
    weight: float  # the heaviest module is the main one
    allocated_bytes: int | None = None
    program_id: str | None = None  # for a module that a profile holds


@dataclass
class Collection:
    format: str
    items: list[Item]
    content: Callable[[int], bytes]  # of an item, perhaps compressed
    programs: list[Program] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)  # of the whole, so each module gets them

    def find(self, module: str, stage: str) -> int:
        """By default the heaviest module, as its last pass left it. Any part of a name that only one has will do."""
        last = {item.stage.module: item for item in self.items}
        compiled = [name for name, item in last.items() if item.stage.name.endswith(dumps.OPTIMISED)]
        names = _matching(module, list(last), "module") if module else compiled or list(last)
        chosen = max(names, key=lambda name: last[name].weight)
        places = {item.stage.name: place for place, item in enumerate(self.items) if item.stage.module == chosen}
        stages = _matching(stage, list(places), "pass") if stage else [last[chosen].stage.name]
        if len(stages) > 1:
            raise BadRequest(f"Several passes match {quoted(stage)}: {_listed(stages)}.")
        return places[stages[0]]

    def read(self, place: int) -> Module:
        item = self.items[place]
        try:
            module = read_module(Source.from_bytes(self.content(place), item.path))
        except (UnreadableInput, LimitExceeded) as error:
            raise type(error)(f"{item.path}: {error}") from error
        module.stage, module.stages = item.stage, [each.stage for each in self.items]
        module.allocated_bytes = module.allocated_bytes or item.allocated_bytes
        # Only the last pass made what ran, though earlier ones may have the same names.
        if place == self.find(item.stage.module, ""):
            own = [program for program in self.programs if item.program_id in (None, program.id or "0")]
            module.warnings += add_time(module, own or [each for each in self.programs if not each.id])
        module.warnings += self.warnings
        return module


def from_archive(source: Source, archive: "Archive") -> Collection:
    members = dumps.find_members(archive)
    if not members:
        raise UnreadableInput("The folder or archive holds no HLO module.")
    items = [
        Item(Stage(each.module, each.stage), each.path, archive.sizes[each.path], dumps.allocated_bytes(archive, each))
        for each in members
    ]
    # An archive can be read only while its source lives, so the reader holds the source.
    return Collection("xla-dump-tar", items, lambda place: (source.archive or archive).read(items[place].path))


def from_xspace(source: Source) -> Collection:
    from flames.readers.xspace import read_xspace

    space = read_xspace(source)
    if not space.hlo_protos:
        raise UnreadableInput("This xplane.pb holds no HLO module. Give the module, and this file as its profile.")
    programs = programs_in(space.tracks)
    times = {(program.module, program.id or "0"): program.nanoseconds for program in programs}
    parts = {label: label.removesuffix(")").rpartition("(")[::2] for label in sorted(space.hlo_protos)}
    names = [name for name, _ in parts.values()]
    items = []
    for label, (name, number) in parts.items():
        # The size decides only where nothing ran.
        weight = times.get((name, number), times.get((name, "0"), 0)) + len(space.hlo_protos[label]) / 1e10
        stage = Stage(name if name and names.count(name) == 1 else label, dumps.PROFILED)
        items.append(Item(stage, label, weight, program_id=number))
    return Collection("xplane", items, lambda place: space.hlo_protos[items[place].path], programs, space.warnings)


def _matching(wanted: str, names: list[str], noun: str) -> list[str]:
    found = (
        [name for name in names if name == wanted]
        or [name for name in names if {wanted, f"after_{wanted}"} & {*name.split(".")}]
        or [name for name in names if wanted in name]
    )
    if not found:
        raise BadRequest(f"There is no {noun} {quoted(wanted)}. There are: {_listed(names)}.")
    return found


def _listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - LISTED_CHOICES} more" if len(names) > LISTED_CHOICES else ""
    return ", ".join(names[:LISTED_CHOICES]) + more
