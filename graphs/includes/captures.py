"""The file that `hearth includes capture` writes: the graph that the user's own compiler saw, as JSON."""

from typing import Annotated

import msgspec

from graphs.includes.graph import GraphBuilder, Origin
from graphs.includes.texts import TextReader
from graphs.includes.wording import listed
from hearth.errors import UnreadableInput
from hearth.inputs import Source
from hearth.jsons import read_json

VERSION = 1
Number = Annotated[int, msgspec.Meta(ge=0, lt=2**31)]


class File(msgspec.Struct, omit_defaults=True):
    path: str  # relative to the project's top, or absolute for a library's file
    size: Number
    external: bool = False
    text: str | None = None


class Capture(msgspec.Struct):
    hearth_includes: int  # the version; it comes first, and marks the format
    compilers: list[str]
    failed: list[str]  # units that the compiler could not preprocess
    files: list[File]
    sites: list[tuple[Number, Number, Number, str]]  # includer, included, line, spelling
    units: list[tuple[Number, list[Number]]]  # file, sites


def read_capture(source: Source) -> tuple[GraphBuilder, TextReader]:
    builder, damage = GraphBuilder("capture"), list[str]()
    capture: Capture = read_json(source.read_utf8(), Capture, "include capture", damage)
    if capture.hearth_includes != VERSION:
        raise UnreadableInput(f"This capture is of version {capture.hearth_includes}. Upgrade Hearth to read it.")
    if damage or not capture.units:
        raise UnreadableInput("The capture is cut off or holds no unit. Run `hearth includes capture` again.")
    files = [builder.file(f.path, Origin.LIBRARY if f.external else Origin.PROJECT, f.size) for f in capture.files]
    try:
        sites = [builder.site(files[a], files[b], line, spelling) for a, b, line, spelling in capture.sites]
        for root, reached in capture.units:
            builder.unit(files[root], map(sites.__getitem__, reached))
    except IndexError as error:
        raise UnreadableInput("The capture is damaged: it refers to a file or line that it lacks.") from error
    builder.notes.append(f"Captured from the build's own compiler, {listed(capture.compilers)}.")
    if capture.failed:
        builder.warnings.append(f"Left out, as the compiler failed on them: {listed(capture.failed)}.")
    return builder, {file.path: file.text for file in capture.files}.get
