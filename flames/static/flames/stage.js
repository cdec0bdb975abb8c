// The middle of the viewer: the pictures and the table that each view is made of.
import { h } from "../hearth/dom.js";
import { addressOf, branchAt } from "./addresses.js";
import { parsePair } from "./analysis.js";
import { CallView } from "./call-view.js";
import { layOut } from "./layout.js";
import { Overview } from "./overview.js";
import { Picture } from "./picture.js";
import { Table } from "./table.js";
import { layOutLanes } from "./timeline.js";
import { valueText } from "./wording.js";

/** @typedef {import("./analysis.js").Analysis} Analysis */

const isWhole = ([from, to]) => to - from > 1 - 1e-9;

/** The branch that the graph is zoomed to. */
export function zoomedBranch(/** @type {Analysis} */ analysis) {
  return branchAt(analysis.top(analysis.view === "inverted" ? "inverted" : "graph"), analysis.host.get("zoom"));
}

/**
 * @param {Analysis} analysis
 * @param {import("./branches.js").Branch} top
 * @param {string} zoom the state that holds its zoom
 * @returns {import("./picture.js").Scene}
 */
function branchScene(analysis, top, zoom, { side = undefined, rootBelow = Boolean(analysis.host.get("flame")) } = {}) {
  const { host, baseScale } = analysis;
  const spanState = zoom === "zoom" ? "span" : `${zoom}-span`;
  const focus = branchAt(top, host.get(zoom));
  const measures = { base: ({ base }) => base * baseScale, head: ({ head }) => head };
  const both = { measure: ({ weight }) => weight, extent: focus.weight, marks: [] };
  const oneSide = side && { measure: measures[side], extent: Math.max(measures.base(focus), focus.head) };
  const scale = { ...both, ...oneSide, marks: [analysis.found, analysis.selected].filter(Boolean) };
  return {
    analysis,
    side,
    rootBelow,
    folds: top === analysis.top("graph") && !host.get("unfold"),
    key: [analysis.view, host.get(zoom), analysis.selected?.row, rootBelow, host.get("unfold")].join(),
    span: parsePair(host.get(spanState)) ?? [0, 1],
    layOut: (span, width) => layOut(focus, scale, span, width),
    layOutBoth: side && ((span, width) => layOut(focus, both, span, width)),
    onSpan: (span, replace) => host.set({ [spanState]: isWhole(span) ? "" : span.join("~") }, { replace }),
    onPick({ branch }) {
      // In a sandwich a click zooms, and a second click moves on to that function.
      const selects = zoom === "zoom" || branch === focus;
      const selection = selects && { ...analysis.selecting(branch.function), callers: "", callees: "" };
      host.set({ [zoom]: addressOf(branch), [spanState]: "", ...selection });
    },
  };
}

/** @returns {import("./picture.js").Scene} */
function timelineScene(/** @type {Analysis} */ analysis) {
  const { host, times, stacks, length, profile } = analysis;
  const inSeconds = (span) => span.map((fraction) => fraction * length);
  return {
    analysis,
    rootBelow: false,
    key: "timeline",
    span: analysis.range?.map((time) => time / length) ?? [0, 1],
    layOut: (span, width) => layOutLanes(times, stacks, inSeconds(span), width),
    onSpan: (span, replace) => host.set({ range: isWhole(span) ? "" : inSeconds(span).join("~") }, { replace }),
    onPick: ({ frame, extent }) =>
      host.set({ ...analysis.selecting(profile.frames.functions[frame]), range: extent().range.join("~") }),
  };
}

function pane(/** @type {string} */ label) {
  const [title, picture] = [h("div", { class: "flames-title" }, label), new Picture(label)];
  return { title, picture, element: h("div", { class: "flames-pane" }, title, picture.element) };
}

export class Stage {
  constructor() {
    this.element = h("div", { class: "flames-stage" });
    this.main = new Picture("Flame graph. Arrow keys move between frames, and Enter zooms.");
    this.table = new Table();
    this.calls = new CallView();
    this.overview = new Overview();
    this.message = h("p", { class: "flames-empty muted" });
    [this.callers, this.callees, this.base, this.head] = ["Callers", "Callees", "Base", "Head"].map(pane);
    this.sandwich = h("div", { class: "flames-pane" }, this.callers.element, this.callees.element);
    for (const [one, other] of [
      [this.base, this.head],
      [this.head, this.base],
    ]) {
      const [leader, follower] = [one.picture.scroller, other.picture.scroller];
      leader.addEventListener("scroll", () => (follower.scrollTop = leader.scrollTop));
    }
  }

  say(/** @type {string} */ text, ...beside) {
    this.message.textContent = text;
    this.#hold(...beside, this.message);
  }

  show(/** @type {Analysis} */ analysis) {
    const { view, whole, tree } = analysis;
    this.element.dataset.view = view;
    if (!whole.head && !whole.base) this.say("This metric has no values in this profile.");
    else if (view === "timeline") {
      this.#hold(this.overview.element, this.main.element);
      this.overview.show(analysis);
      this.main.show(timelineScene(analysis));
    } else if (!tree.head.total[0] && !tree.base?.total[0]) this.say("The filters leave nothing. Remove one above.");
    else if (view === "table") {
      this.#hold(this.table.element);
      this.table.show(analysis);
    } else if (view === "sandwich") this.#showSandwich(analysis);
    else if (view === "calls") this.#showCalls(analysis);
    else if (view === "sides") this.#showSides(analysis);
    else {
      this.#hold(this.main.element);
      this.main.show(branchScene(analysis, analysis.top(view), "zoom"));
    }
  }

  /** Leaves in place what is already there, which keeps its focus and scroll. */
  #hold(/** @type {Element[]} */ ...parts) {
    for (const child of [...this.element.children]) if (!parts.includes(child)) child.remove();
    parts.forEach((part, place) => part.parentNode || this.element.insertBefore(part, this.element.children[place]));
  }

  #showSandwich(/** @type {Analysis} */ analysis) {
    if (analysis.selected?.nodes.length) {
      this.#hold(this.table.element, this.sandwich);
      this.callers.picture.show(branchScene(analysis, analysis.top("callers"), "callers", { rootBelow: true }));
      this.callees.picture.show(branchScene(analysis, analysis.top("callees"), "callees", { rootBelow: false }));
    } else this.say("Choose a function to see its callers and callees.", this.table.element);
    this.table.show(analysis);
  }

  #showCalls(/** @type {Analysis} */ analysis) {
    if (!analysis.callGraph.rows.length) return this.say("These stacks hold no function to draw.");
    this.#hold(this.calls.element);
    this.calls.show(analysis);
  }

  #showSides(/** @type {Analysis} */ analysis) {
    this.#hold(this.base.element, this.head.element);
    const scenes = ["base", "head"].map((side) => branchScene(analysis, analysis.top("graph"), "zoom", { side }));
    for (const scene of scenes) {
      const { title, picture } = this[scene.side];
      title.replaceChildren(
        scene.side === "base" ? "Base " : "Head ",
        h("span", { class: "muted" }, valueText(analysis, analysis.whole[scene.side])),
      );
      picture.show(scene);
    }
  }
}
