// The selected function's weight by line, for formats that record the line of each sample and call.
import { h } from "../hearth/dom.js";
import { placeText } from "./figures.js";
import { valueCell } from "./table.js";
import { pathEnd, shareText } from "./wording.js";

/** @typedef {import("./analysis.js").Analysis} Analysis */

const MOST_LINES = 3;

/** Each line's self and total. A line that recurs counts once per stack. */
function sumByLine(/** @type {Analysis} */ { tree, selected, profile }) {
  const lines = new Map();
  for (const first of selected.nodes) {
    for (let node = first; node < first + tree.size[first]; node++) {
      const line = tree.function[node] === selected.row && profile.frames.lines[tree.frame[node]];
      if (!line || !tree.head.total[node]) continue;
      if (!lines.has(line)) lines.set(line, { line, self: 0, total: 0, openUntil: 0 });
      const sums = lines.get(line);
      sums.self += tree.head.self[node];
      if (node < sums.openUntil) continue;
      sums.total += tree.head.total[node];
      sums.openUntil = node + tree.size[node];
    }
  }
  return [...lines.values()].sort((a, b) => b.total - a.total);
}

function lineLink(/** @type {Analysis} */ { host, profile, selected }, /** @type {number} */ line) {
  const file = profile.functions.files[selected.row];
  const url = file && host.codeUrl(file, line);
  const link = url ? { href: url, rel: "noreferrer" } : {};
  return h(url ? "a" : "span", { ...link, title: placeText(file, line) }, `line ${line}`);
}

function showListing(/** @type {Analysis} */ analysis, lines) {
  const { labels, files } = analysis.profile.functions;
  const { row } = analysis.selected;
  const lineRow = ({ line, self, total }) =>
    h("tr", {}, h("td", {}, lineLink(analysis, line)), valueCell(analysis, self), valueCell(analysis, total));
  const headings = ["Line", "Self", "Total"].map((title, place) => h("th", { class: place > 0 && "number" }, title));
  const body = h("tbody", {}, lines.toSorted((a, b) => a.line - b.line).map(lineRow));
  const table = h("table", { class: "data" }, h("thead", {}, h("tr", {}, headings)), body);
  const dialog = h(
    "dialog",
    { "aria-label": "Lines", onclose: () => dialog.remove() },
    h("div", {}, h("h2", {}, labels[row]), h("p", { class: "muted" }, pathEnd(files[row]))),
    h("div", { class: "flames-listing", tabindex: 0 }, table),
    h("form", { method: "dialog", class: "actions" }, h("button", { autofocus: true }, "Close")),
  );
  document.body.appendChild(dialog).showModal();
}

/** Nothing for a function with one line, as in any diff, or where collapsing has joined different lines. */
export function heaviestLines(/** @type {Analysis} */ analysis) {
  const lines = analysis.host.get("collapse") ? [] : sumByLine(analysis);
  if (lines.length < 2) return null;
  const entry = ({ line, total }) =>
    h(
      "span",
      { class: "flames-figure" },
      h("span", { class: "muted" }, lineLink(analysis, line)),
      " ",
      shareText(analysis, total),
    );
  const all = h("button", { class: "quiet", onclick: () => showListing(analysis, lines) }, "All lines");
  return h("div", { class: "flames-line flames-lines" }, lines.slice(0, MOST_LINES).map(entry), all);
}
