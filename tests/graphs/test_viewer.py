"""The graph viewer in Chromium: as an exported file, then against a real server."""

import io
import re
import zipfile

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from graphs.hlo.kind import HloKind
from hearth.options import Options
from tests.graphs.modules import SMALL, layered, read
from tests.servers import Server, ended_run

expect.set_options(timeout=180_000)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("exports")
    small, layers = read(folder, SMALL), read(folder, layered(40))
    difference = HloKind().diff(small, read(folder, SMALL.replace("tanh", "sine")), Options())
    exports = {
        "small": (small, {}),
        "around": (small, {"around": "packed", "radius": "1"}),
        "layers": (layers, {}),
        "diff": (difference, {}),
    }
    for name, (document, options) in exports.items():
        (folder / f"{name}.html").write_bytes(document.export("html", Options(options)))
    return {name: (folder / f"{name}.html").as_uri() for name in exports}


def visit(page, url):
    page.goto(url)
    page.wait_for_selector("#viewer[data-ready][aria-busy=false]")


def box(page, title):
    return page.locator(".graph-stage .box", has=page.locator("text:first-of-type").get_by_text(title, exact=True))


def panel_title(page):
    return page.locator(".graph-panel h2")


def test_a_click_shows_details_and_back_undoes_it(page, files):
    visit(page, files["small"])
    box(page, "product").click()
    expect(panel_title(page)).to_have_text("product")
    for text in ("model.py:7", "dot(%a, %b)", "<img src=x onerror=alert(1)>"):
        expect(page.locator(".graph-panel")).to_contain_text(text)
    assert page.locator("#viewer img").count() == 0
    page.locator(".graph-panel").get_by_role("button", name="square").click()
    expect(box(page, "square")).to_have_class(re.compile("selected"))
    page.go_back()
    expect(panel_title(page)).to_have_text("product")


def test_a_fusion_opens_and_closes_and_a_loop_is_entered_and_left(page, files):
    visit(page, files["small"])
    box(page, "activation").locator(".toggle").click()
    expect(box(page, "m")).to_be_visible()
    page.locator(".cluster .toggle").click()
    expect(box(page, "m")).to_have_count(0)
    page.keyboard.press("f")
    box(page, "loop").dblclick()
    expect(box(page, "now")).to_be_visible()
    page.reload()
    expect(box(page, "now")).to_be_visible()
    page.locator(".graph-heading").get_by_role("button", name="small").click()
    expect(box(page, "product")).to_be_attached()


def test_groups_open_in_place_and_the_address_keeps_them(page, files):
    visit(page, files["layers"])
    box(page, "layer_1 … layer_10").click()
    box(page, "layer_3").click()
    expect(box(page, "out_3")).to_be_visible()
    page.reload()
    expect(box(page, "out_3")).to_be_visible()


def test_an_exported_neighbourhood_goes_on_from_a_dashed_box(page, files):
    visit(page, files["around"])
    expect(page.locator(".graph-stage .box")).to_have_count(3)
    box(page, "total").click()
    expect(box(page, "activation")).to_be_visible()


def test_keys_alone_search_move_and_zoom(page, files):
    visit(page, files["small"])
    page.keyboard.press("/")
    page.keyboard.type("model.py:7 dot")
    page.keyboard.press("Enter")
    expect(panel_title(page)).to_have_text("product")
    page.keyboard.press("ArrowDown")
    expect(panel_title(page)).to_have_text("square")
    page.keyboard.press("+")
    page.wait_for_url(re.compile("camera="))
    zoomed = box(page, "square").bounding_box()
    page.reload()
    expect(panel_title(page)).to_have_text("square")
    assert box(page, "square").bounding_box() == pytest.approx(zoomed, abs=3)


def test_a_drag_pans_and_selects_nothing(page, files):
    visit(page, files["small"])
    before = box(page, "square").bounding_box()
    page.mouse.move(before["x"] + 20, before["y"] + 20)
    page.mouse.down()
    page.mouse.move(before["x"] + 60, before["y"] + 70, steps=3)
    page.mouse.up()
    assert box(page, "square").bounding_box()["y"] == pytest.approx(before["y"] + 50, abs=1)
    assert "select" not in page.url


def test_tables_sort_and_lead_to_the_graph(page, files):
    visit(page, files["small"] + "#tab=tables")
    first = page.locator(".graph-rows tbody td").first
    expect(first).to_have_text("product")
    page.locator("th").get_by_role("button", name="Instruction").click()
    expect(first).to_have_text("activation")
    first.get_by_role("button").click()
    expect(box(page, "activation")).to_be_visible()
    page.get_by_role("button", name="Flame graph").click()
    expect(page.locator(".graph-flame canvas:visible").first).to_be_visible()


def test_what_a_file_lacks_is_said_with_a_way_back(page, files):
    visit(page, files["small"] + "#around=a&radius=9")
    expect(page.get_by_role("alert")).to_contain_text("not part of the exported file")
    page.get_by_role("button", name="Back to the first view").click()
    expect(page.get_by_role("alert")).to_be_hidden()


@pytest.mark.parametrize(
    ("name", "state", "width", "scheme"),
    [
        ("small", "#select=product", 390, "dark"),
        ("small", "#tab=tables", 1440, "dark"),
        ("layers", "", 390, "light"),
        ("diff", "#select=t", 1440, "light"),
    ],
)
def test_it_is_accessible_and_fits_the_screen(page, files, name, state, width, scheme):
    page.set_viewport_size({"width": width, "height": 900})
    page.emulate_media(color_scheme=scheme)
    visit(page, files[name] + state)
    violations = Axe().run(page).response["violations"]
    assert [(found["id"], found["nodes"][0]["html"]) for found in violations] == []
    assert page.evaluate("document.documentElement.scrollWidth") == width


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """A server, and the page of a file that is uploaded to it."""
    with Server(tmp_path_factory.mktemp("server")) as server, server.api(server.token()) as api:

        def open_upload(page, name, content, state=""):
            sent = api.post("projects/app/runs/", files={"file": (name, content)}).raise_for_status().json()
            url = ended_run(api, sent["id"])["artifacts"][0]["url"]
            server.sign_in(page)
            visit(page, url + state)

        yield open_upload


def test_on_the_server_select_opens_a_hidden_node_and_paths_are_picked(page, served):
    served(page, "model.hlo", layered(40), "#select=out_30")
    expect(box(page, "out_30")).to_have_class(re.compile("selected"))
    page.get_by_role("button", name="Paths from here").click()
    page.get_by_label("Search the graph").fill("out_33")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Paths between out_30 and here").click()
    expect(page.locator(".graph-heading")).to_contain_text("All paths from out_30 to out_33")
    expect(page.locator(".graph-stage .box")).to_have_count(7)


def test_on_the_server_a_header_shows_its_annotated_source(page, served):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("main.cpp", '// <script>alert(1)</script>\n#include "a.h"\nint main() {}\n')
        archive.writestr("a.h", "#pragma once\nint a();\n")
    served(page, "src.zip", content.getvalue(), "#select=main.cpp&tab=source")
    expect(page.locator(".graph-source")).to_contain_text("<script>alert(1)</script>")
    expect(page.locator(".graph-source .annotated")).to_contain_text('#include "a.h"')
