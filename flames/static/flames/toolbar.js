// The controls above the picture.
import { h } from "../hearth/dom.js";
import { chips } from "./chips.js";
import { displayMenu, filterMenu, menu, threadMenu } from "./menus.js";
import { bothTotals } from "./tree.js";
import { changeText, plural, shareText } from "./wording.js";

/** @typedef {import("./analysis.js").Analysis} Analysis */

const VIEW_NAMES = {
  graph: "Flame",
  sides: "Side by side",
  inverted: "Inverted",
  sandwich: "Sandwich",
  table: "Table",
  timeline: "Timeline",
  calls: "Call graph",
};
const NO_ZOOM = { zoom: "", span: "", callers: "", callees: "", "callers-span": "", "callees-span": "" };

/** The graph and its two sides are one tree, so a zoom carries over between them. */
export function openView(/** @type {Analysis} */ analysis, /** @type {string} */ view) {
  const keepsZoom = [view, analysis.view].every((name) => name === "graph" || name === "sides");
  analysis.host.set({ view: view === "graph" ? "" : view, ...(keepsZoom ? {} : NO_ZOOM) });
}

export const zoomedOut = (/** @type {Analysis} */ { view }) =>
  ({ timeline: { range: "" }, calls: { select: "", in: "" } })[view] ?? NO_ZOOM;

export const isZoomed = (/** @type {Analysis} */ analysis) =>
  Object.keys(zoomedOut(analysis)).some((state) => analysis.host.get(state));

function segmented(/** @type {string} */ label, /** @type {Record<string, string>} */ names, onChoice) {
  const buttons = Object.entries(names).map(([value, name]) =>
    h("button", { value, onclick: () => onChoice(value) }, name),
  );
  return h("div", { class: "segmented", role: "group", "aria-label": label }, buttons);
}

function press(/** @type {Element} */ group, /** @type {string} */ value) {
  for (const button of group.children) button.setAttribute("aria-pressed", button.value === value);
}

export class Toolbar {
  /** @param {Analysis} analysis */
  constructor(analysis) {
    const { host, profile } = (this.analysis = analysis);
    this.views = segmented("View", VIEW_NAMES, (view) => openView(this.analysis, view));
    this.compare = segmented("Compare by", { share: "By share", absolute: "By value" }, (compare) =>
      host.set({ compare }),
    );
    const chooseMetric = () => host.set({ metric: this.metric.value });
    const metrics = profile.metrics.map(({ name }) => h("option", { value: name }, name));
    this.metric = h("select", { "aria-label": "Metric", onchange: chooseMetric }, metrics);
    this.reset = h("button", { onclick: () => host.set(zoomedOut(this.analysis)) }, "Reset zoom");
    this.search = h("input", {
      type: "search",
      placeholder: "Search (regex)",
      "aria-label": "Search functions",
      spellcheck: "false",
      autocapitalize: "off",
      oninput: () => host.set({ search: this.search.value }, { replace: Boolean(host.get("search")) }),
      onkeydown: ({ key, shiftKey }) => {
        if (key === "Enter") this.selectMatch(shiftKey ? -1 : 1);
        if (key === "Escape" && !this.search.value) this.search.blur();
      },
    });
    const toggleCase = () => host.set({ case: !host.get("case") }, { replace: true });
    this.matchCase = h("button", { title: "Match case", "aria-label": "Aa: match case", onclick: toggleCase }, "Aa");
    this.matched = h("output", { class: "flames-matched" });
    this.chips = h("div", { class: "flames-chips" });
    const controls = [
      this.views,
      metrics.length > 1 && this.metric,
      profile.diff && this.compare,
      profile.threadCount > 1 && menu("Threads", () => threadMenu(this.analysis)),
      menu("Filter", () => filterMenu(this.analysis)),
      menu("Display", () => displayMenu(this.analysis)),
      this.reset,
      h("div", { class: "flames-search" }, this.matched, h("div", { class: "segmented" }, this.search, this.matchCase)),
    ];
    this.element = h("div", {}, h("div", { class: "toolbar" }, controls), this.chips);
  }

  /** Needs no tree, so the controls follow the state while that loads. */
  showState(/** @type {Analysis} */ analysis) {
    const { host } = (this.analysis = analysis);
    press(this.views, analysis.view);
    press(this.compare, analysis.byShare ? "share" : "absolute");
    for (const button of this.views.children) button.hidden = !analysis.views.includes(button.value);
    this.metric.value = analysis.metric.name;
    this.reset.disabled = !isZoomed(analysis);
    if (this.search.value !== host.get("search")) this.search.value = host.get("search");
    this.matchCase.setAttribute("aria-pressed", Boolean(host.get("case")));
  }

  showResults(/** @type {Analysis} */ analysis) {
    this.matched.replaceChildren(...matchedShare(analysis));
    this.chips.replaceChildren(...chips(analysis));
  }

  /** Steps through the functions that the search found, heaviest first. */
  selectMatch(/** @type {number} */ step) {
    const { analysis } = this;
    if (!analysis.profile.complete || !analysis.found) return;
    const { sums } = analysis;
    const rows = foundRows(analysis).sort((a, b) => bothTotals(sums, b) - bothTotals(sums, a));
    const place = rows.indexOf(analysis.selected?.row);
    if (rows.length)
      analysis.host.set(analysis.selecting(rows.at(place < 0 ? 0 : (place + step) % rows.length)), { replace: true });
  }
}

const foundRows = (/** @type {Analysis} */ { sums, found }) => sums.rows.filter((row) => found.chosen[row]);

function matchedShare(/** @type {Analysis} */ analysis) {
  const { found, tree } = analysis;
  if (!found) return [];
  if (!found.nodes.length) return ["No match"];
  const head = found.total(tree.head);
  const change = tree.base ? ` (${changeText(analysis, found.total(tree.base), head)})` : "";
  return [h("b", {}, shareText(analysis, head)), `${change} in ${plural(foundRows(analysis).length, "function")}`];
}
