import random
import re
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from flames import tree
from graphs.includes.views.flame import dominator_profile
from hearth.errors import BadRequest
from hearth.options import Options
from tests.includes.support import HEAVIER_SHOP, KIND, NO_OPTIONS, SHOP, diff, drawn, edges, info, read, totals, view

ITEM = "include/shop/item.h"
LAYERS = {
    "top.cpp": '#include "all.h"\n',
    "all.h": "".join(f'#include "layers/l{n}.h"\n' for n in range(60)),
    **{f"layers/l{n}.h": '#include "../base.h"\n' for n in range(60)},
    "base.h": "#pragma once\n#include <vector>\n",
}


def random_project(seed, headers, units):
    chance = random.Random(seed)
    names = [f"part{chance.randrange(7)}/header_number_{n}.h" for n in range(headers)]
    sources = [f"part{chance.randrange(7)}/unit{n}.cpp" for n in range(units)]
    targets = [*names, "vector", "absent.h"]
    return {
        name: "".join(f"#include <{chance.choice(targets)}>\n" for _ in range(chance.choice([1, 1, 2, 30])))
        for name in (*names, *sources)
    }


@settings(max_examples=12)
@given(st.integers(), st.integers(1, 300), st.sampled_from([0, 1, 9, 60]))
def test_any_set_is_drawn_in_40_readable_boxes_that_account_for_every_file(seed, headers, units):
    model = read(random_project(seed, headers, units), follow="all", include=".")
    nodes, page = drawn(model)["nodes"], view(model, "first")["drawing"]
    assert len(nodes) <= 40
    assert max(page["width"] / 1440, page["height"] / 900) < 1.5
    assert sum(node.get("members", 1) + node.get("folded", 0) for node in nodes) == info(model)["files"]
    whole = drawn(model, full="1")
    assert {(edge["from"], edge["to"]) for edge in whole["edges"]} == edges(model)
    assert sum(node["external"] for node in whole["nodes"]) == info(model)["external"]


def test_a_long_cycle_is_drawn_as_one_way_round():
    ring = {f"h{n}.h": f'#include "h{(n + 1) % 3000}.h"\n' for n in range(3000)}
    picture = drawn(read(ring, root="h0.h", follow="all"))
    boxes = sorted(node["id"] for node in picture["nodes"])
    assert sorted(edge["from"] for edge in picture["edges"]) == sorted(edge["to"] for edge in picture["edges"]) == boxes


def test_a_stack_says_what_it_folded_and_opens_in_place():
    model = read(LAYERS)
    picture = drawn(model)
    stack = next(node for node in picture["nodes"] if node["label"] == "layers/* (60 files)")
    assert "60 of 64 files are folded" in picture["notes"][0]
    opened = {node["label"] for node in drawn(model, open=stack["id"])["nodes"]}
    assert opened > {"layers/* (48 files)", "l0.h", "base.h", "top.cpp"}
    assert len(drawn(model, open=[stack["id"]] * 5)["nodes"]) == 64


def test_one_unit_or_one_files_neighbours_can_be_drawn():
    model = read(SHOP)
    assert drawn(model, top="src/tax.cpp")["title"].startswith("`src/tax.cpp` includes 2 files")
    assert {node["label"] for node in drawn(model, top="src/tax.cpp")["nodes"]} == {"tax.cpp", "money.h", "cstdint"}
    assert {node["label"] for node in drawn(model, around=ITEM)["nodes"]} == {
        "cart.cpp",
        "cart.h",
        "item.h",
        "money.h",
        "string",
    }


@pytest.mark.parametrize("select", [ITEM, f"{ITEM}:2", f"/ci/work/{ITEM}", f"/ci/build/../{ITEM}", "shop/item.h"])
def test_a_files_panel_says_why_it_is_read(select):
    panel = view(KIND.unpack(read(SHOP).pack()), "panel", select=select)
    sections = {section["title"]: [link["label"] for link in section["links"]] for section in panel["sections"]}
    assert panel["box"] == ITEM
    assert sections["Includes"] == ["2: <string>", "3: include/shop/money.h"]
    assert sections["Included by"] == ["include/shop/cart.h:3"]
    assert sections["Why main.cpp reads it"] == ["src/main.cpp:1", "include/shop/cart.h:3"]
    assert sections["Units that rebuild when it changes"] == ["src/cart.cpp", "src/main.cpp"]


def test_an_unknown_file_is_a_bad_request():
    with pytest.raises(BadRequest, match="no file"):
        view(read(SHOP), "source", select="/etc/hostname")


def test_source_is_annotated_with_the_cost_of_each_line():
    listing = view(KIND.unpack(read(SHOP).pack()), "source", select="include/shop/cart.h")
    assert listing["text"] == SHOP["include/shop/cart.h"]
    assert [(note["line"], note["text"]) for note in listing["annotations"]] == [
        (3, "leads to 4 files; removing it saves 4 file reads, 132 B in 2 of 3 units"),
        (4, "leads to 2 files; removing it saves nothing"),
    ]


def test_source_text_is_in_no_other_view_or_export():
    for document, exports in ((read(SHOP), KIND.exports), (diff(SHOP, HEAVIER_SHOP), KIND.diff_exports)):
        options = Options({"select": "src/cart.cpp"})
        outputs = [document.view(name, options) for name in ("first", "panel", "index", "tables")]
        outputs += [document.export(extension, options) for extension in exports]
        assert not any(b"SECRET_TEXT" in output for output in outputs)
        assert "SECRET_TEXT" not in f"{document.report(options)} {document.data(options)}"
        assert b"SECRET_TEXT" in document.view("source", options)


def test_the_flame_graph_and_the_summary_add_up_to_the_bytes_included():
    model = read(SHOP)
    profile, summary = dominator_profile(model.analysis), model.summarise(NO_OPTIONS)
    assert (
        profile.metric().total
        == totals(model)["bytes_included"]
        == summary.self_values.sum()
        == summary.totals[0].value
    )
    widths = tree.totals(profile.parent, profile.metric().values)
    cart = next(
        node for node, frame in enumerate(profile.frame) if frame >= 0 and profile.frames[frame].name.endswith("cart.h")
    )
    assert widths[cart] == 2 * sum(len(text) for path, text in SHOP.items() if path.endswith(".h"))


def test_links_follow_the_template_and_a_map_links_to_doxygens_pages():
    model = read(SHOP)
    assert b'name="src/tax.cpp"' in read(SHOP, root="src/tax.cpp").export("map", NO_OPTIONS)
    assert b'href="item_8h.html"' in model.export("map", NO_OPTIONS)
    assert f'href="https://code.example/{ITEM}"'.encode() in model.export(
        "svg", Options({"link": "https://code.example/{path}"})
    )


def test_a_hostile_name_stays_text():
    name = "javascript:<script>&'.h"
    svg = read({"m.c": f'#include "{name}"', name: ""}).export("svg", NO_OPTIONS).decode()
    assert name in "".join(ElementTree.fromstring(svg).itertext())
    assert not re.search(r'href="javascript:', svg)


def test_the_offline_page_opens_a_stack_and_shows_a_files_costs(page, tmp_path):
    (tmp_path / "set.html").write_bytes(read(LAYERS).export("html", NO_OPTIONS))
    page.goto((tmp_path / "set.html").as_uri())
    page.locator("svg text", has_text="layers/* (60 files)").click(force=True)
    page.locator("svg text", has_text="layers/* (48 files)").wait_for()
    page.locator("svg text", has_text="all.h").click(force=True)
    assert page.locator("span, small, div", has_text="removing it saves 63 files").last.inner_text().endswith("KiB")
