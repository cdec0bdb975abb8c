"""Profiles, as the rest of Hearth knows them."""

import importlib
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from flames.readers import FORMATS, format_of
from hearth.errors import UnreadableInput
from hearth.inputs import Source
from hearth.kinds import Match
from hearth.options import Option, Options

if TYPE_CHECKING:
    from flames.changes import DiffDocument
    from flames.documents import ProfileDocument

COMPARISONS = ("absolute", "share")


class ProfileKind:
    name = "profile"
    label = "profile"
    row_label = "function"
    formats = f"profiles ({', '.join(format.label for format in FORMATS)})"
    reader_version = 2
    options: Sequence[Option] = (
        Option(
            "metric", "Which of a profile's metrics to use, as the file names it.", "NAME", reading=True, picks=True
        ),
        Option("compare", "Compare profiles by their values, or by shares of each total.", "|".join(COMPARISONS)),
    )
    exports: Sequence[str] = ("svg", "html", "folded", "pb.gz", "speedscope.json", "csv")
    diff_exports: Sequence[str] = ("svg", "html", "csv")
    viewer = "flames/viewer.js"
    source_views: Sequence[str] = ()
    companion_formats: Sequence[str] = ()
    budgets: Mapping[str, float] = {}

    def recognise(self, source: Source) -> Match:
        format = format_of(source)
        return format.match if format else Match.NO

    def read(self, source: Source, options: Options, companions: Sequence[Source] = ()) -> "ProfileDocument":
        format = format_of(source)
        if format is None:
            raise UnreadableInput(f"This is not a profile. Hearth reads {self.formats}.")
        profile = format.read(source)
        profile.warnings = list(dict.fromkeys([*source.warnings, *profile.warnings]))
        from flames.documents import ProfileDocument

        return ProfileDocument(profile)

    def unpack(self, packed: bytes) -> "ProfileDocument":
        from flames.documents import ProfileDocument
        from flames.storage import unpack

        return ProfileDocument(unpack(packed))

    def diff(self, base: "ProfileDocument", head: "ProfileDocument", options: Options) -> "DiffDocument":
        from flames.changes import DiffDocument
        from flames.diff import compare

        by_share = options.choice("compare", COMPARISONS) == "share"
        return DiffDocument(compare(base.profile, head.profile, options.text("metric"), by_share=by_share))

    def warm_up(self) -> None:
        from flames import jit

        jit.start()
        for format in FORMATS:
            reader = importlib.import_module(f"flames.readers.{format.module}")
            if hasattr(reader, "warm_up"):
                reader.warm_up()
        # One small job loads every kernel and module that a real one needs.
        options = Options()
        document = self.read(Source.from_bytes(b"main;_Z4workv 2\nmain 1\n"), options)
        document = self.unpack(document.pack())
        document.summarise(options)
        for each in (document, self.diff(document, document, options)):
            each.report(options)
            each.export("svg", options)
            for name in ("first", "tree"):
                each.view(name, options)
