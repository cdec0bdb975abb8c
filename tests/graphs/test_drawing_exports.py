import struct
from itertools import combinations
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from graphs.drawing import Box, Cluster, Drawing, Edge, box_key
from graphs.exports import to_dot
from graphs.graphviz_files import read_dot
from graphs.layout import lay_out
from graphs.poster import Poster

SVG = "{http://www.w3.org/2000/svg}"
HOSTILE = ["</text><script>alert(1)</script>", '"]; evil [label="x', "a\\", "\\N &amp; <b", "]]>&", "关键 é"]


def everywhere(name, url=""):
    boxes = [Box(name, name, [name], cluster="c", tooltip=name, url=url), Box("other", "other")]
    edges = [Edge(name, "other", label=name, head_label="0", tooltip=name)]
    return Drawing(name, boxes, edges, [Cluster("c", name)], [box_key(name)], [name], name)


def overlap(a, b):
    return a.x < b.x + b.width and b.x < a.x + a.width and a.y < b.y + b.height and b.y < a.y + a.height


@st.composite
def drawings(draw):
    homes = draw(st.lists(st.sampled_from(["", "outer", "inner"]), min_size=1, max_size=9))
    boxes = [Box(str(place), draw(st.text(max_size=90)), cluster=home) for place, home in enumerate(homes)]
    ids = st.sampled_from([box.id for box in boxes])
    edges = draw(st.lists(st.builds(Edge, ids, ids, st.sampled_from(["", "label"])), max_size=14))
    return Drawing("", boxes, edges, [Cluster("outer", "outer"), Cluster("inner", "inner", "outer")])


@given(drawings())
def test_any_drawing_is_placed_without_overlap_and_is_valid_xml(drawing):
    poster = Poster(drawing)
    assert len(poster.layout.routes) == len(drawing.edges)
    assert not any(overlap(a, b) for a, b in combinations(poster.layout.boxes, 2))
    boxes = [group for group in ElementTree.fromstring(poster.svg()).iter(f"{SVG}g") if "box" in group.get("class", "")]
    assert len(boxes) == len(drawing.boxes)
    for box in boxes:
        assert all(float(text.get("textLength")) < float(box[0].get("width")) for text in box.iter(f"{SVG}text"))


def test_a_graph_too_large_for_dot_still_runs_downwards():
    boxes = [Box(str(place), f"box {place}") for place in range(6000)]
    layout = lay_out(Drawing("", boxes, [Edge(str(place // 3), str(place)) for place in range(1, 6000)]))
    assert all(layout.boxes[place // 3].y < layout.boxes[place].y for place in range(1, 6000))
    assert not any(overlap(a, b) for a, b in combinations(layout.boxes[-200:], 2))
    assert all(box.x >= 0 and box.x + box.width <= layout.width for box in layout.boxes)


@pytest.mark.parametrize("name", HOSTILE)
def test_names_stay_text_in_svg_map_and_dot(name):
    poster = Poster(everywhere(name))
    picture = ElementTree.fromstring(poster.svg())
    assert [text.text for text in picture.iter(f"{SVG}text")].count(name) == 7
    assert not list(picture.iter(f"{SVG}script"))
    assert [area.get("alt") for area in ElementTree.fromstring(poster.image_map())] == [name, "other"]
    sketch = read_dot(to_dot(poster.drawing))
    assert [node.lines for node in sketch.nodes] == [["other"], [name, name]]
    assert len(sketch.edges) == 1


@pytest.mark.parametrize(
    ("url", "is_kept"),
    [("a_8h.html", True), ("https://example.com/a", True), ("javascript:x()//", False), (" jaVa\tscript:x", False)],
)
def test_only_plain_links_are_exported(url, is_kept):
    poster = Poster(everywhere("a", url))
    assert [url in output for output in (poster.svg(), poster.image_map(), to_dot(poster.drawing))] == [is_kept] * 3


def test_the_map_fits_the_svg_and_the_png(page):
    poster = Poster(everywhere("a wide box", "a.html"))
    page.set_content("<body style='margin:0'>" + poster.svg())
    at = page.locator("a .shape").evaluate("shape => shape.getBoundingClientRect().toJSON()")
    corners = map(int, ElementTree.fromstring(poster.image_map())[0].get("coords").split(","))
    assert list(corners) == pytest.approx([at["left"], at["top"], at["right"], at["bottom"]], abs=1)
    assert struct.unpack(">II", poster.png()[16:24]) == (poster.width, poster.height)


@pytest.mark.parametrize("font", ["serif", "monospace", "DejaVu Sans"])
def test_text_fits_its_box_in_any_font(page, font):
    boxes = [Box(text, text, [text]) for text in ("W" * 30, "il" * 50, "关键路径", "f32[128,256]{1,0}")]
    page.set_content(Poster(Drawing("", boxes)).svg() + f"<style>text {{ font-family: {font} }}</style>")
    spare = page.locator(".box text").evaluate_all(
        "texts => texts.map(text => text.parentNode.firstChild.getBBox().width - text.getBBox().width)"
    )
    assert len(spare) == 8
    assert min(spare) > 8


def test_layout_prints_nothing(capfd):
    lay_out(everywhere("quiet"))
    assert capfd.readouterr().err == ""
