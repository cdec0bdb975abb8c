"""How long a page in Chromium takes to its first flame graph, be it Hearth's or speedscope's.

SPEEDSCOPE is the folder of npm's `speedscope` package; without it, the `speedscope` on PATH is used.
"""

import base64
import json
import os
import shutil
from pathlib import Path

from playwright.sync_api import Browser, TimeoutError

from benchmarks.harness import Bench, Timing

PATIENCE_SECONDS = 60
# speedscope needs WebGL, which a machine with no GPU does in software.
FLAGS = ["--enable-unsafe-swiftshader", "--disable-background-networking", "--disable-component-update"]
# Both tools write frame names on a canvas, so the frame after the first such text is the first picture.
NOTE_FIRST_PICTURE = """
const { fillText } = CanvasRenderingContext2D.prototype;
CanvasRenderingContext2D.prototype.fillText = function (...given) {
  CanvasRenderingContext2D.prototype.fillText = fillText;
  requestAnimationFrame(() => setTimeout(() => console.log("first picture", performance.now())));
  fillText.apply(this, given);
};
"""


def speedscope_package() -> Path | None:
    if folder := os.environ.get("SPEEDSCOPE"):
        return Path(folder)
    return Path(command).resolve().parents[1] if (command := shutil.which("speedscope")) else None


def speedscope_url(bench: Bench, package: Path, profile: Path) -> str:
    """Its page, with the profile in a script as its own command passes it."""
    script, content = bench.scratch / f"{profile.name}.js", base64.b64encode(profile.read_bytes()).decode()
    script.write_text(f"speedscope.loadFileFromBase64({json.dumps(profile.name)}, '{content}')")
    return f"{(package / 'dist/release/index.html').as_uri()}#localProfilePath={script}"


def first_picture(bench: Bench, browser: Browser, url: str) -> Timing:
    """A page that shows nothing counts the time it had, and slow ones load once."""

    def once() -> float:
        with browser.new_page(viewport={"width": 1440, "height": 900}) as page:
            page.add_init_script(NOTE_FIRST_PICTURE)
            page.goto(url, wait_until="commit")
            try:
                # A busy page answers no question, so it reports by itself.
                note = page.wait_for_event(
                    "console", lambda note: note.text.startswith("first picture"), timeout=PATIENCE_SECONDS * 1000
                )
                return float(note.text.split()[-1]) / 1000
            except TimeoutError:
                return PATIENCE_SECONDS

    first = once()
    return Timing(min([first, *(once() for _ in range(bench.repeats - 1 if first < 20 else 0))]))
