"""From any input of this kind, with the profiles beside it, to a document."""

from collections.abc import Sequence

from flames.readers.signatures import is_xspace
from graphs.hlo.collection import Collection, from_archive, from_xspace
from graphs.hlo.documents import HloDocument
from graphs.hlo.dumps import find_profiles, find_xplane, holds_modules
from graphs.hlo.reading import read_module
from graphs.hlo.timings import add_time, read_programs
from hearth.inputs import Source
from hearth.options import Options


def open_document(source: Source, options: Options, companions: Sequence[Source]) -> HloDocument:
    if collection := _collection_in(source, companions):
        collection.warnings += source.warnings
        return HloDocument(collection.read(collection.find(options.text("module"), options.text("pass"))), collection)
    module = read_module(source)
    programs = read_programs(companions, module.warnings) if companions else []
    module.warnings += add_time(module, programs)
    return HloDocument(module)


def _collection_in(source: Source, companions: Sequence[Source]) -> Collection | None:
    if not (archive := source.archive):
        return from_xspace(source) if is_xspace(source) else None
    if not holds_modules(archive) and (path := find_xplane(archive)):
        return from_xspace(archive.source(path))
    collection = from_archive(source, archive)
    collection.warnings += archive.warnings
    collection.programs = read_programs(
        [*companions, *map(archive.source, find_profiles(archive))], collection.warnings
    )
    return collection
