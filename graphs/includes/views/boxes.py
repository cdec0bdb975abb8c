"""How a file looks as a box, in every drawing of a header set."""

from collections import Counter
from collections.abc import Container, Iterable
from urllib.parse import quote

from graphs.drawing import Box, Key, box_key
from graphs.includes.graph import IncludeGraph, Origin
from graphs.includes.paths import is_absolute
from hearth.units import format_value

ORIGIN_WORDS = {
    Origin.PROJECT: "",
    Origin.BUNDLED: "system header",
    Origin.LIBRARY: "library header",
    Origin.SYSTEM: "system header, not in the input",
    Origin.UNRESOLVED: "unresolved: no such file was found",
    Origin.NAMELESS: "external header, which the map does not name",
}


def short_names(paths: Iterable[str], common: Container[str] = ()) -> dict[str, str]:
    """The end of each path, with as many folders as tell it from the others. A `common` name keeps one folder."""
    names: dict[str, str] = {}
    pending, depth = set(paths), 1
    while pending:
        ends = {path: "/".join(path.split("/")[-depth:]) for path in pending}
        counts = Counter(ends.values())
        names |= {path: end for path, end in ends.items() if (counts[end] == 1 and end not in common) or end == path}
        pending -= names.keys()
        depth += 1
    return names


def file_box(graph: IncludeGraph, file: int, name: str, link: str = "") -> Box:
    path, origin, size = graph.paths[file], Origin(graph.origins[file]), graph.sizes[file]
    facts = (path, ORIGIN_WORDS[origin], format_value(size, "bytes") if size >= 0 else "")
    is_named_only = origin in (Origin.SYSTEM, Origin.UNRESOLVED)
    return Box(
        path,
        path if is_named_only and len(path) < 2 * len(name) else name,
        tone="plain" if origin == Origin.PROJECT else "grey",
        shape="box" if origin == Origin.PROJECT else "pill",
        dashed=origin == Origin.UNRESOLVED,
        tooltip="\n".join(filter(None, facts)),
        url=_url(graph, file, link) if origin <= Origin.BUNDLED else "",
        select=path,
        data={
            "external": origin >= Origin.LIBRARY,
            "origin": origin.name.lower(),
            "bytes": int(size) if size >= 0 else None,
        },
    )


def origin_keys(boxes: list[Box]) -> list[Key]:
    return keys_in_use(
        (box_key("library", "grey", shape="pill"), any(box.shape == "pill" and not box.dashed for box in boxes)),
        (box_key("unresolved", "grey", shape="pill", dashed=True), any(box.dashed for box in boxes)),
    )


def keys_in_use(*keys: tuple[Key, bool]) -> list[Key]:
    return [key for key, is_used in keys if is_used]


def _url(graph: IncludeGraph, file: int, template: str) -> str:
    path = graph.paths[file]
    if not template:
        template = "{doxygen}" if graph.format.startswith("doxygen") else "" if is_absolute(path) else "{path}"
    if "{doxygen}" in template:
        from graphs.includes.doxygen import page_name

        template = template.replace("{doxygen}", graph.links.get(file) or quote(page_name(path)))
    return template.replace("{path}", quote(path))
