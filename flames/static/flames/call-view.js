// The call graph on the screen: a button for each function, over the arrows between them.
import { h } from "../hearth/dom.js";
import { formatValue } from "../hearth/units.js";
import { drawArrows } from "./arrows.js";
import { BOX_COUNTS } from "./calls.js";
import { darkScheme, functionColour } from "./colours.js";
import { fateBadge, figureText } from "./figures.js";
import { shorten } from "./labels.js";
import { layOutLayers } from "./layers.js";
import { changeClass, changeText, plural, shareText } from "./wording.js";

/** @typedef {import("./analysis.js").Analysis} Analysis */

const LONGEST_NAME = 34;
const [SMALLEST_FONT, LARGEST_FONT] = [12, 22];
const THICKEST_ARROW = 7;
const SMALLEST_READABLE_SCALE = 0.85;
const SIDE_ROOM = 24;

/** A share of the whole, or in a diff the change. */
const brief = (/** @type {Analysis} */ analysis, head, base) =>
  analysis.profile.diff ? changeText(analysis, base, head) : shareText(analysis, head);

/** The total, then self; one is enough where self is all of it, or too small to show. */
function boxFigures(/** @type {Analysis} */ analysis, /** @type {number[]} */ self, /** @type {number[]} */ total) {
  const [own, all] = [self, total].map((values) => brief(analysis, ...values));
  return !/[1-9]/.test(own) ? all : own === all ? `self ${own}` : `${all} · self ${own}`;
}

/** A function's "self" or "total" as its head and base values. */
const valuesOf = (sums, sum, row) => [sums.head[sum][row], sums.base?.[sum][row]];

/** Gives a function's "self" or "total", or in a diff the size of its change. */
function sizer(/** @type {Analysis} */ { callGraph, change }, /** @type {string} */ sum) {
  const { head, base } = callGraph.sums;
  return (/** @type {number} */ row) => (base ? Math.abs(change(base[sum][row], head[sum][row])) : head[sum][row]);
}

function blocksOf(/** @type {Analysis} */ analysis) {
  const { host, profile, found, selected, callGraph } = analysis;
  const { rows, sums, recursive } = callGraph;
  const [selfStrength, totalStrength] = ["self", "total"].map((sum) => {
    const size = sizer(analysis, sum);
    const most = Math.max(...rows.map(size)) || 1;
    return (row) => Math.sqrt(size(row) / most);
  });
  return rows.map((row) => {
    const [self, total] = ["self", "total"].map((sum) => valuesOf(sums, sum, row));
    const title = [
      profile.functions.shown[row],
      figureText(analysis, "Total", ...total),
      figureText(analysis, "Self", ...self),
      recursive.has(row) && "It calls itself, directly or not.",
    ];
    const isCentre = row === selected?.row;
    const element = h(
      "button",
      {
        class: `flames-function ${found ? (found.chosen[row] ? "found" : "faded") : ""}`,
        title: title.filter(Boolean).join("\n"),
        tabindex: row === rows[0] ? 0 : -1,
        "aria-current": isCentre && "true",
        onclick: () => host.set(isCentre ? { view: "sandwich" } : analysis.selecting(row)),
      },
      h("b", {}, shorten(profile.functions.labels[row], LONGEST_NAME), recursive.has(row) && " ↻"),
      h("small", {}, fateBadge(analysis, total[1], total[0]), ` ${boxFigures(analysis, self, total)}`),
    );
    const change = profile.diff && changeClass(analysis.change(total[1], total[0]));
    const colour = change ? `var(--flame-${change}, var(--line-strong))` : functionColour(analysis, row);
    element.style.setProperty("--colour", colour);
    element.style.setProperty("--strength", totalStrength(row));
    element.style.fontSize = `${SMALLEST_FONT + (LARGEST_FONT - SMALLEST_FONT) * selfStrength(row)}px`;
    return { row, element };
  });
}

function arrowsOf(/** @type {Analysis} */ analysis, blocks) {
  const { profile, callGraph } = analysis;
  const blockOf = new Map(blocks.map((block) => [block.row, block]));
  return callGraph.calls.map(({ caller, callee, head, base, isIndirect, weight }) => {
    const ends = [caller, callee].map((row) => profile.functions.labels[row]).join(isIndirect ? " → … → " : " → ");
    const label = brief(analysis, head, base);
    return {
      from: blockOf.get(caller),
      to: blockOf.get(callee),
      thickness: 1 + (THICKEST_ARROW - 1) * (weight / callGraph.calls[0].weight) ** 0.7,
      // Where the arrow brings all of its callee's total, the box already has the figure.
      label: label === brief(analysis, ...valuesOf(callGraph.sums, "total", callee)) ? "" : label,
      title: `${ends}\n${figureText(analysis, "Total", head, base)}`,
      classes: `${isIndirect ? "indirect" : ""} ${profile.diff ? changeClass(analysis.change(base, head)) : ""}`,
    };
  });
}

/** What is drawn and what is left out, with the way to see more. */
function caption(/** @type {Analysis} */ analysis) {
  const { host, profile, selected, callGraph } = analysis;
  const { rows, sums, hiddenCalls } = callGraph;
  const size = sizer(analysis, "self");
  const selfOf = (some) => some.reduce((sum, row) => sum + size(row), 0);
  const covered = formatValue(selfOf(rows) / (selfOf(sums.rows) || 1), "share");
  const isAll = rows.length === sums.rows.length;
  const resize = (label, count, disabled) =>
    h("button", { class: "quiet", disabled, onclick: () => host.set({ boxes: count }) }, label);
  return [
    h(
      "span",
      {},
      selected && ["In the stacks through ", h("code", {}, profile.functions.labels[selected.row]), ": "],
      isAll ? plural(rows.length, "function") : `${rows.length} of ${plural(sums.rows.length, "function")}`,
      !isAll && `, with ${covered} of ${profile.diff ? "the change in" : "all"} self`,
      hiddenCalls > 0 && `; ${plural(hiddenCalls, "light arrow")} left out`,
    ),
    resize("Fewer", Math.ceil(rows.length / 2), rows.length <= BOX_COUNTS.fewest),
    resize("More", rows.length * 2, isAll || rows.length >= BOX_COUNTS.most),
  ];
}

export class CallView {
  constructor() {
    this.caption = h("div", { class: "flames-line flames-caption muted" });
    this.sheet = h("div", { role: "group", "aria-label": "Call graph. Arrow keys move between functions." });
    this.scroller = h("div", { class: "flames-calls", onkeydown: (event) => this.#step(event) }, this.sheet);
    this.element = h("div", { class: "flames-pane" }, this.caption, this.scroller);
    for (const type of ["pointerover", "focusin"]) {
      this.scroller.addEventListener(type, ({ target }) => this.#highlight(this.#blockAt(target)));
    }
    const showAgain = () => this.element.parentNode && this.show(this.analysis);
    new ResizeObserver(() => this.#room.join() === this.drawnIn || showAgain()).observe(this.element);
    darkScheme.addEventListener("change", showAgain);
  }

  show(/** @type {Analysis} */ analysis) {
    const { caption: line, scroller } = this;
    const focused = this.#blockAt(document.activeElement)?.row;
    const pressed = [...line.children].indexOf(document.activeElement);
    const isNew = analysis.callGraph !== this.graph;
    [this.analysis, this.graph] = [analysis, analysis.callGraph];
    line.replaceChildren(...caption(analysis));
    line.children[pressed]?.focus();
    if (!scroller.clientWidth) return void (this.drawnIn = "");
    const { scrollLeft, scrollTop } = scroller;
    this.#draw(analysis);
    const centre = this.blocks.find(({ row }) => row === analysis.selected?.row);
    const first = centre ?? this.blocks.find(({ layer }) => !layer);
    if (isNew) first.element.scrollIntoView({ block: "center", inline: "center", container: "nearest" });
    else scroller.scrollTo(scrollLeft, scrollTop);
    if (focused === undefined) return;
    (this.blocks.find(({ row }) => row === focused) ?? first).element.focus({ preventScroll: true });
  }

  #draw(/** @type {Analysis} */ analysis) {
    const { sheet } = this;
    const blocks = (this.blocks = blocksOf(analysis));
    sheet.style.zoom = 1;
    sheet.replaceChildren(...blocks.map(({ element }) => element));
    for (const block of blocks) [block.width, block.height] = [block.element.offsetWidth, block.element.offsetHeight];
    this.arrows = arrowsOf(analysis, blocks);
    const [width, height] = this.#room;
    this.drawnIn = [width, height].join();
    const size = layOutLayers(blocks, this.arrows, { width: (width - SIDE_ROOM) / SMALLEST_READABLE_SCALE, height });
    for (const { element, x, y, width } of blocks) {
      Object.assign(element.style, { left: `${x - width / 2}px`, top: `${y}px` });
    }
    sheet.prepend(drawArrows(this.arrows, size));
    const fitting = Math.min(1, width / size.width, height / size.height);
    sheet.style.zoom = analysis.host.get("fit") ? fitting : Math.max(fitting, SMALLEST_READABLE_SCALE);
  }

  /** Rounding must not bring a scroll bar, so a little height is kept back. */
  get #room() {
    return [this.scroller.clientWidth, this.scroller.offsetHeight - 2];
  }

  #blockAt(/** @type {Element} */ target) {
    return this.blocks?.find(({ element }) => element.contains(target));
  }

  /** The selected function is what the whole graph is about, so it fades nothing. */
  #highlight(block) {
    const fades = Boolean(block) && !block.element.ariaCurrent;
    for (const { from, to, elements } of this.arrows ?? []) {
      for (const element of elements) element.classList.toggle("faded", fades && from !== block && to !== block);
    }
  }

  /** Up and down follow the heaviest arrow; left and right go through every function in reading order. */
  #step(/** @type {KeyboardEvent} */ event) {
    const block = this.#blockAt(event.target);
    if (!block || !event.key.startsWith("Arrow") || event.altKey || event.metaKey) return;
    event.preventDefault();
    const inOrder = this.blocks.toSorted((a, b) => a.layer - b.layer || a.x - b.x);
    const next = {
      ArrowUp: this.arrows.find(({ to }) => to === block)?.from,
      ArrowDown: this.arrows.find(({ from }) => from === block)?.to,
      ArrowLeft: inOrder[inOrder.indexOf(block) - 1],
      ArrowRight: inOrder[inOrder.indexOf(block) + 1],
    }[event.key];
    next?.element.focus();
  }
}
