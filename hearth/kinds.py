"""The one protocol through which uploads, history, checks, sharing and commands know a kind of input."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import TYPE_CHECKING, Any, Protocol

from hearth.inputs import Source
from hearth.options import Option, Options

if TYPE_CHECKING:
    from hearth.reports import Report
    from hearth.summary import Summary


class Match(IntEnum):
    NO = 0
    MAYBE = 1  # it could be: tried only if no kind is sure
    ALSO = 2  # it is, but another kind is the default; an upload makes both artifacts
    SURE = 3


@dataclass(frozen=True)
class Culprit:
    name: str  # a bare function, an HLO scope or instruction, or path:line of an include
    file: str = ""
    line: int | None = None
    detail: str = ""  # one plain sentence: what it did, and how much
    select: str = ""  # what the viewer's `select` state takes to show it


class Document(Protocol):
    """Something to look at: an input that was read, or the difference between two."""

    def data(self, options: Options) -> dict[str, Any]:
        """The JSON of `hearth info` or `hearth diff`."""

    def report(self, options: Options) -> "Report":
        """The same for people: the answer in a sentence, then short tables."""

    def view(self, name: str, options: Options) -> bytes:
        """What the kind's viewer asks its host for, starting with "first". An unknown name is a BadRequest."""

    def export(self, extension: str, options: Options) -> bytes:
        """`extension` is one that the kind lists, with no leading dot."""


class Model(Document, Protocol):
    @property
    def format(self) -> str: ...

    @property
    def warnings(self) -> list[str]: ...

    def pack(self) -> bytes:
        """A worker calls this after `summarise`, in a thread, while it makes the report and the first view."""

    def summarise(self, options: Options) -> "Summary": ...


class Difference(Document, Protocol):
    def culprits(self) -> list[Culprit]:
        """What made the head heavier, worst first."""


class Kind(Protocol):
    """Importing a kind must cost next to nothing: it imports its readers inside its methods."""

    name: str
    label: str  # "profile", "HLO module", "header set"
    row_label: str  # what a summary's row is: "function", "scope", "header"
    formats: str  # for "Hearth reads …"
    reader_version: int  # raise it when a reader improves, and old uploads are read again
    options: Sequence[Option]
    exports: Sequence[str]
    diff_exports: Sequence[str]
    viewer: str  # static path of the ES module that exports mount(element, host)
    source_views: Sequence[str]  # views that hold uploaded source text, which share links withhold
    companion_formats: Sequence[str]  # formats of a run's other files that `read` can use
    budgets: Mapping[str, float]  # allowed growth per total, as a fraction; empty if the kind is noisy

    def recognise(self, source: Source) -> Match: ...

    def read(self, source: Source, options: Options, companions: Sequence[Source] = ()) -> Model: ...

    def unpack(self, packed: bytes) -> Model: ...

    def diff(self, base: Any, head: Any, options: Options) -> Difference:
        """Both sides are this kind's own models."""

    def warm_up(self) -> None:
        """Import and compile all that jobs need. A worker does this once, and forks each job from there."""
