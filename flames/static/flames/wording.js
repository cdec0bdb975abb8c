// Values, shares and changes as short phrases.
import { formatChange, formatValue } from "../hearth/units.js";

/** @typedef {import("./analysis.js").Analysis} Analysis */

export const plural = (/** @type {number} */ count, /** @type {string} */ noun) =>
  `${formatValue(count, "count")} ${noun}${count === 1 ? "" : "s"}`;

export const shareText = (/** @type {Analysis} */ analysis, /** @type {number} */ value, side = "head") =>
  formatValue(value / (analysis.whole[side] || 1), "share");

/** "12 ms", or with the metric's name where the unit alone prints nothing: "1,204 samples". */
export function valueText(/** @type {Analysis} */ { metric }, /** @type {number} */ value) {
  const text = formatValue(value, metric.unit);
  if (/seconds$|^bytes$|^flops$/.test(metric.unit)) return text;
  const noun = ["count", "period", ""].includes(metric.unit) ? metric.name : metric.unit;
  return `${text} ${value === 1 && noun === "samples" ? "sample" : noun}`;
}

export const changeText = (/** @type {Analysis} */ analysis, /** @type {number} */ base, /** @type {number} */ head) =>
  formatChange(analysis.change(base, head), analysis.byShare ? "points" : analysis.metric.unit);

/** One side of a diff, in the terms that it is compared in. */
export const sideText = (/** @type {Analysis} */ analysis, /** @type {number} */ value, /** @type {string} */ side) =>
  analysis.byShare ? shareText(analysis, value, side) : formatValue(value, analysis.metric.unit);

export const changeClass = (/** @type {number} */ change) => (change > 0 ? "worse" : change < 0 ? "better" : "muted");

export const fate = (/** @type {number} */ base, /** @type {number} */ head) =>
  base && !head ? "removed" : head && !base ? "new" : "";

/** The end of a path tells most. */
export const pathEnd = (/** @type {string} */ path) => path.replace(/^.{8,}((?:\/[^/]+){3})$/, "…$1");

export function rangeText(/** @type {[number, number]} */ [from, to]) {
  return `${formatValue(to - from, "seconds")} from ${formatValue(from, "seconds")}`;
}
