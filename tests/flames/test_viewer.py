import json

import pytest
from axe_playwright_python.sync_playwright import Axe

from flames.builder import Builder
from flames.diff import compare
from flames.model import FrameKind
from tests.flames.pictures import SHOP, difference_of, exported, profile_of

WHOLE_SHOP = [["all"], ["main", "idle"], ["render", "parse"], ["Draw", "read", "read"]]
BASE = {"main;parse": 40, "main;legacy": 20, "main;render": 40}
HEAD = {"main;parse": 40, "main;render": 100, "main;audit": 60}


def traced():
    """Two threads over four seconds, with a second metric."""
    builder = Builder("chrome-trace")
    builder.metric("duration", "seconds")
    builder.metric("memory", "bytes")
    slices = [("ui", "run;paint", 0, 1), ("ui", "run;wait", 1, 1), ("ui", "run;paint", 2, 2), ("io", "run;load", 0, 1)]
    for thread, stack, start, duration in slices:
        node = builder.stack(map(builder.frame, stack.split(";")), builder.thread(thread))
        builder.add(node, duration, 0, start, duration)
    builder.add(node, 2048, 1)
    return builder.finish()


def test_a_click_zooms_and_back_and_reset_undo_it(viewer, page):
    viewer.open(profile_of(SHOP))
    assert viewer.rows() == WHOLE_SHOP
    assert viewer.tooltip("parse") == "parse Total 40.0% 40 samples Self 10.0% 10 samples"
    viewer.click("parse")
    assert viewer.rows() == [["all"], ["main"], ["parse"], ["read"]]
    page.reload()
    assert viewer.rows() == [["all"], ["main"], ["parse"], ["read"]]
    viewer.press("Reset zoom")
    assert viewer.rows() == WHOLE_SHOP
    page.go_back()
    page.wait_for_selector("button:enabled:text('Reset zoom')")
    assert viewer.rows()[2] == ["parse"]


def test_the_keyboard_moves_zooms_and_turns_the_picture(viewer, page):
    viewer.open(profile_of(SHOP))
    page.focus(".flames-scroller")
    for key in ["ArrowDown", "ArrowDown", "ArrowDown", "ArrowRight", "Enter"]:
        page.keyboard.press(key)
    assert viewer.rows()[2] == ["parse"]
    page.keyboard.press("Backspace")
    assert viewer.rows()[1:3] == [["main"], ["render", "parse"]]
    page.keyboard.press("Escape")
    page.keyboard.press("f")
    assert viewer.rows() == WHOLE_SHOP[::-1]
    for _ in range(3):
        page.keyboard.press("+")
    page.wait_for_url("**span=**")
    assert viewer.rows()[-2] == ["main"]


def test_search_gives_the_matched_share(viewer, page):
    viewer.open(profile_of({**SHOP, "main;net.(*conn).Read": 100}))
    page.keyboard.press("Control+f")
    page.keyboard.type("^(parse|read|draw)$")
    assert viewer.text("output") == "47.5% in 3 functions"
    page.keyboard.press("Enter")
    assert viewer.text(".flames-whole-name") == "read"
    viewer.press("Aa: match case")
    assert viewer.text("output") == "30.0% in 2 functions"
    page.fill("[type=search]", "(*conn)")
    assert viewer.text("output") == "50.0% in 1 function"


def test_search_and_totals_cover_frames_too_narrow_to_draw(viewer):
    stacks = {f"main;step{number};needle": 1 for number in range(5000)} | {"main;big": 45_000}
    viewer.open(profile_of(stacks), "search=needle&select=needle")
    assert viewer.text("output") == "10.0% in 1 function"
    assert "Total 10.0% 5,000 samples" in viewer.text(".flames-details")
    assert viewer.rows()[2] == ["big", "5,000 more"]
    viewer.press("Zoom")
    assert viewer.rows()[3] == ["needle"]


def test_the_first_picture_works_while_the_whole_tree_is_late_or_fails(viewer, page):
    stacks = {f"main;step{number}": 1 for number in range(5000)} | {"main;big;left": 30_000, "main;big;right": 15_000}
    viewer.open(profile_of(stacks))
    page.evaluate(
        """async () => {
          const [{ mount }, { Host }] = await Promise.all(["flames/viewer.js", "hearth/host.js"].map(loadModule));
          const host = new Host({});
          const held = () => new Promise((give, fail) => Object.assign(window, { give, fail }));
          host.view = async (name) => (name === "tree" && (await held()), new Host({}).view(name));
          await mount(document.querySelector("main"), host);
        }"""
    )
    assert viewer.tooltip("main") == "main Total 100.0% 50,000 samples"
    viewer.click("right")
    assert (viewer.rows()[3], viewer.text(".flames-details")) == (["right"], "Loading the whole profile…")
    page.evaluate("fail(new Error('No worker.'))")
    assert viewer.text("[role=alert]") == "No worker. Try again"
    viewer.press("Try again")
    page.fill("[type=search]", "step")
    page.wait_for_selector(".flames-stage[inert]")
    page.evaluate("setTimeout(() => give(), 100)")
    page.wait_for_selector("[data-complete=true]")
    assert (viewer.rows()[3], viewer.text("output")) == (["right"], "10.0% in 5,000 functions")


def test_values_reach_the_browser_exactly_and_a_negative_line_does_no_harm(viewer, page):
    columns = [[250_000, 750_000], [0.25, 3], [3, 2**40], [2.0**80, 2.0**81], [2**33, 2**34]]
    builder = Builder("pprof")
    for number, values in enumerate(columns):
        metric = builder.metric(f"metric{number}", "count")
        for name, value in zip("ab", values, strict=True):
            builder.add(builder.stack([builder.frame(name, "a.go", -1)]), value, metric)
    viewer.open(builder.finish())
    script = """async () => {
      const [{ readProfile }, { Host }] = await Promise.all(["flames/payload.js", "hearth/host.js"].map(loadModule));
      const { metrics } = await readProfile(await new Host({}).view("first"));
      return metrics.map(({ values }) => [...values].filter(Boolean));
    }"""
    assert page.evaluate(script) == columns


def test_inverted_sandwich_and_table(viewer, page):
    viewer.open(profile_of(SHOP), "view=inverted")
    assert viewer.rows()[1:3] == [["read", "Draw", "parse", "idle"], ["parse", "render", "render", "main"]]
    viewer.press("Table")
    assert viewer.table()[:2] == ["5050.0% 5050.0% read", "3535.0% 3535.0% Draw"]
    viewer.press("Total")
    assert [row.split()[-1] for row in viewer.table()] == ["main", "render", "read", "parse", "Draw", "idle"]
    viewer.press("Sandwich")
    viewer.press("render")
    assert (viewer.rows(0), viewer.rows(1)) == ([["main"], ["render"]], [["render"], ["Draw", "read"]])


def test_filters_say_what_they_hide_and_a_click_removes_them(viewer, page):
    viewer.open(profile_of(SHOP), "select=render")
    viewer.press("Merge")
    assert viewer.rows()[2] == ["parse", "Draw", "read"]
    page.click("summary:text('Filter')")
    page.get_by_label("Hide").fill("^read")
    page.keyboard.press("Enter")
    assert viewer.text(".flames-chips") == "Hide ^read Merge render 50.0% of the profile is shown"
    for _ in range(2):
        page.click(".flames-chip")
    assert viewer.rows() == WHOLE_SHOP


def test_threads_metrics_and_a_range_of_time(viewer, page):
    viewer.open(traced(), "view=timeline")
    assert viewer.rows() == [["ui"], ["run"], ["paint", "wait", "paint"], ["io"], ["run"], ["load"]]
    strip = page.locator(".flames-overview canvas")
    width = strip.bounding_box()["width"]
    strip.drag_to(strip, source_position={"x": width * 3 / 8, "y": 9}, target_position={"x": width * 3 / 4, "y": 9})
    assert viewer.rows() == [["ui"], ["run"], ["wait", "paint"]]
    assert viewer.tooltip("paint") == "paint 2 s from 2 s"
    viewer.press("Table")
    assert viewer.table()[:2] == ["1 s20.0% 1 s20.0% paint", "500 ms10.0% 500 ms10.0% wait"]
    page.click(".flames-chip")
    viewer.press("Flame")
    assert viewer.rows()[1:3] == [["ui", "io"], ["run", "run"]]
    page.click("summary:text('Threads')")
    page.get_by_label("Keep threads apart").uncheck()
    assert viewer.rows()[1:] == [["run"], ["paint", "load", "wait"]]
    page.get_by_label("ui").check()
    assert viewer.rows()[2] == ["paint", "wait"]
    page.click(".flames-chip")
    page.get_by_label("Metric").select_option("memory")
    assert viewer.tooltip("load") == "load Total 100.0% 2 KiB Self 100.0% 2 KiB"


def test_a_lane_hides_its_spikes_until_its_thread_is_chosen(viewer):
    builder = Builder("chrome-trace")
    builder.metric("duration", "seconds")
    for thread, depth, start, duration in [("ui", 1, 0, 9), ("ui", 30, 9, 0.001), ("io", 1, 0, 5)]:
        node = builder.stack([builder.frame("run")] * depth, builder.thread(thread))
        builder.add(node, duration, 0, start, duration)
    viewer.open(builder.finish(), "view=timeline")
    viewer.click("ui: 6 of 30 rows. Click for all.")
    assert viewer.rows() == [["ui"], ["run"]]


def test_a_deep_trunk_folds_and_a_spike_stays_out_of_the_way(viewer):
    trunk = ";".join(f"level{depth}" for depth in range(5000))
    spike = ";".join(f"spike{depth}" for depth in range(300))
    viewer.open(profile_of({f"{trunk};left": 600, f"{trunk};right": 400, f"{trunk};{spike}": 3}), "flame=1")
    assert viewer.rows()[:2] == [["left", "right"], ["level4999"]]
    assert viewer.rows()[-2:] == [["4,997 frames folded"], ["all"]]
    viewer.click("left")
    assert len(viewer.page.url) < 300
    assert ["left"] in viewer.rows()
    viewer.click("4,997 frames folded")
    assert ["left"] in viewer.rows()
    assert "unfold=1" in viewer.page.url


def test_details_link_to_history_code_and_the_other_kinds(viewer, page):
    builder = Builder("chrome-trace")
    builder.metric("duration", "microseconds")
    for frame, value in [
        (builder.frame("work", "src/app.py", 12), 5),
        (builder.frame("work", "src/app.py", 30), 9),
        (builder.frame("Source", "inc/small.h"), 2),
        (builder.frame("Source", "inc/big.h"), 7),
        (builder.frame("fusion.3", module="jit_step"), 4),
        (builder.frame("_ZN3geo4areaEi", kind=FrameKind.INLINED), 4),
    ]:
        builder.add(builder.stack([frame]), value)
    related = [{"kind": kind, "name": kind, "url": f"/{kind}/"} for kind in ("hlo", "includes")]
    settings = {"historyUrl": "/history/", "codeUrl": "https://code.example/{path}#L{line}", "related": related}
    viewer.open(builder.finish(), "select=work", json.dumps(settings))

    def links():
        return page.eval_on_selector_all(".flames-details a", "(links) => links.map((a) => a.getAttribute('href'))")

    code = [f"https://code.example/src/app.py#L{line}" for line in (30, 30, 12)]
    assert links() == [*code, "/history/?file=src%2Fapp.py&name=work"]
    viewer.click("Source inc/big.h")
    assert links()[-1] == "/includes/#select=inc%2Fbig.h"
    page.evaluate("location.hash = 'select=fusion.3'")
    page.wait_for_selector("a[href='/hlo/#select=fusion.3']")
    page.evaluate("location.hash = 'select=_ZN3geo4areaEi'")
    page.wait_for_selector(".badge:text('inlined')")
    page.evaluate("() => { navigator.clipboard.writeText = async (text) => { window.copied = text; }; }")
    viewer.press("Copy")
    assert page.evaluate("copied").startswith("geo::area")


def test_hostile_names_stay_text(viewer, page):
    name = "</script><img src=x onerror=alert(1)>"
    viewer.open(profile_of({name: 1}), "view=table")
    viewer.press(name)
    assert viewer.text(".flames-whole-name") == name
    assert page.locator("img").count() == 0


def test_an_empty_profile_and_an_unknown_selection_say_so(viewer):
    viewer.open(profile_of({}), "select=gone")
    assert viewer.text(".flames-stage") == "This metric has no values in this profile."
    assert "no function named gone" in viewer.text(".flames-details")


def test_a_diff_shows_vanished_code_by_share_or_absolute(viewer):
    viewer.open(difference_of(BASE, HEAD))
    assert viewer.rows()[1:] == [["main", "+100"], ["render", "+60", "parse", "audit", "+60", "legacy"]]
    assert viewer.tooltip("legacy") == "legacy removed Total −20 20 → 0 Self −20 20 → 0"
    viewer.press("Table")
    assert [row.split()[0] for row in viewer.table()] == ["+60", "+60", "−20", "0", "0"]
    assert viewer.table()[0].endswith("new audit")
    viewer.press("By share")
    assert "Compared by share" in viewer.text(".flames-details")
    assert viewer.table()[0].startswith("+30.0 pt 0.0% 30.0%")


def test_a_diff_offers_each_metric_that_both_sides_have(viewer, page):
    def run(scale, *names):
        builder = Builder("pprof")
        for value, name in enumerate(names, 1):
            builder.add(builder.stack([builder.frame("main")]), value * scale, builder.metric(name, "count"))
        return builder.finish()

    viewer.open(compare(run(10, "cycles", "faults", "old"), run(30, "cycles", "new", "faults")))
    assert page.locator("select option").all_inner_texts() == ["cycles", "faults"]
    assert "10 cycles → 30 cycles" in viewer.text(".flames-details")
    page.select_option("select", "faults")
    page.reload()
    assert viewer.rows()[1] == ["main", "+70"]
    assert "20 faults → 90 faults" in viewer.text(".flames-details")
    assert (
        viewer.text(".flames-chips") == "faults: +350.0%; main moved most, by +70. The headline above is about cycles."
    )


def test_a_function_gives_its_weight_by_line(viewer):
    builder = Builder("pprof")
    builder.metric("samples", "count")
    for lines, value in (([7], 10), ([9, 7], 20), ([9, 9, 12], 70)):
        builder.add(builder.stack(builder.frame("walk", "a.go", line) for line in lines), value)
    viewer.open(builder.finish(), "select=walk")
    assert viewer.text(".flames-lines") == "line 9 90.0% line 12 70.0% line 7 30.0% All lines"
    viewer.press("All lines")
    assert viewer.table() == ["line 7 3030.0% 3030.0%", "line 9 00.0% 9090.0%", "line 12 7070.0% 7070.0%"]


def test_the_table_ranks_equal_selves_by_total_and_grows_as_it_scrolls(viewer, page):
    viewer.open(profile_of({f"outer{number};inner": number for number in range(1, 121)}), "view=table")
    assert [row.split()[-1] for row in viewer.table()[:3]] == ["inner", "outer120", "outer119"]
    page.locator("tbody tr").last.scroll_into_view_if_needed()
    page.wait_for_selector("button:text-is('outer30')")


def test_the_two_sides_of_a_diff_zoom_together(viewer):
    viewer.open(difference_of(BASE, HEAD), "view=sides")
    assert "legacy" in viewer.rows(0)[2] and "legacy" not in viewer.rows(1)[2]
    viewer.click("render", 1)
    assert viewer.rows(0)[2] == viewer.rows(1)[2] == ["render", "+60"]


def test_an_svg_that_was_saved_after_a_zoom_opens_whole(page, tmp_path):
    def widths():
        return page.eval_on_selector_all("#frames rect", "(all) => all.map((rect) => rect.getAttribute('width'))")

    first, saved = tmp_path / "first.svg", tmp_path / "saved.svg"
    first.write_bytes(exported(profile_of(SHOP), "svg"))
    page.goto(first.as_uri())
    whole = widths()
    page.locator("#frames g", has_text="parse").click()
    assert widths() != whole
    saved.write_text(page.evaluate("new XMLSerializer().serializeToString(document)"), "utf-8")
    page.goto(saved.as_uri())
    assert widths() == whole
    assert page.locator("tspan", has_text="Ignore case").count() == 1


def test_it_mounts_hidden_inside_another_viewer(viewer, page):
    viewer.open(profile_of(SHOP))
    page.evaluate(
        """async () => {
          const [{ mount }, { Host }] = await Promise.all(["flames/viewer.js", "hearth/host.js"].map(loadModule));
          const host = new Host({}).nested("flame");
          host.view = (name) => new Host({}).view(name);
          const box = Object.assign(document.createElement("div"), { hidden: true, id: "box" });
          Object.assign(box.style, { width: "600px", height: "400px" });
          document.querySelector("main").replaceChildren(box);
          const actions = ({ name }) => new Text(`Open ${name}`);
          await mount(box, host, { onSelect: (frame) => (window.chosen = frame), actions });
        }"""
    )
    page.keyboard.press("f")
    assert "flame" not in page.url.partition("#")[2]
    page.evaluate("box.hidden = false")
    viewer.click("parse")
    assert page.evaluate("chosen") == {"name": "parse", "file": "", "line": 0, "path": ["main", "parse"]}
    assert "flame-select=parse" in page.url
    assert "Open parse" in viewer.text(".flames-details")


@pytest.mark.parametrize(("scheme", "width"), [("light", 1440), ("dark", 390)])
def test_every_view_is_accessible_and_fits_the_window(viewer, page, scheme, width):
    page.emulate_media(color_scheme=scheme)
    page.set_viewport_size({"width": width, "height": 800})
    for subject, state in [
        (traced(), "view=timeline&hide=wait"),
        (traced(), "view=sandwich&select=run&search=r"),
        (difference_of(BASE, HEAD), "view=table&select=audit"),
        (difference_of(BASE, HEAD), "view=calls"),
        (profile_of(SHOP), "view=calls"),
    ]:
        viewer.open(subject, state)
        page.click("summary >> nth=0")
        violations = Axe().run(page).response["violations"]
        assert [(found["id"], found["nodes"][0]["html"]) for found in violations] == []
        assert page.evaluate("document.documentElement.scrollWidth") == width
