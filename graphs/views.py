"""What `static/graphs/viewer.js` asks its host for."""

import msgspec

from graphs import svg
from graphs.drawing import Box, Drawing
from graphs.layout import lay_out
from graphs.pages import Explorer, Page, Panel
from hearth.errors import BadRequest
from hearth.options import Options
from hearth.reports import quoted

FLAME_PREFIX = "flame-"
MOST_PANELS = 150


def view(explorer: Explorer, name: str, options: Options) -> bytes:
    select = options.text("select")
    if name in ("first", "graph"):
        page = explorer.page(options)
        boxes = page.drawing.boxes if page.brings_panels and len(page.drawing.boxes) <= MOST_PANELS else []
        return page_view(page, options, {box.select: explorer.panel(box.select, options) for box in boxes})
    if name == "panel":
        return msgspec.json.encode(explorer.panel(select, options))
    if name == "index":
        return msgspec.json.encode(explorer.index(options))
    if name == "tables":
        return msgspec.json.encode([table for table in explorer.tables(options) if table.rows])
    if name == "source" and (listing := explorer.source(select, options)):
        return msgspec.json.encode(listing)
    if name.startswith(FLAME_PREFIX) and (profile := explorer.flame(options)):
        from flames import views as flame_views

        return flame_views.view(profile, name.removeprefix(FLAME_PREFIX), options)
    raise BadRequest(f"This graph has no view {quoted(name)}.")


def page_view(page: Page, options: Options, panels: dict[str, Panel] | None = None) -> bytes:
    fields = msgspec.structs.asdict(page)
    fields["drawing"] = _placed(page.drawing)
    fields["state"] = options.only(page.parameters).values
    fields["panels"] = list((panels or {}).items())
    return msgspec.json.encode(fields)


def warm_up() -> None:
    """Imports and loads all that a view or an export needs."""
    from graphs import exports, offline  # noqa: F401

    lay_out(Drawing("", [Box("", "")]))


def _placed(drawing: Drawing) -> dict[str, object]:
    layout = lay_out(drawing)
    places = {box.id: place for place, box in enumerate(drawing.boxes)}
    return {
        "title": drawing.title,
        "notes": drawing.notes,
        "width": layout.width,
        "height": layout.height,
        "svg": svg.document(layout.width, layout.height, svg.picture(drawing, layout, interactive=True)),
        "boxes": [
            {
                "id": box.id,
                "title": box.title,
                "select": box.select,
                "opens": box.opens or None,
                "click_opens": box.click_opens,
                "focus": box.focus,
                "at": [round(side) for side in at],
            }
            for box, at in zip(drawing.boxes, layout.boxes, strict=True)
        ],
        "edges": [(places[edge.source], places[edge.target]) for edge in drawing.edges],
        "clusters": [
            {"id": cluster.id, "select": cluster.select, "closes": cluster.closes or None, "at": at}
            for cluster, at in zip(drawing.clusters, layout.clusters, strict=False)
        ],
        "legend": [
            (key.label, svg.document(svg.SAMPLE_WIDTH, svg.SAMPLE_HEIGHT, svg.sample(key))) for key in drawing.legend
        ],
    }
