"""XLA HLO, as one of Hearth's kinds."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from graphs.hlo.readers import FORMATS, format_of
from hearth.inputs import Source
from hearth.kinds import Match
from hearth.options import Option, Options

if TYPE_CHECKING:
    from graphs.hlo.diff.documents import HloDifference
    from graphs.hlo.documents import HloDocument

LABELS = ", ".join(dict.fromkeys(format.label for format in FORMATS))


class HloKind:
    name = "hlo"
    label = "HLO module"
    row_label = "scope"
    formats = f"XLA HLO as {LABELS}, a dump folder or an xplane.pb"
    reader_version = 2
    options: Sequence[Option] = (
        Option("computation", "HLO: the computation to draw; the entry by default.", "NAME"),
        Option("around", "Graphs: draw the neighbourhood of this node.", "NODE"),
        Option("radius", "Graphs: how far --around reaches, both ways; 2 by default.", "N"),
        Option("between", "Graphs: draw all paths between two nodes.", "FROM TO"),
        Option("full", "Graphs: turn off every simplification."),
        Option("colour", "HLO: what the colours show.", "kind|time|flops|bytes"),
        Option("profile", "HLO: an xplane.pb or JAX trace, for measured time.", "TRACE", companion=True),
        Option(
            "module",
            "HLO: which module of a dump or xplane.pb; the main one by default.",
            "NAME",
            reading=True,
            picks=True,
        ),
        Option("pass", "HLO: which pass of a dump; the last by default.", "NAME", reading=True, picks=True),
        Option("against", "HLO: compare with this pass of the dump.", "PASS"),
    )
    exports: Sequence[str] = ("svg", "html", "dot", "json", "map", "png")
    diff_exports: Sequence[str] = ("svg", "html", "dot", "json", "png")
    viewer = "graphs/viewer.js"
    source_views: Sequence[str] = ()
    companion_formats: Sequence[str] = ("xplane", "chrome-trace")
    # One more copy or one broken fusion is lost in a large model's bytes, so those are counted.
    budgets: Mapping[str, float] = {
        "flops_executed": 0.02,
        "bytes_executed": 0.02,
        "kernels": 0.02,
        "unfused": 0.0,
        "copies": 0.0,
        "collectives": 0.0,
        "collective_bytes": 0.02,
        "allocated_bytes": 0.05,
    }

    def recognise(self, source: Source) -> Match:
        from flames.readers.signatures import is_xspace

        if source.archive:
            from graphs.hlo.dumps import find_xplane, holds_modules

            if holds_modules(source.archive):
                return Match.SURE
            if not (path := find_xplane(source.archive)):
                return Match.NO
            source = source.archive.source(path)
        if is_xspace(source):
            return Match.ALSO if b"Hlo Proto" in source.read_bytes() else Match.MAYBE
        return Match.SURE if format_of(source) else Match.NO

    def read(self, source: Source, options: Options, companions: Sequence[Source] = ()) -> "HloDocument":
        from graphs.hlo.opening import open_document

        return open_document(source, options, companions)

    def unpack(self, packed: bytes) -> "HloDocument":
        from graphs.hlo.documents import HloDocument

        return HloDocument.unpack(packed)

    def diff(self, base: "HloDocument", head: "HloDocument", options: Options) -> "HloDifference":
        from graphs.hlo.diff.documents import compare_documents

        return compare_documents(base, head, options)

    def unpack_diff(self, packed: bytes, base: "HloDocument", head: "HloDocument", options: Options) -> "HloDifference":
        from graphs.hlo.diff.documents import compare_documents

        return compare_documents(base, head, options, packed)

    def warm_up(self) -> None:
        from graphs import views
        from graphs.hlo import opening  # noqa: F401
        from graphs.hlo.diff import documents  # noqa: F401
        from graphs.hlo.views import changes, flame  # noqa: F401

        for format in FORMATS:
            getattr(format.reader(), "warm_up", lambda: None)()
        views.warm_up()
