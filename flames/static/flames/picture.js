// One scrolling canvas of boxes: its size, its rows, and what lies under the pointer or the keyboard's cursor.
import { h } from "../hearth/dom.js";
import { darkScheme, readTheme } from "./colours.js";
import { describe } from "./figures.js";
import { listenForKeys, listenForPointer } from "./gestures.js";
import { fold, foldableRows } from "./layout.js";
import { Painter } from "./painter.js";

/**
 * @typedef {import("./layout.js").Box} Box
 * @typedef {import("./layout.js").Span} Span
 * @typedef {{box: Box, row: number}} Spot
 *
 * @typedef {object} Scene
 * @property {import("./analysis.js").Analysis} analysis
 * @property {string} key when it changes, the picture scrolls back to its root
 * @property {Span} span
 * @property {(span: Span, width: number) => Box[][]} layOut
 * @property {(box: Box) => void} onPick
 * @property {(span: Span, replace: boolean) => void} onSpan
 * @property {boolean} rootBelow
 * @property {boolean} [folds] a long trunk may be folded
 * @property {"base" | "head"} [side]
 * @property {Scene["layOut"]} [layOutBoth] both sides of a diff as one, which keeps the rows of their pictures level
 */

const [LOWEST_ROW, USUAL_ROW, TALLEST_ROW] = [16, 20, 36];
const TELLING_WIDTH = 12;
const GAP = 8;
const SETTLING_MILLISECONDS = 120;

export class Picture {
  /** @type {Scene | null} */
  scene = null;
  /** @type {Box[][]} */
  rows = [];
  /** @type {Spot | null} */
  cursor = null;

  constructor(/** @type {string} */ label) {
    this.canvas = h("canvas");
    this.sheet = h("div", {}, this.canvas);
    this.scroller = h(
      "div",
      { class: "flames-scroller", tabindex: 0, role: "application", "aria-label": label },
      this.sheet,
    );
    this.tooltip = h("div", { class: "flames-tooltip", role: "status", hidden: true });
    this.element = h("div", { class: "flames-picture" }, this.scroller, this.tooltip);
    this.scroller.addEventListener("scroll", () => this.paint());
    new ResizeObserver(() => this.#resize()).observe(this.scroller);
    darkScheme.addEventListener("change", () => this.paint());
    listenForPointer(this);
    listenForKeys(this);
  }

  show(/** @type {Scene} */ scene) {
    if (scene.key !== this.scene?.key) this.needsScroll = true;
    clearTimeout(this.settling);
    this.scene = scene;
    this.span = scene.span;
    this.arrange();
  }

  /** Follows a drag or the wheel at once, and puts the span in the URL when it settles. */
  slideTo(/** @type {Span} */ [from, to]) {
    const size = Math.min(1, Math.max(1e-10, to - from));
    const start = Math.min(1 - size, Math.max(0, from));
    this.span = [start, start + size];
    this.arrange();
    clearTimeout(this.settling);
    this.settling = setTimeout(() => this.scene.onSpan(this.span, true), SETTLING_MILLISECONDS);
  }

  pick(/** @type {Box} */ box) {
    if (box.folded) this.scene.analysis.host.set({ unfold: true });
    else if (box.span) this.scene.onSpan(box.span, false);
    else if (box.thread) this.scene.analysis.host.set({ thread: box.thread });
    else if (!box.title) this.scene.onPick(box);
  }

  #resize() {
    if (this.scroller.clientWidth !== this.width || this.scroller.clientHeight !== this.height) this.arrange();
  }

  arrange() {
    const fromRoot = this.#scrolledFromRoot();
    [this.width, this.height] = [this.scroller.clientWidth, this.scroller.clientHeight];
    const { scene, width, height } = this;
    if (!scene || !width || !height) return;
    const squeezes = scene.analysis.host.get("fit");
    const own = scene.layOut(this.span, width);
    const guide = scene.layOutBoth?.(this.span, width) ?? own;
    // A thin spike does not count: it is there to scroll to.
    const telling = 1 + guide.findLastIndex((row) => row.some((box) => box.right - box.left >= TELLING_WIDTH));
    const folded = scene.folds && !squeezes && telling * LOWEST_ROW > height ? foldableRows(guide, width) : 0;
    const saved = Math.max(0, folded - 1);
    this.rows = fold(own, folded, width);
    const fitting = (rows, tallest) => Math.min(tallest, Math.floor(height / (rows - saved)));
    this.rowHeight = Math.max(LOWEST_ROW, fitting(telling, USUAL_ROW), fitting(guide.length, TALLEST_ROW));
    if (squeezes) this.rowHeight = Math.min(this.rowHeight, height / guide.length);
    this.sheetHeight = Math.max(height, Math.floor(Math.max(guide.length - saved, this.rows.length) * this.rowHeight));
    this.sheet.style.height = `${this.sheetHeight}px`;
    this.#scrollFromRoot(this.needsScroll ? this.#distanceToSelection() : fromRoot);
    this.needsScroll = false;
    this.point(null);
  }

  #scrolledFromRoot() {
    const { scrollTop } = this.scroller;
    return this.scene?.rootBelow ? this.sheetHeight - this.height - scrollTop || 0 : scrollTop;
  }

  #scrollFromRoot(/** @type {number} */ distance) {
    this.scroller.scrollTop = this.scene.rootBelow ? this.sheetHeight - this.height - distance : distance;
  }

  /** How far to scroll for the widest box of the selected function to be in sight. */
  #distanceToSelection() {
    const { selected, profile } = this.scene.analysis;
    let [widest, depth] = [0, 0];
    for (const [row, boxes] of selected ? this.rows.entries() : []) {
      for (const { frame, left, right, isContext, ticks } of boxes) {
        const isSelected = !isContext && selected.chosen[profile.frames.functions[frame]];
        const width = isSelected ? right - left : Number(ticks?.some(({ marks }) => marks === selected));
        if (width > widest) [widest, depth] = [width, row * this.rowHeight];
      }
    }
    return depth > this.height * 0.8 ? depth - this.height / 2 : 0;
  }

  /** In pixels from the top of what is in sight. */
  topOf(/** @type {number} */ row) {
    const onSheet = this.scene.rootBelow ? this.sheetHeight - (row + 1) * this.rowHeight : row * this.rowHeight;
    return onSheet - this.scroller.scrollTop;
  }

  /** @returns {Spot | null} */
  spotAt(/** @type {number} */ x, /** @type {number} */ y) {
    const onSheet = y + this.scroller.scrollTop;
    const row = Math.floor((this.scene?.rootBelow ? this.sheetHeight - onSheet : onSheet) / this.rowHeight);
    const box = this.rows[row]?.find(({ left, right }) => left <= x && x < right);
    return box ? { box, row } : null;
  }

  /** Moves the cursor and its tooltip. */
  point(/** @type {Spot | null} */ spot, x = Math.max(0, spot?.box.left)) {
    const { tooltip } = this;
    if (!spot || spot.box !== this.cursor?.box) {
      this.cursor = spot;
      const lines = spot ? describe(this.scene.analysis, spot.box).flat().filter(Boolean) : [];
      tooltip.replaceChildren(...lines);
      tooltip.hidden = !lines.length;
      this.paint();
    }
    if (tooltip.hidden) return;
    const top = this.scroller.offsetTop + this.topOf(spot.row);
    const [above, below] = [top - tooltip.offsetHeight - GAP, top + this.rowHeight + GAP];
    const left = Math.min(this.scroller.offsetLeft + x + GAP, this.width - tooltip.offsetWidth);
    tooltip.style.left = `${Math.max(GAP, left)}px`;
    tooltip.style.top = `${below + tooltip.offsetHeight < this.height || above < 0 ? below : above}px`;
  }

  paint() {
    const { canvas, scene, width, height, rowHeight, cursor } = this;
    if (!scene || !width || !height) return;
    const pixels = { width: Math.round(width * devicePixelRatio), height: Math.round(height * devicePixelRatio) };
    if (canvas.width !== pixels.width || canvas.height !== pixels.height) Object.assign(canvas, pixels);
    Object.assign(canvas.style, { width: `${width}px`, height: `${height}px` });
    const context = canvas.getContext("2d");
    context.reset();
    context.scale(devicePixelRatio, devicePixelRatio);
    const theme = readTheme(this.element);
    const painter = new Painter(context, theme, scene.analysis, { width, rowHeight, side: scene.side });
    const origin = this.topOf(0);
    const rowStep = scene.rootBelow ? -rowHeight : rowHeight;
    this.rows.forEach((boxes, row) => {
      const top = origin + row * rowStep;
      for (const box of boxes) if (box.fringe?.length) painter.paintFringe(box, top, rowStep);
      if (top > -rowHeight && top < height) for (const box of boxes) painter.paint(box, top);
    });
    if (this.span[1] - this.span[0] < 1) painter.paintSpan(this.span, height);
    if (cursor && !cursor.box.title) painter.outline(cursor.box, this.topOf(cursor.row), theme.text, 1);
  }
}
