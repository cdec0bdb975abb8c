// What the picture's widths and colours mean.
import { h } from "../hearth/dom.js";
import { packageColour, paletteOf } from "./colours.js";
import { KIND_NAMES } from "./figures.js";
import { Kind } from "./payload.js";
import { valueText } from "./wording.js";

/** @typedef {import("./analysis.js").Analysis} Analysis */

const HINTS = {
  graph: "A frame is as wide as its share, callees included. Click one to zoom.",
  sides: "Both sides have one scale and one zoom. Click a frame to zoom.",
  inverted: "The first row is each function's own work. Its callers follow it.",
  sandwich: "All calls of one function, with their callers above and their callees below.",
  table: "Self is a function's own work. Total adds its callees.",
  timeline: "Drag across the strip to select a range. The other views then show only that range.",
  calls:
    "Large type is self, strong colour is total. Dotted arrows skip functions. Click for a function's neighbourhood.",
};

function entry(/** @type {string} */ colour, /** @type {string} */ label) {
  const swatch = h("i", { class: "flames-swatch" });
  swatch.style.background = colour;
  return h("span", { class: "flames-entry" }, swatch, label);
}

function entries(/** @type {Analysis} */ analysis) {
  const { profile, packageHues } = analysis;
  if (profile.diff) {
    const hatched = "repeating-linear-gradient(135deg, var(--flame-better) 0 3px, var(--flame-better-tint) 3px 4px)";
    return [
      entry("var(--flame-worse)", "+ grew"),
      entry("var(--flame-better)", "− shrank"),
      !["table", "calls"].includes(analysis.view) && entry(hatched, "vanished"),
    ];
  }
  if (packageHues)
    return [...packageHues, ["other"]].map(([name, hue]) => entry(packageColour(hue), name.split("/").at(-1)));
  const kinds = [Kind.KERNEL, Kind.JIT, Kind.INLINED].filter((kind) => profile.frames.kinds.includes(kind));
  return kinds.map((kind) => entry(paletteOf(profile)[kind][4], KIND_NAMES[kind]));
}

export function legend(/** @type {Analysis} */ analysis) {
  const { profile, whole, view, host } = analysis;
  const terms = analysis.byShare ? "Compared by share of each total" : "Compared by absolute value";
  const totals = profile.diff
    ? `${terms}: ${valueText(analysis, whole.base)} → ${valueText(analysis, whole.head)}`
    : `${valueText(analysis, whole.head)} in all`;
  const isMerged = profile.diff && (view === "graph" || view === "inverted");
  const hint = isMerged ? "A frame is as wide as base and head together. Its strong part is the change." : HINTS[view];
  const missing = host.get("select") && `This profile has no function named ${host.get("select")}.`;
  return [
    h("div", { class: "flames-line" }, h("b", {}, totals), entries(analysis)),
    h("div", { class: `flames-line ${missing ? "caution" : "muted flames-hint"}` }, missing || hint),
  ];
}
