"""What a job's limited child does: read an upload, or render something from stored models. No database here."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple, Protocol, cast, runtime_checkable

import msgspec

from hearth.inputs import Source
from hearth.kinds import Difference, Document, Kind, Model
from hearth.options import Options
from hearth.recognition import recognise
from hearth.summary import Total


class Wanted(NamedTuple):
    """One call on a Document. `name` is the view's, or the export's extension."""

    call: Literal["data", "report", "view", "export", "pack"]
    name: str = ""


KEPT = Wanted("pack")


@runtime_checkable
class KeepsDiffs(Protocol):
    """A kind whose differences are costly to find, and so have a `pack()` for later views to start from."""

    def unpack_diff(self, packed: bytes, base: Any, head: Any, options: Options) -> Difference: ...


OPENING = [Wanted("report"), Wanted("view", "first")]  # all that a page needs for its first picture


class Original(NamedTuple):
    path: Path
    name: str

    def source(self) -> Source:
        return Source.from_path(self.path, self.name)


@dataclass
class Reading:
    kind: str
    other_kinds: list[str]
    format: str
    packed: bytes
    summary: bytes
    totals: list[Total]
    opening: dict[Wanted, bytes]


def read_upload(kinds: Sequence[Kind], original: Original, options: Options, companions: Sequence[Original]) -> Reading:
    source, (kind, *others) = recognise(original.source(), kinds, options.text("kind"))
    model = kind.read(source, options, [companion.source() for companion in companions])
    summary = model.summarise(options)
    with ThreadPoolExecutor(1) as beside:
        packed = beside.submit(model.pack)  # mostly compressing, which leaves the interpreter free
        opening = {wanted: _produce(model, wanted, options) for wanted in OPENING}
    other_kinds = [other.name for other in others]
    return Reading(kind.name, other_kinds, model.format, packed.result(), summary.pack(), summary.totals, opening)


def render(
    kind: Kind, sides: Sequence[bytes | Original], wanted: Sequence[Wanted], options: Options, kept: bytes = b""
) -> dict[Wanted, bytes]:
    """One side, or a base and a head. Each is a packed model, or an upload to read with other options."""
    models = [
        kind.unpack(side) if isinstance(side, bytes) else kind.read(recognise(side.source(), [kind])[0], options)
        for side in sides
    ]
    document: Document = models[0]
    if kept and isinstance(kind, KeepsDiffs):
        document = kind.unpack_diff(kept, models[0], models[1], options)
    elif len(models) == 2:
        document = kind.diff(models[0], models[1], options)
    return {each: _produce(document, each, options) for each in wanted}


def _produce(document: Document, wanted: Wanted, options: Options) -> bytes:
    if wanted == KEPT:
        return cast(Model, document).pack()
    if wanted.call == "view":
        return document.view(wanted.name, options)
    if wanted.call == "export":
        return document.export(wanted.name, options)
    return msgspec.json.encode(document.data(options) if wanted.call == "data" else document.report(options))
