// The selected function's heaviest lines, for formats that record the line of each sample and call.
import { h } from "../hearth/dom.js";
import { placeText } from "./figures.js";
import { shareText } from "./wording.js";

/** @typedef {import("./analysis.js").Analysis} Analysis */

const MOST_LINES = 4;

/** Each line's total, callees included. A line that recurs counts once per stack. */
function sumByLine(/** @type {Analysis} */ { tree, selected, profile }) {
  const lines = new Map();
  for (const first of selected.nodes) {
    for (let node = first; node < first + tree.size[first]; node++) {
      const line = tree.function[node] === selected.row && profile.frames.lines[tree.frame[node]];
      if (!line || !tree.head.total[node]) continue;
      if (!lines.has(line)) lines.set(line, { line, total: 0, openUntil: 0 });
      const sums = lines.get(line);
      if (node < sums.openUntil) continue;
      sums.total += tree.head.total[node];
      sums.openUntil = node + tree.size[node];
    }
  }
  return [...lines.values()].sort((a, b) => b.total - a.total);
}

/** Nothing for a function with one line, as in any diff, or where collapsing has joined different lines. */
export function heaviestLines(/** @type {Analysis} */ analysis) {
  const { host, profile, selected } = analysis;
  const lines = host.get("collapse") ? [] : sumByLine(analysis);
  if (lines.length < 2) return null;
  const file = profile.functions.files[selected.row];
  const entry = ({ line, total }) => {
    const url = file && host.codeUrl(file, line);
    const place = h(
      url ? "a" : "span",
      { href: url, rel: url && "noreferrer", title: placeText(file, line) },
      `line ${line}`,
    );
    return h("span", { class: "flames-figure" }, h("span", { class: "muted" }, place), " ", shareText(analysis, total));
  };
  const rest = lines.length > MOST_LINES && h("span", { class: "muted" }, `+${lines.length - MOST_LINES} more`);
  return h("div", { class: "flames-line flames-lines" }, lines.slice(0, MOST_LINES).map(entry), rest);
}
