"""The flame-graph viewer in Chromium: page load to first picture beside speedscope, and latency at a million nodes.

Each tool opens its own offline form from disk: Hearth its HTML export, and speedscope what its command writes.
"""

import shutil

import numpy as np
from playwright.sync_api import Browser, sync_playwright

from benchmarks.first_pictures import FLAGS, first_picture, speedscope_package, speedscope_url
from benchmarks.harness import HEARTH, Bench, Timing
from flames import views
from flames.builder import Builder
from flames.model import Profile
from hearth.options import Options

INPUTS = {"small": "profiles/folded/vertx.folded.gz", "large": "profiles/pprof/large.pb.gz"}
BUDGET = Timing(0.1)
TIME_ACTION = """async ([target, value]) => {
  const painted = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  await painted();
  const start = performance.now();
  const element = document.querySelector(target);
  const { left, top } = element.getBoundingClientRect();
  if (element.matches("input")) Object.assign(element, { value }).dispatchEvent(new Event("input"));
  else element.dispatchEvent(new MouseEvent("click", { clientX: left + 30, clientY: top + value }));
  await painted();
  return performance.now() - start;
}"""
ACTIONS = {
    "zoom": (["canvas", 90], BUDGET),
    "search": (["[type=search]", r"module\d*7::.*3$"], BUDGET),
    "invert": (["[value=inverted]", 0], None),
    "table": (["[value=table]", 0], None),
    "call graph": (["[value=calls]", 0], None),
}


def run(bench: Bench) -> None:
    if not (chromium := shutil.which("chromium")):
        return bench.skip("the viewer", "chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=FLAGS)
        _first_pictures(bench, browser)
        _latencies(bench, browser)
    return None


def _first_pictures(bench: Bench, browser: Browser) -> None:
    package = speedscope_package()
    if not package or not bench.corpus.is_dir():
        bench.skip("first picture", "speedscope and the corpus")
        return
    for size, name in INPUTS.items():
        profile, page = bench.corpus / name, bench.scratch / f"{size}.html"
        bench.process([*HEARTH, "render", profile, "-o", page])
        urls = page.as_uri(), speedscope_url(bench, package, profile)
        ours, theirs = (first_picture(bench, browser, url) for url in urls)
        bench.compare(f"page load to first picture, {size}", ours, "speedscope", theirs, goal=5)


def _latencies(bench: Bench, browser: Browser) -> None:
    """Each action is the first of its kind on a fresh page, so nothing is cached or compiled yet."""
    path = bench.scratch / "million.html"
    path.write_bytes(views.export(million_nodes(), "html", Options()))

    def once(action: list[object]) -> float:
        with browser.new_page(viewport={"width": 1440, "height": 900}) as page:
            page.goto(path.as_uri())
            page.wait_for_selector("[data-complete=true]")
            seconds = page.evaluate(TIME_ACTION, action) / 1000
            assert "=" in page.url, f"{action} changed nothing"
            return seconds

    for name, (action, budget) in ACTIONS.items():
        ours = Timing(min(once(action) for _ in range(bench.repeats)))
        bench.compare(f"{name} at a million nodes", ours, "100 ms", BUDGET, goal=budget and 1)


def million_nodes() -> Profile:
    """A bushy tree about 25 deep, over 30,000 functions of which a few are common."""
    random, count = np.random.default_rng(1), 1_050_000
    builder = Builder("folded")
    builder.metric("samples", "count", sampled=True)
    frames = np.array(
        [builder.frame(f"module{number % 300}::Type{number % 41}::f{number}") for number in range(30_000)]
    )
    parent = (np.arange(count) * random.random(count) ** 0.5).astype(np.int32)
    parent[0] = -1
    nodes = builder.add_nodes(parent, frames[(len(frames) * random.random(count) ** 2).astype(int)])
    builder.add_many(nodes, random.integers(1, 20, count))
    return builder.finish()
