"""From any input of this kind, with the profiles beside it, to a document."""

from collections.abc import Sequence

from flames.readers.signatures import is_xspace
from graphs.hlo.collection import from_archive, from_xspace
from graphs.hlo.documents import HloDocument
from graphs.hlo.dumps import find_profiles, find_xplane, holds_modules
from graphs.hlo.reading import read_module
from graphs.hlo.timings import add_time, read_programs
from hearth.inputs import Source
from hearth.options import Options


def open_document(source: Source, options: Options, companions: Sequence[Source]) -> HloDocument:
    warnings: list[str] = []
    archive = source.archive
    if archive and not holds_modules(archive) and (path := find_xplane(archive)):
        collection = from_xspace(archive.source(path), warnings)
    elif archive:
        collection = from_archive(source, archive)
        warnings += archive.warnings
        collection.programs = read_programs([*companions, *map(archive.source, find_profiles(archive))], warnings)
    elif is_xspace(source):
        collection = from_xspace(source, warnings)
    else:
        module = read_module(source)
        programs = read_programs(companions, module.warnings) if companions else []
        module.warnings += add_time(module, programs)
        return HloDocument(module)
    module = collection.read(collection.find(options.text("module"), options.text("pass")))
    module.warnings += warnings + source.warnings
    return HloDocument(module, collection)
