// A file's source, with a remark beside some lines.
import { h } from "../hearth/dom.js";

/** Runs of plain lines are one element each, so that a header of 50,000 lines shows at once. */
export function listingView({ text, annotations }, select) {
  const lines = text.trimEnd().split(/\r\n|\r|\n/);
  const rows = [];
  let next = 1;
  const run = (last, role, remark) => {
    if (last < next) return;
    const numbers = Array.from({ length: last - next + 1 }, (_, step) => next + step).join("\n");
    const code = h("pre", {}, lines.slice(next - 1, last).join("\n"));
    rows.push(
      h(
        "div",
        { class: role, "data-line": next },
        h("pre", { class: "muted", "aria-hidden": "true" }, numbers),
        code,
        remark,
      ),
    );
    next = last + 1;
  };
  for (const note of annotations.toSorted((one, other) => one.line - other.line)) {
    run(note.line - 1);
    const remark = note.select
      ? h("button", { class: "quiet", onclick: () => select(note.select) }, note.text)
      : h("span", {}, note.text);
    run(note.line, note.costly ? "annotated costly" : "annotated", remark);
  }
  run(lines.length);
  return h("div", { class: "graph-listing" }, rows);
}
