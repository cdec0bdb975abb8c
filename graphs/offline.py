"""The viewer as one HTML file. It cannot hold every view, so it holds those that are the fewest clicks away."""

from collections.abc import Iterator
from urllib.parse import urlencode

import msgspec

from graphs.drawing import State
from graphs.pages import Explorer, Page, Panel
from graphs.views import FLAME_PREFIX, page_view, view
from hearth.errors import BadRequest
from hearth.options import Options
from hearth.standalone import standalone_page

VIEWER = "graphs/viewer.js"
# Pages are counted by their boxes and edges, which is what they cost to lay out and to store.
OPENINGS_BUDGET = 6000
REVEALS_BUDGET = 4000
MOST_PANELS = 1200
LARGEST_PAGE = 1500


def offline_page(explorer: Explorer, options: Options, headline: str) -> bytes:
    bundle = _Bundle(explorer, options)
    bundle.add_openings()
    bundle.add_panels()
    return standalone_page(headline or bundle.pages[0][0].drawing.title, VIEWER, bundle.views)


class _Bundle:
    def __init__(self, explorer: Explorer, options: Options) -> None:
        first = explorer.page(options)
        self.explorer, self.options = explorer, options
        self.parameters = first.parameters
        self.context = options.only(first.context)
        self.pages = [(first, options)]
        self.tried = {_key("graph", options.only(first.parameters))}
        self.views = {"first": page_view(first, options)}
        for name in ("index", "tables"):
            self.views[_key(name, self.context)] = view(explorer, name, options)
        if first.has_flame and (profile := explorer.flame(options)):
            from flames.views import offline_views

            self.views |= {FLAME_PREFIX + name: content for name, content in offline_views(profile, Options()).items()}

    def add_openings(self) -> None:
        spent = 0
        for page, options in self.pages:
            for changes in _clicks(page):
                if spent > OPENINGS_BUDGET:
                    return
                spent += self._add_page(options, changes)

    def add_panels(self) -> None:
        """The first page's boxes and the tables' first rows also get the pages that their panels lead to."""
        tables = self.explorer.tables(self.options)
        start = self.pages[0][0].start or Panel("")
        leading = [str(link.state.get("select", "")) for section in start.sections for link in section.links]
        leading += [box.select for box in self.pages[0][0].drawing.boxes]
        leading += [select for table in tables for select in table.selects[:10]]
        selects = leading + [part.select for page, _ in self.pages for part in page.drawing.boxes]
        selects += [select for table in tables for select in table.selects]
        selects += [entry.select for entry in self.explorer.index(self.options)[:MOST_PANELS]]
        spent = 0
        for select in list(dict.fromkeys(filter(None, selects)))[:MOST_PANELS]:
            try:
                panel = self.explorer.panel(select, self.options)
            except BadRequest:
                continue
            self.views[_key("panel", self.context.with_values(select=select))] = msgspec.json.encode(panel)
            for changes in [panel.reveal, *(action.state for action in panel.actions)]:
                spent += self._add_page(self.options, changes) if spent < REVEALS_BUDGET else 0

    def _add_page(self, current: Options, changes: State) -> int:
        """Returns what it cost."""
        options = current.with_values(**changes)
        key = _key("graph", options.only(self.parameters))
        if key in self.tried or options.only(self.pages[0][0].context).values != self.context.values:
            return 0
        self.tried.add(key)
        try:
            page = self.explorer.page(options)
        except BadRequest:
            return 1
        size = len(page.drawing.boxes) + len(page.drawing.edges)
        if size > LARGEST_PAGE:
            return LARGEST_PAGE // 4
        self.pages.append((page, options))
        self.views[key] = page_view(page, options)
        return size + 10


def _clicks(page: Page) -> Iterator[State]:
    yield from (link.state for link in page.breadcrumb)
    yield from (box.opens for box in page.drawing.boxes)
    yield from (cluster.closes for cluster in page.drawing.clusters)
    yield from (link.state for link in page.actions)
    yield from (link.state for section in (page.start.sections if page.start else ()) for link in section.links)
    for control in page.controls:
        for value, _ in control.choices[:8]:
            if value != control.value:
                yield {**dict.fromkeys(control.resets, ""), control.name: value}


def _key(name: str, options: Options) -> str:
    """Spelled as the browser's URLSearchParams spells it."""
    query = urlencode(options.values, doseq=True, safe="*").replace("~", "%7E")
    return f"{name}?{query}" if query else name
