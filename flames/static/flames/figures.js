// The numbers of a box or a function, for the tooltip and the details.
import { h } from "../hearth/dom.js";
import { Kind } from "./payload.js";
import { changeClass, changeText, fate, plural, rangeText, shareText, sideText, valueText } from "./wording.js";

/** @typedef {import("./analysis.js").Analysis} Analysis */

export const KIND_NAMES = ["", "kernel", "JIT", "inlined", "lost frames", "thread", ""];
const LONGEST_TOOLTIP_NAME = 400;

export function figure(/** @type {Analysis} */ analysis, /** @type {string} */ label, head, base = 0) {
  const parts = analysis.profile.diff
    ? [
        h("b", { class: changeClass(analysis.change(base, head)) }, changeText(analysis, base, head)),
        `${sideText(analysis, base, "base")} → ${sideText(analysis, head, "head")}`,
      ]
    : [h("b", {}, shareText(analysis, head)), valueText(analysis, head)];
  return h(
    "span",
    { class: "flames-figure" },
    h("span", { class: "muted" }, label),
    " ",
    parts[0],
    " ",
    h("span", {}, parts[1]),
  );
}

export const figureText = (/** @type {Analysis} */ analysis, /** @type {string} */ label, head, base = 0) =>
  figure(analysis, label, head, base).textContent;

export function fateBadge(/** @type {Analysis} */ analysis, base, head) {
  const text = analysis.profile.diff && fate(base, head);
  return text ? h("span", { class: `badge ${changeClass(head - base)}` }, text) : null;
}

export const placeText = (/** @type {string} */ file, /** @type {number} */ line) =>
  file && line ? `${file}:${line}` : file;

/** @returns {any[]} the tooltip's lines, or none */
export function describe(/** @type {Analysis} */ analysis, /** @type {import("./layout.js").Box} */ box) {
  if (box.narrow) return [`${plural(box.narrow, "frame")} too narrow to draw. Click to widen.`];
  if (box.folded)
    return [`${plural(box.folded.length, "frame")} that all of this view passes through. Click to unfold.`];
  if (box.title) return [];
  const { functions, frames } = analysis.profile;
  const [row, kind] = [frames.functions[box.frame], frames.kinds[box.frame]];
  const whole = functions.shown[row];
  const origin = placeText(functions.files[row], frames.lines[box.frame]) || functions.packages[row];
  const notes = [KIND_NAMES[kind], kind < Kind.PLACEHOLDER && origin].filter(Boolean).join(" · ");
  const { branch } = box;
  const name = h(
    "code",
    {},
    whole.length > LONGEST_TOOLTIP_NAME ? functions.labels[row].slice(0, LONGEST_TOOLTIP_NAME) : whole,
  );
  return [
    h("div", {}, name, " ", branch && fateBadge(analysis, branch.base, branch.head)),
    notes && h("div", { class: "muted" }, notes),
    branch ? branchFigures(analysis, branch) : h("div", {}, extentText(box.extent())),
  ];
}

const extentText = ({ range, isOneCall }) => (isOneCall ? "" : "Several calls, over ") + rangeText(range);

function branchFigures(/** @type {Analysis} */ analysis, /** @type {import("./branches.js").Branch} */ branch) {
  const { upward, column, tree } = branch.growth;
  if (upward) {
    const label = column === "self" && branch.depth === 1 ? "Self" : branch.depth ? "By this path" : "Total";
    return figure(analysis, label, branch.head, branch.base);
  }
  return [
    figure(analysis, "Total", branch.head, branch.base),
    // In the pruned first picture, self would include the callees that were pruned.
    tree.profile.complete &&
      figure(analysis, "Self", branch.sum(tree.head.self), tree.base && branch.sum(tree.base.self)),
  ];
}
