import re
import shutil
import subprocess

import pytest

from tests.includes.samples import DOT, NEW_MAP
from tests.includes.support import NO_OPTIONS, SHOP, diff, drawn, edges, info, read, write

OLD_MAP = re.sub(r".*poly.*\n", "", NEW_MAP).replace("Node00000", "node")


def test_dot_labels_are_joined_and_grey_boxes_are_external():
    model = read(DOT)
    assert edges(model) == {("src/cart.cpp", "shop/cart.h"), ("shop/cart.h", "vector")}
    assert info(model)["external"] == 1


def test_with_no_lines_the_headline_names_the_included_header():
    assert read(DOT).report(NO_OPTIONS).headline.endswith("; `shop/cart.h` brings in 100.0%.")


def test_a_graph_of_includers_is_turned_round():
    text = 'digraph "a.h" { Node1 [label="a.h"]; Node1 -> Node2 [dir="back"]; Node2 [label="m.c",URL="$m_8c.html"]; }'
    assert edges(read(text)) == {("m.c", "a.h")}
    assert info(read(text))["units"] == [{"path": "m.c", "headers": 1}]


def test_a_new_map_has_edges_and_an_old_one_has_none():
    assert edges(read(NEW_MAP)) == {("src/cart.cpp", "BigCart_fwd.h"), ("BigCart_fwd.h", "(external 1)")}
    data = info(read(OLD_MAP))
    assert (data["files"], data["edges"], data["external"]) == (3, None, 1)
    assert drawn(read(OLD_MAP), full="1")["edges"] == []


def test_maps_are_compared_by_link():
    extra = '<area shape="rect" id="node2" href="$_new_one_8hpp.html" coords="1,1,2,2"/>\n</map>'
    difference = diff(OLD_MAP, OLD_MAP.replace("node2", "node9").replace("</map>", extra))
    assert difference.headline() == "`NewOne.hpp` added."
    assert difference.data(NO_OPTIONS)["added_edges"] is None


@pytest.mark.skipif(not (shutil.which("doxygen") and shutil.which("dot")), reason="Doxygen is not installed")
def test_doxygens_own_output_is_one_graph(tmp_path):
    settings = "INPUT=.\nRECURSIVE=YES\nEXTRACT_ALL=YES\nHAVE_DOT=YES\nDOT_CLEANUP=NO\nDOT_IMAGE_FORMAT=svg\n"
    settings += "GENERATE_LATEX=NO\nINCLUDE_PATH=include\n"
    subprocess.run(
        ["doxygen", "-"], input=settings, cwd=write(tmp_path, SHOP), text=True, capture_output=True, check=True
    )
    for extension in ("dot", "svg", "map"):
        one = info(read(tmp_path / f"html/cart_8cpp__incl.{extension}"))
        assert (one["files"], one["external"]) == (6, 2)
        assert one["edges"] in (6, None)
    whole = info(read(tmp_path / "html"))
    assert (whole["files"], whole["edges"], len(whole["units"])) == (8, 8, 3)
