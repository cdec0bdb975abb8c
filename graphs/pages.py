"""What the graph viewer shows, and the `Explorer` through which a kind of graph supplies it."""

from typing import TYPE_CHECKING, Protocol

import msgspec

from graphs.drawing import Drawing, State
from hearth.options import Options
from hearth.reports import Table

if TYPE_CHECKING:
    from flames.model import Profile


class Link(msgspec.Struct, omit_defaults=True):
    """`state` may hold "select" and "tab" beside the page's parameters. With no state it is only text."""

    label: str
    state: State = {}
    detail: str = ""
    remark: str = ""  # in a panel, a line under it


class Control(msgspec.Struct):
    """A choice of values for one of the page's parameters."""

    name: str
    label: str
    choices: list[tuple[str, str]]  # value, label
    value: str
    resets: list[str] = []  # state that no longer holds once it changes


class Page(msgspec.Struct):
    drawing: Drawing
    parameters: list[str]  # every option that `Explorer.page` reads; the same list on all pages
    context: list[str] = []  # those of them that panels, the index, tables and the flame graph depend on
    breadcrumb: list[Link] = []
    controls: list[Control] = []
    actions: list[Link] = []  # buttons beside the notes, which show what those say is hidden
    start: "Panel | None" = None  # the side panel while nothing is selected
    has_flame: bool = False
    is_diff: bool = False
    brings_panels: bool = False  # its boxes' panels are cheap, so they come with it and a click needs no request
    search_hint: str = "Search"


class Section(msgspec.Struct, omit_defaults=True):
    """A list of links, or a block of preformatted text."""

    title: str
    links: list[Link] = []
    text: str = ""
    note: str = ""


class Place(msgspec.Struct):
    """A file and line, shown as a link to the code host where the project has one."""

    file: str
    line: int = 0
    label: str = ""


class Panel(msgspec.Struct, omit_defaults=True):
    title: str
    subtitle: str = ""
    facts: list[tuple[str, str]] = []
    actions: list[Link] = []
    places: list[Place] = []
    sections: list[Section] = []
    box: str = ""  # the `select` of the box that stands for it, where that is not what was asked for
    reveal: State = {}  # changes that bring it into the drawing; the viewer makes them if it is not there
    path_end: str = ""  # what the option `between` takes for it; the viewer then offers paths from and to it
    history: tuple[str, str] | None = None  # the name and file of its row in the summary
    related: list[tuple[str, str]] = []  # another kind, and what to select in it
    has_source: bool = False


class Entry(msgspec.Struct, array_like=True):
    """Something to find. A search matches each of its words against the label and the detail."""

    select: str
    detail: str = ""
    label: str = ""  # `select` when empty


class Annotation(msgspec.Struct):
    line: int  # from 1
    text: str
    select: str = ""
    costly: bool = False


class Listing(msgspec.Struct):
    text: str
    annotations: list[Annotation] = []


class Explorer(Protocol):
    """A graph, or the difference of two. `graphs.views.view` and `graphs.exports.export` do the rest."""

    def page(self, options: Options) -> Page: ...

    def panel(self, select: str, options: Options) -> Panel:
        """Raises BadRequest for what the graph does not hold."""

    def index(self, options: Options) -> list[Entry]:
        """All that can be selected, the most important first."""

    def tables(self, options: Options) -> list[Table]: ...

    def flame(self, options: Options) -> "Profile | None":
        """Asked for only if the page `has_flame`."""

    def source(self, select: str, options: Options) -> Listing | None:
        """Asked for only if the panel `has_source`. It is the view "source", and is in no export."""
