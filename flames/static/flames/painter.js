// Paints boxes on a canvas.
import { formatValue } from "../hearth/units.js";
import { frameColour } from "./colours.js";
import { shorten } from "./labels.js";
import { Kind } from "./payload.js";
import { changeText, plural } from "./wording.js";

/** @typedef {import("./layout.js").Box} Box */

const PADDING = 4;
const LOWEST_LABELLED_ROW = 12;
const NARROWEST_LABELLED_BOX = 26;
const NARROWEST_CAPTIONED_BOX = 70;
const NARROWEST_BOX_WITH_CHANGE = 130;
const NARROWEST_CHARACTER = 4;
const VEIL = 0.78;

export class Painter {
  /** @param {CanvasRenderingContext2D} context @param {import("./analysis.js").Analysis} analysis */
  constructor(context, theme, analysis, { width, rowHeight, side }) {
    Object.assign(this, { context, theme, analysis, width, side });
    this.profile = analysis.profile;
    this.found = analysis.found;
    this.selected = analysis.selected;
    this.change = analysis.change;
    this.packageHues = analysis.packageHues;
    this.height = rowHeight > 5 ? rowHeight - 1 : rowHeight;
    this.font = `${rowHeight < 18 ? 11 : 12}px ${theme.font}`;
    this.isItalic = false;
    context.font = this.font;
    context.textBaseline = "middle";
  }

  paint(/** @type {Box} */ box, /** @type {number} */ top) {
    const [left, width] = this.#place(box);
    if (width <= 0 && !box.ticks?.length) return;
    if (box.frame !== undefined) return this.#paintFrame(box, left, top, width);
    const { context, theme } = this;
    context.globalAlpha = 1;
    context.fillStyle = box.narrow ? theme.line : theme.sunken;
    context.fillRect(left, top, width, this.height);
    context.fillStyle = box.title ? theme.text : theme.muted;
    if (width > NARROWEST_CAPTIONED_BOX) this.#write(caption(box), caption(box), left, top, width, false);
    for (const { at, marks } of box.ticks ?? this.#foldedTicks(box)) {
      context.fillStyle = marks === this.found ? theme.match : theme.text;
      context.fillRect(Math.min(at, this.width - 2), top + this.height * 0.35, 2, this.height * 0.3);
    }
  }

  #foldedTicks(/** @type {Box} */ { folded = [] }) {
    const isHidden = (marks) => marks && folded.some(({ branch }) => marks.chosen[branch?.function]);
    return [this.found, this.selected].filter(isHidden).map((marks) => ({ at: 0, marks }));
  }

  /** The silhouette of what lies beyond frames that are too narrow to draw. `rowStep` is negative in a flame. */
  paintFringe(/** @type {Box} */ { fringe }, /** @type {number} */ top, /** @type {number} */ rowStep) {
    Object.assign(this.context, { globalAlpha: 0.55, fillStyle: this.theme.line });
    const edge = rowStep > 0 ? top + rowStep : top - 1;
    for (const { at, width, rows } of fringe) this.context.fillRect(at, edge, width, rows * rowStep);
  }

  /** Like a scroll bar, along the bottom edge: which part of the width is in view. */
  paintSpan(/** @type {import("./layout.js").Span} */ [from, to], /** @type {number} */ bottom) {
    Object.assign(this.context, { globalAlpha: 1, fillStyle: this.theme.line });
    this.context.fillRect(0, bottom, this.width, -3);
    this.context.fillStyle = this.theme.accent;
    this.context.fillRect(from * (this.width - 6), bottom, 6 + (to - from) * (this.width - 6), -3);
  }

  outline(/** @type {Box} */ box, /** @type {number} */ top, /** @type {string} */ colour, thickness = 2) {
    const [left, width] = this.#place(box);
    Object.assign(this.context, { globalAlpha: 1, strokeStyle: colour, lineWidth: thickness });
    this.context.strokeRect(
      left + thickness / 2,
      top + thickness / 2,
      Math.max(0, width - thickness),
      this.height - thickness,
    );
  }

  /** On whole pixels, with a gap where there is room for one. */
  #place(/** @type {Box} */ box) {
    const left = Math.round(Math.max(0, box.left));
    const width = Math.round(Math.min(this.width, box.right)) - left;
    return [left, width > 3 ? width - 1 : width];
  }

  #paintFrame(/** @type {Box} */ box, left, top, width) {
    const { context, theme, profile } = this;
    const [row, kind] = [profile.frames.functions[box.frame], profile.frames.kinds[box.frame]];
    const isFound = this.found?.chosen[row];
    const isQuiet = kind >= Kind.PLACEHOLDER && !profile.diff && !isFound;
    const isFaded = box.isContext || (this.found && !isFound);
    context.globalAlpha = 1;
    if (profile.diff) this.#fillChange(box.branch, left, top, width);
    else {
      const usual = isQuiet ? theme.plain : frameColour(profile, box.frame, this.packageHues);
      context.fillStyle = isFound ? theme.found : usual;
      context.fillRect(left, top, width, this.height);
    }
    if (isFaded) {
      Object.assign(context, { globalAlpha: VEIL, fillStyle: theme.sunken });
      context.fillRect(left, top, width, this.height);
    }
    context.globalAlpha = isFaded ? 0.8 : 1;
    context.fillStyle = isFaded || isQuiet || profile.diff ? theme.text : theme.ink;
    const line = box.branch?.growth.byLine && profile.frames.lines[box.frame];
    const suffix = line ? `:${line}` : "";
    const room = width - (profile.diff ? this.#writeChange(box.branch, left, top, width) : 0);
    const isItalic = kind === Kind.INLINED || kind === Kind.PLACEHOLDER;
    const { shown, labels } = profile.functions;
    this.#write(shown[row] + suffix, labels[row] + suffix, left, top, room, isItalic);
    if (this.selected?.chosen[row]) this.outline(box, top, theme.text);
    else if (isFound && profile.diff) this.outline(box, top, theme.match);
  }

  /** The strong part of a box is as wide as its change, so a box that is all strong is new or has vanished. */
  #fillChange(/** @type {import("./branches.js").Branch} */ branch, left, top, width) {
    const { context, theme, side } = this;
    const base = branch.base * branch.growth.baseScale;
    const change = this.change(branch.base, branch.head) ? branch.head - base : 0;
    const direction = change > 0 ? "worse" : "better";
    const own = { base, head: branch.head }[side] ?? branch.weight;
    const isSlight = Math.abs(change) < 0.02 * branch.weight;
    context.fillStyle = isSlight ? theme.plain : theme[`${direction}-tint`];
    context.fillRect(left, top, width, this.height);
    if (side === (change > 0 ? "base" : "head") || !own) return;
    context.fillStyle = theme[direction];
    context.fillRect(left, top, Math.min(1, Math.abs(change) / own) * width, this.height);
    if (branch.head) return;
    context.fillStyle = this.hatching ??= hatching(context, theme["better-tint"]);
    context.fillRect(left, top, width, this.height);
  }

  /** Gives the width that it took. */
  #writeChange(branch, left, top, width) {
    const hasRoom = width >= NARROWEST_BOX_WITH_CHANGE && this.height >= LOWEST_LABELLED_ROW;
    if (!hasRoom || !this.change(branch.base, branch.head)) return 0;
    const text = changeText(this.analysis, branch.base, branch.head);
    this.#slant(false);
    const taken = this.context.measureText(text).width + PADDING;
    this.context.fillText(text, left + width - taken, top + this.height / 2 + 0.5);
    return taken + PADDING;
  }

  #write(whole, label, left, top, width, isItalic) {
    if (width < NARROWEST_LABELLED_BOX || this.height < LOWEST_LABELLED_ROW) return;
    this.#slant(isItalic);
    const room = width - 2 * PADDING + 1;
    const measure = (text) => this.context.measureText(text).width;
    const most = Math.floor(room / NARROWEST_CHARACTER);
    let text = whole.length <= most && measure(whole) <= room ? whole : shorten(label, most);
    for (let taken; text && (taken = measure(text)) > room;) {
      text = shorten(label, Math.min(text.length - 1, Math.floor((text.length * room) / taken)));
    }
    this.context.fillText(text, left + PADDING, top + this.height / 2 + 0.5);
  }

  #slant(/** @type {boolean} */ isItalic) {
    if (isItalic !== this.isItalic) this.context.font = (isItalic ? "italic " : "") + this.font;
    this.isItalic = isItalic;
  }
}

function caption(/** @type {Box} */ { title, folded, narrow }) {
  return title ?? (folded ? `${plural(folded.length, "frame")} folded` : `${formatValue(narrow, "count")} more`);
}

function hatching(/** @type {CanvasRenderingContext2D} */ context, /** @type {string} */ colour) {
  const tile = new OffscreenCanvas(6, 6).getContext("2d");
  tile.fillStyle = colour;
  for (let step = 0; step < 6; step++) tile.fillRect(step, 5 - step, 1, 1);
  return context.createPattern(tile.canvas, "repeat");
}
