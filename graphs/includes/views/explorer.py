"""A header set in the graph viewer."""

from typing import TYPE_CHECKING

import numpy as np

from graphs.includes import tables
from graphs.includes.analysis import Analysis
from graphs.includes.graph import Origin
from graphs.includes.texts import TextReader
from graphs.includes.views import drawings, panels
from graphs.includes.views.boxes import ORIGIN_WORDS
from graphs.pages import Control, Entry, Link, Listing, Page, Panel
from hearth.options import Options
from hearth.reports import Table

if TYPE_CHECKING:
    from flames.model import Profile

PARAMETERS = ["top", "around", "open", "full"]
TABLE_ROWS = 300
MOST_OPENED = 60
MOST_UNITS_OFFERED = 200


class SetExplorer:
    def __init__(self, analysis: Analysis, read_text: TextReader) -> None:
        self.analysis = analysis
        self.read_text = read_text
        self._overviews: dict[tuple[int | None, str], drawings.Overview] = {}

    def page(self, options: Options) -> Page:
        graph, link, opened = self.analysis.graph, options.text("link"), options.all("open")[-MOST_OPENED:]
        top, centre = (
            self.analysis.find(name)[0] if (name := options.text(key)) else None for key in ("top", "around")
        )
        actions = [Link("Fold again", {"open": "", "full": ""})] if opened or options.switch("full") else []
        if centre is not None:
            drawing = drawings.around(self.analysis, centre, opened, link)
        elif options.switch("full"):
            drawing = drawings.everything(self._scope(top), link)
        else:
            if (top, link) not in self._overviews:
                self._overviews[top, link] = drawings.Overview(self._scope(top), link)
            drawing = self._overviews[top, link].drawing(opened)
            if len(drawing.notes) > 1:  # the first says what is hidden
                actions.append(Link("Show all", {"full": "1", "open": ""}))
        here = top if centre is None else centre
        drawing.name = graph.paths[graph.roots[0]] if len(graph.roots) == 1 else "includes"
        return Page(
            drawing,
            PARAMETERS,
            breadcrumb=[]
            if here is None
            else [Link("Whole set", dict.fromkeys(PARAMETERS, "")), Link(graph.paths[here])],
            controls=self._unit_control("" if top is None else graph.paths[top]),
            actions=actions,
            start=panels.start_panel(self.analysis),
            has_flame=graph.coverage != "none",
            search_hint="Find a file",
        )

    def panel(self, select: str, options: Options) -> Panel:
        file, line = self.analysis.find(select)
        has_source = self.read_text(self.analysis.graph.paths[file]) is not None
        return panels.file_panel(self.analysis, file, line, has_source=has_source)

    def index(self, options: Options) -> list[Entry]:
        graph = self.analysis.graph
        files = np.lexsort((-self.analysis.weights, ~self.analysis.is_own)).tolist()
        return [Entry(graph.paths[file], ORIGIN_WORDS[Origin(graph.origins[file])]) for file in files]

    def tables(self, options: Options) -> list[Table]:
        return tables.tables(self.analysis, TABLE_ROWS)

    def flame(self, options: Options) -> "Profile":
        from graphs.includes.views.flame import dominator_profile

        return dominator_profile(self.analysis)

    def source(self, select: str, options: Options) -> Listing | None:
        file, _ = self.analysis.find(select)
        text = self.read_text(self.analysis.graph.paths[file])
        return None if text is None else panels.listing(self.analysis, file, text)

    def _scope(self, top: int | None) -> Analysis:
        return self.analysis if top is None else self.analysis.below(top)

    def _unit_control(self, top: str) -> list[Control]:
        graph = self.analysis.graph
        if len(graph.roots) == 1:
            return []
        heaviest = tables.ranked(np.diff(self.analysis.costs.reach_starts).astype(np.float64), MOST_UNITS_OFFERED)
        paths = dict.fromkeys([*(graph.paths[graph.roots[unit]] for unit in heaviest), *filter(None, [top])])
        choices = [("", f"All {len(graph.roots):,} units"), *((path, path) for path in paths)]
        return [Control("top", "Unit", choices, top, ["around", "open", "full"])]
