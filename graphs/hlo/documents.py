"""A module, or a dump of many, as the rest of Hearth sees it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import msgspec

from graphs.hlo.collection import Collection, Item
from graphs.hlo.describing import module_data, module_report
from graphs.hlo.model import Module
from graphs.hlo.timings import Program
from graphs.hlo.totals import summarise
from hearth import packing
from hearth.options import Options
from hearth.reports import Report
from hearth.summary import Summary

if TYPE_CHECKING:
    from graphs.hlo.diff.documents import HloDifference

VERSION = 1


class _Stored(msgspec.Struct):
    module: Module
    format: str
    items: list[Item]
    programs: list[Program]
    warnings: list[str] = []


@dataclass
class HloDocument:
    module: Module
    collection: Collection | None = None

    @property
    def format(self) -> str:
        return self.collection.format if self.collection else self.module.format

    @property
    def warnings(self) -> list[str]:
        return self.module.warnings

    def select(self, module: str, stage: str) -> Module:
        """Another module or pass of a dump. A single file is the only choice that it has."""
        if not (self.collection and self.module.stage and (module or stage)):
            return self.module
        place = self.collection.find(module or self.module.stage.module, stage)
        return self.module if self.collection.items[place].stage == self.module.stage else self.collection.read(place)

    def chosen(self, options: Options) -> Module:
        return self.select(options.text("module"), options.text("pass"))

    def between_passes(self, options: Options) -> "HloDifference | None":
        if not options.text("against"):
            return None
        from graphs.hlo.diff.documents import compare_documents

        return compare_documents(self, self, options)

    def data(self, options: Options) -> dict[str, Any]:
        difference = self.between_passes(options)
        return difference.data(options) if difference else module_data(self.chosen(options)) | {"format": self.format}

    def report(self, options: Options) -> Report:
        difference = self.between_passes(options)
        return difference.report(options) if difference else module_report(self.chosen(options))

    def view(self, name: str, options: Options) -> bytes:
        from graphs import views
        from graphs.hlo.views.explorer import ModuleExplorer

        if difference := self.between_passes(options):
            return difference.view(name, options)
        return views.view(ModuleExplorer(self.chosen(options)), name, options)

    def export(self, extension: str, options: Options) -> bytes:
        from graphs import exports
        from graphs.hlo.views.explorer import ModuleExplorer

        if difference := self.between_passes(options):
            return difference.export(extension, options)
        module = self.chosen(options)
        headline = module_report(module).headline if extension == "html" else ""
        # JSON is read by programs, so it always holds instructions, however many.
        return exports.export(ModuleExplorer(module, unlimited=extension == "json"), extension, options, headline)

    def summarise(self, options: Options) -> Summary:
        return summarise(self.chosen(options))

    def pack(self) -> bytes:
        """Each pass is compressed alone, so that unpacking costs the same however many there are."""
        collection = self.collection or Collection(self.format, [], bytes)
        stored = _Stored(self.module, collection.format, collection.items, collection.programs, collection.warnings)
        contents = [packing.zstd.compress(collection.content(place)) for place in range(len(collection.items))]
        return msgspec.msgpack.encode([packing.pack(stored, VERSION), *contents])

    @classmethod
    def unpack(cls, packed: bytes) -> "HloDocument":
        first, *contents = msgspec.msgpack.decode(packed, type=list[memoryview])
        stored = packing.unpack(bytes(first), _Stored, VERSION)
        collection = Collection(
            stored.format, stored.items, lambda place: bytes(contents[place]), stored.programs, stored.warnings
        )
        return cls(stored.module, collection if stored.items else None)
