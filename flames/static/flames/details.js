// The foot of the viewer: the selected function with the ways on from it, or else the key to the colours.
import { copyText, h } from "../hearth/dom.js";
import { addressOf } from "./addresses.js";
import { KIND_NAMES, fateBadge, figure, placeText } from "./figures.js";
import { legend } from "./legend.js";
import { heaviestLines } from "./lines.js";
import { Kind } from "./payload.js";
import { exactPattern } from "./search.js";
import { zoomedBranch } from "./stage.js";
import { bothTotals } from "./tree.js";
import { pathEnd } from "./wording.js";

/**
 * @typedef {import("./analysis.js").Analysis} Analysis
 * @typedef {{name: string, file: string, line: number, path: string[]}} SelectedFrame
 */

const HEADER_FRAME = "Source";

/** The call of the selected function that the user means: the one zoomed to, or else the heaviest. */
function meantCall(/** @type {Analysis} */ analysis) {
  const { selected, tree, view } = analysis;
  const zoomed = (view === "graph" || view === "sides") && zoomedBranch(analysis);
  if (zoomed && zoomed.function === selected.row) return { branch: zoomed, isZoomed: true };
  if (!selected.nodes.length) return {};
  const weight = (node) => bothTotals(tree, node);
  const stack = tree.stackOf(selected.nodes.reduce((a, b) => (weight(b) > weight(a) ? b : a)));
  const holds = (node) => (child) => child.nodes.subarray(child.first, child.end).includes(node);
  return { branch: stack.reduce((branch, node) => branch.children.find(holds(node)), analysis.top("graph")) };
}

/** @returns {SelectedFrame | null} */
export function selectedFrame(/** @type {Analysis} */ analysis) {
  if (!analysis.selected) return null;
  const { functions, frames } = analysis.profile;
  const { row } = analysis.selected;
  const { branch } = meantCall(analysis);
  const path = branch?.path.slice(1).map((step) => functions.symbols[step.function]) ?? [];
  return {
    name: functions.symbols[row],
    file: functions.files[row],
    line: branch ? frames.lines[branch.frame] : 0,
    path,
  };
}

function copyButton(/** @type {string} */ label, /** @type {string} */ text) {
  const copy = async () => {
    await copyText(text);
    button.textContent = "Copied";
    setTimeout(() => (button.textContent = label), 1200);
  };
  const button = h("button", { class: "quiet", onclick: copy }, label);
  return button;
}

function links(/** @type {Analysis} */ { host, profile, selected }) {
  const [name, file, symbol] = ["names", "files", "symbols"].map((column) => profile.functions[column][selected.row]);
  const history = profile.functions.kinds[selected.row] !== Kind.PLACEHOLDER && host.historyUrl(name, file);
  const related = (kind, select, title) => {
    const found = host.relatedLinks(kind, select);
    return found.map((link) => h("a", { href: link.url }, found.length > 1 ? `${title}: ${link.name}` : title));
  };
  return [
    history && h("a", { href: history }, "History"),
    symbol === HEADER_FRAME && file && related("includes", file, "Include graph"),
    profile.functions.isInstruction[selected.row] && related("hlo", symbol, "HLO node"),
  ];
}

function actions(/** @type {Analysis} */ analysis, { branch, isZoomed }) {
  const { host, profile, selected, view } = analysis;
  const pattern = exactPattern(profile.functions.shown[selected.row]);
  const button = (label, title, changes) =>
    h("button", { class: "quiet", title, onclick: () => host.set(changes()) }, label);
  const filter = (label, state, title, more) =>
    button(label, title, () => ({
      [state]: [...new Set([...host.getAll(state), pattern])],
      zoom: "",
      span: "",
      ...more,
    }));
  const deselect = { select: "", in: "" };
  const zoom = () => ({ view: view === "sides" ? view : "", zoom: addressOf(branch), span: "" });
  return [
    branch && !isZoomed && button("Zoom", "Zoom to its heaviest call", zoom),
    view !== "sandwich" &&
      button("Callers", "Show its callers and callees", () => ({ view: "sandwich", zoom: "", span: "" })),
    filter("Focus", "focus", "Keep only the stacks that pass through it"),
    filter("Hide", "hide", "Drop the stacks that pass through it", deselect),
    filter("Merge", "merge", "Remove it, and give its work to its callers", deselect),
    button("Close", "Deselect it", () => deselect),
  ];
}

/** @param {Analysis} analysis @param {(frame: SelectedFrame) => any} [moreActions] */
export function details(analysis, moreActions) {
  const { host, profile, selected } = analysis;
  if (!selected) return legend(analysis);
  const { row } = selected;
  const { head, base } = analysis.sums;
  const call = meantCall(analysis);
  const frame = selectedFrame(analysis);
  const name = profile.functions.shown[row];
  const [place, url] = [placeText(frame.file, frame.line), frame.file && host.codeUrl(frame.file, frame.line)];
  const kind = KIND_NAMES[call.branch ? profile.frames.kinds[call.branch.frame] : 0];
  const isPartial =
    call.isZoomed && (call.branch.head < head.total[row] * 0.9999 || call.branch.base < base?.total[row] * 0.9999);
  return [
    h(
      "div",
      { class: "flames-line" },
      h("code", { class: "flames-whole-name", tabindex: 0, title: name }, name),
      kind && h("span", { class: "badge" }, kind),
      fateBadge(analysis, base?.total[row], head.total[row]),
      copyButton("Copy", name),
      frame.name !== name && !name.startsWith(frame.name) && copyButton("Copy symbol", frame.name),
      h(
        "span",
        { class: "flames-place muted", title: place },
        url ? h("a", { href: url, rel: "noreferrer" }, pathEnd(place)) : pathEnd(place),
      ),
    ),
    h(
      "div",
      { class: "flames-line" },
      figure(analysis, "Total", head.total[row], base?.total[row]),
      figure(analysis, "Self", head.self[row], base?.self[row]),
      isPartial && figure(analysis, "This call", call.branch.head, call.branch.base),
      heaviestLines(analysis),
      h("span", { class: "spacer" }),
      h(
        "span",
        { class: "actions" },
        [moreActions?.(frame), links(analysis), actions(analysis, call)].flat(3).filter(Boolean),
      ),
    ),
  ];
}
