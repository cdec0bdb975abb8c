"""The SVG export, labels, and the viewer's first picture."""

import json
import re
from collections import Counter
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from flames import views
from flames.builder import Builder
from flames.drawing.labels import package_of, shorten, telling_part
from flames.model import Frame, FrameKind
from flames.readers import svg as svg_reader
from hearth.errors import BadRequest
from hearth.inputs import Source
from hearth.options import Options
from tests.flames.pictures import SHOP, Viewer, difference_of, exported, profile_of

SVG = "{http://www.w3.org/2000/svg}"
NAMES = ["a", "b (x.py:3)", "f<T>(int)", "x&y", '"q"', "]]>", "</title><script>", "é☃", "a;b", "f (3 samples, 1%)"]


def stacks_of(profile):
    paths, stacks = [], Counter()
    for parent, frame, value in zip(profile.parent, profile.frame, profile.metric().values, strict=True):
        paths.append(() if parent < 0 else (*paths[parent], profile.frames[frame].name))
        stacks[paths[-1]] += value
    return +stacks


def titles(drawing):
    return [title.text for title in ElementTree.fromstring(drawing).iter(f"{SVG}title")]


@given(st.dictionaries(st.lists(st.sampled_from(NAMES), max_size=5).map(tuple), st.integers(1, 10**4), min_size=1))
def test_an_svg_reads_back_equal(stacks):
    drawing = exported(profile_of(stacks), "svg")
    assert stacks_of(svg_reader.read(Source.from_bytes(drawing))) == stacks


def test_threads_kinds_headers_and_the_metric_read_back():
    builder = Builder("chrome-trace")
    builder.metric("duration", "microseconds")
    frames = [builder.frame("Source", "a/b.h"), builder.frame("page_fault", kind=FrameKind.KERNEL)]
    for thread in ("ui", "io"):
        builder.add(builder.stack(frames, builder.thread(thread)), 5)
    profile = builder.finish()
    again = svg_reader.read(Source.from_bytes(exported(profile, "svg")))
    assert again.frames == profile.frames
    assert {thread.name for thread in again.threads} >= {"ui", "io"}
    assert (again.metric().name, again.metric().unit, again.metric().total) == ("duration", "microseconds", 10)


def test_titles_follow_flamegraph_pl():
    drawing = exported(profile_of({"main;work": 1500, "main": 500.5}), "svg")
    assert titles(drawing)[1:] == ["main (2,000.5 samples, 100.00%)", "work (1,500 samples, 74.98%)"]


@given(st.text(min_size=1))
def test_any_name_stays_text(name):
    drawing = ElementTree.fromstring(exported(profile_of({(name + "<script/>",): 1}), "svg"))
    assert len(drawing.findall(f".//{SVG}script")) == 1
    assert len(drawing.findall(f".//{SVG}title")) == 2


def test_a_large_svg_keeps_its_total_and_says_what_it_left_out():
    drawing = exported(profile_of({f"main;f{number}": 1 for number in range(3000)} | {"main;big": 10**6}), "svg")
    assert [title.split()[:2] for title in titles(drawing)][1:] == [["main", "(1,003,000"], ["big", "(1,000,000"]]
    assert b"narrowest frames are left out" in drawing


def test_a_diff_svg_shows_new_and_vanished_code():
    difference = difference_of({"main;old": 10, "main;same": 30}, {"main;new": 20, "main;same": 60}, by_share=True)
    assert sorted(titles(exported(difference, "svg")))[2:] == [
        "new (20 samples, 25.00%; +25.0 pt, new)",
        "old (0 samples, 0.00%; −25.0 pt, removed)",
        "same (60 samples, 75.00%; 0.0 pt)",
    ]


def test_an_svg_zooms_and_searches(page, tmp_path):
    path = tmp_path / "shop.svg"
    path.write_bytes(exported(profile_of(SHOP), "svg"))
    page.goto(path.as_uri())
    page.click("g g:has(text:text-is('parse')) rect")
    assert page.locator("g g:visible text").all_text_contents() == ["all", "main", "parse", "read"]
    assert float(page.get_attribute("g g:has(text:text-is('parse')) rect", "width")) > 1400
    page.get_by_text("Reset zoom").click()
    assert page.locator("g g:visible").count() == 8
    page.on("dialog", lambda dialog: dialog.accept("^(parse|read|draw)"))
    page.keyboard.press("Control+f")
    assert page.get_by_text("Matched: 95.0%").is_visible()
    page.get_by_text("Ignore case").first.click()
    assert page.get_by_text("Matched: 60.0%").is_visible()


def test_the_first_picture_is_small_and_keeps_the_total():
    profile = profile_of({f"main;f{number % 900};g{number}": 1 + number % 7 for number in range(20_000)})
    first = views.view(profile, "first", Options())
    length = int.from_bytes(first[:4], "little")
    kind, offset, count = json.loads(first[4 : 4 + length])["columns"]["self0"]
    assert np.frombuffer(first, kind, count, 4 + length + offset).sum() == profile.metric().total
    assert len(first) < len(views.view(profile, "tree", Options())) / 10


def test_unknown_views_and_metrics_are_refused():
    with pytest.raises(BadRequest, match="first, tree and times"):
        views.view(profile_of(SHOP), "other", Options())
    with pytest.raises(BadRequest, match="no metric 'cycles'"):
        exported(profile_of(SHOP), "svg", metric="cycles")


@pytest.mark.parametrize(
    ("name", "label"),
    [
        ("void ns::Solver<(Mode)0, std::vector<int> >::run<double>(int) const", "ns::Solver::run"),
        ("(anonymous namespace)::norm(Vec const&)", "norm"),
        ("bool std::operator< <char>(A const&)", "std::operator<"),
        ("Matrix<float>::operator()(int)", "Matrix::operator()"),
        ("<alloc::vec::Vec<T> as core::ops::Drop>::drop", "alloc::vec::Vec::drop"),
        ("core::ptr::drop_in_place::<app::Big>", "core::ptr::drop_in_place"),
        ("net/http.(*conn).serve", "http.(*conn).serve"),
        ("example.com/app/sets.Map[go.shape.int]", "sets.Map"),
        ("generic specialization <Swift.Int> of Geo.Grid.at(x: A) throws -> Geo.Cell<A>", "Geo.Grid.at"),
        ("protocol witness for Geo.Shape.area.getter : Swift.Double in conformance Geo.Disc", "Geo.Shape.area.getter"),
        ("<module> (app/main.py:3)", "<module>"),
        ("[unknown]", "[unknown]"),
        ("a < b", "a < b"),
    ],
)
def test_a_label_is_the_telling_part(name, label):
    assert telling_part(name) == label


@pytest.mark.parametrize(
    ("frame", "package"),
    [
        (Frame("net/http.(*conn).serve", module="app"), "net/http"),
        (Frame("java.util.HashMap.get"), "java.util"),
        (Frame("serde::de::read"), "serde"),
        (Frame("Session.get", "/env/site-packages/requests/sessions.py"), "requests"),
        (Frame("init.part.0", module="/usr/lib/libc.so.6"), "libc.so.6"),
    ],
)
def test_packages(frame, package):
    assert package_of(frame, frame.name) == package


def test_the_browser_shortens_labels_as_python_does(page, tmp_path):
    Viewer(page, tmp_path).open(profile_of(SHOP))
    labels = [
        "geo::Grid::at",
        "java.util.HashMap.get",
        "stl_vector.tcc",
        "unix`mutex_exit",
        "plain_name",
        "a::",
        "main.f.func1.2",
    ]
    cases = [[label, room] for label in labels for room in range(22)]
    script = "async (all) => { const m = await loadModule('flames/labels.js'); return all.map((c) => m.shorten(...c)) }"
    shortened = [shorten(*case) for case in cases]
    assert page.evaluate(script, cases) == shortened
    assert all(len(text) <= room for text, (_, room) in zip(shortened, cases, strict=True))
    assert [shorten(labels[1], room) for room in (13, 8)] == ["…HashMap.get", "get"]
    assert shorten("ynn_fusion.22", 9) == "ynn_fusi…"
    assert re.fullmatch(r"stl_\w+…", shorten(labels[2], 9))
