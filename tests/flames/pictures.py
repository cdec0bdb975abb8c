"""Small profiles from stacks, and a driver for the viewer in an exported page."""

import itertools

from flames import views
from flames.builder import Builder
from flames.model import ProfileDiff
from hearth.options import Options

SHOP = {"main;parse;read": 30, "main;parse": 10, "main;render;read": 20, "main;render;Draw": 35, "idle": 5}
_numbers = itertools.count()


def profile_of(stacks):
    builder = Builder("folded")
    builder.metric("samples", "count", sampled=True)
    for stack, value in stacks.items():
        builder.add(builder.stack(map(builder.frame, stack.split(";") if isinstance(stack, str) else stack)), value)
    return builder.finish()


def difference_of(base, head, by_share=False):
    builder = Builder("folded")
    for name, stacks in (("base", base), ("head", head)):
        metric = builder.metric(name, "count")
        for stack, value in stacks.items():
            builder.add(builder.stack(map(builder.frame, stack.split(";"))), value, metric)
    return ProfileDiff(builder.finish(), "samples", by_share)


def exported(subject, extension, **options):
    export = views.diff_export if isinstance(subject, ProfileDiff) else views.export
    return export(subject, extension, Options(options))


# The canvas has no elements to look at, so the page keeps what each one last had written on it.
RECORD_LABELS = """
const { fillText, scale } = CanvasRenderingContext2D.prototype;
CanvasRenderingContext2D.prototype.scale = function (...given) { this.canvas.labels = []; scale.apply(this, given); };
CanvasRenderingContext2D.prototype.fillText = function (text, x, y) {
  this.canvas.labels.push({ text, x, y });
  fillText.call(this, text, x, y);
};
"""


class Viewer:
    def __init__(self, page, folder):
        self.page, self.folder = page, folder
        page.add_init_script(RECORD_LABELS)
        page.set_default_timeout(30_000)

    def open(self, subject, state="", settings=None, **options):
        path = self.folder / f"{next(_numbers)}.html"
        element = f'<script type="application/json" id="host-settings">{settings}</script>' if settings else ""
        path.write_bytes(exported(subject, "html", **options).replace(b"</main>", b"</main>" + element.encode()))
        self.page.goto(f"{path.as_uri()}#{state}")
        self.page.wait_for_selector("[data-complete=true]")

    def canvas(self, picture=0):
        return self.page.locator(".flames-scroller canvas").nth(picture)

    def labels(self, picture=0):
        self.page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
        return self.canvas(picture).evaluate("(canvas) => canvas.labels")

    def rows(self, picture=0):
        """The labels, row by row from the top."""
        labels = sorted(self.labels(picture), key=lambda label: (label["y"], label["x"]))
        return [[label["text"] for label in row] for _, row in itertools.groupby(labels, lambda label: label["y"])]

    def place_of(self, text, picture=0):
        label = next(label for label in self.labels(picture) if label["text"] == text)
        return {"x": label["x"] + 2, "y": label["y"]}

    def click(self, text, picture=0):
        self.canvas(picture).click(position=self.place_of(text, picture))

    def tooltip(self, text, picture=0):
        self.canvas(picture).hover(position=self.place_of(text, picture))
        return self.text(".flames-tooltip:visible")

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()

    def text(self, selector):
        return " ".join(self.page.inner_text(selector).split())

    def table(self):
        return [" ".join(row.split()) for row in self.page.locator("tbody tr").all_inner_texts()]
