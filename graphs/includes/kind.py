"""Header sets as a kind of input."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from graphs.includes import sniffing
from hearth.inputs import Source
from hearth.kinds import Match
from hearth.options import Option, Options

if TYPE_CHECKING:
    from graphs.includes.difference import HeaderSetDifference
    from graphs.includes.model import HeaderSet

WARM_UP_SOURCE = b"#if __has_include(<vector>)\n#include <vector>\n#endif\n"


class IncludesKind:
    name = "includes"
    label = "header set"
    row_label = "header"
    formats = "C and C++ sources, include captures, -H logs, depfiles and Doxygen's include graphs"
    reader_version = 2
    options: Sequence[Option] = (
        Option("root", "Header sets: a file to start from.", "FILE", repeatable=True, reading=True),
        Option("include", "Header sets: an include folder.", "DIR", ("-I",), repeatable=True, reading=True),
        Option("define", "Header sets: a macro.", "NAME[=VALUE]", ("-D",), repeatable=True, reading=True),
        Option(
            "follow", "Header sets: follow includes as g++ would, or all in the text.", "compiler|all", reading=True
        ),
        Option("link", "Header sets: where a box links to, with {path} or {doxygen} in it.", "URL"),
        Option("full", "Graphs: draw everything, with nothing merged, folded or left out."),
    )
    exports: Sequence[str] = ("svg", "html", "dot", "json", "map", "png")
    diff_exports: Sequence[str] = ("svg", "html", "dot", "json", "png")
    viewer = "graphs/viewer.js"
    source_views: Sequence[str] = ("source",)
    companion_formats: Sequence[str] = ()
    # The estimate is the sharp gate: without the system's headers, a few lines are a large share of the known bytes.
    budgets: Mapping[str, float] = {"bytes_estimated": 0.05, "bytes_included": 0.25, "cycles": 0, "files_in_cycles": 0}

    def recognise(self, source: Source) -> Match:
        if (archive := source.archive) is None:
            formats = {sniffing.format_of(source)} - {None}
            if not formats and sniffing.is_named_as_code(source):
                return Match.MAYBE
        elif any(sniffing.code_files(archive)):
            return Match.SURE
        else:
            formats = {format for format, _ in sniffing.formats_in(archive, beside_code=False)}
        return Match.ALSO if formats == {"time-trace"} else Match.SURE if formats else Match.NO

    def read(self, source: Source, options: Options, companions: Sequence[Source] = ()) -> "HeaderSet":
        from graphs.includes.model import HeaderSet
        from graphs.includes.reading import read_graph

        return HeaderSet(*read_graph(source, options))

    def unpack(self, packed: bytes) -> "HeaderSet":
        from graphs.includes.model import HeaderSet

        return HeaderSet.unpack(packed)

    def diff(self, base: "HeaderSet", head: "HeaderSet", options: Options) -> "HeaderSetDifference":
        from graphs.includes.difference import HeaderSetDifference

        return HeaderSetDifference(base, head)

    def warm_up(self) -> None:
        from flames import jit
        from graphs import views
        from graphs.includes import builds, captures, doxygen  # noqa: F401
        from graphs.includes.views import flame  # noqa: F401

        jit.start()
        views.warm_up()
        model = self.read(Source.from_bytes(WARM_UP_SOURCE, "unit.cpp"), Options())
        model.view("first", Options())
        self.diff(model, model, Options()).view("first", Options())
