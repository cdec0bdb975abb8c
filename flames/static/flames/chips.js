// The line under the toolbar: the filters in force, and what to know before reading the picture.
import { h } from "../hearth/dom.js";
import { formatChange } from "../hearth/units.js";
import { changeText, rangeText, shareText } from "./wording.js";

/** @typedef {import("./analysis.js").Analysis} Analysis */

/** The page's headline was written for the default metric, so another gets a sentence of its own. */
function otherMetricNote(/** @type {Analysis} */ analysis) {
  const { metric, profile, whole, sums, change } = analysis;
  const selves = (row) => [sums.base.self[row], sums.head.self[row]];
  const moved = (row) => Math.abs(change(...selves(row)));
  const row = sums.rows.reduce((most, next) => (moved(next) > moved(most) ? next : most), sums.rows[0]);
  const growth = whole.base ? formatChange(whole.head / whole.base - 1, "share") : "none in the base";
  const name = h("code", {}, profile.functions.labels[row]);
  const cause = moved(row) > 0 && ["; ", name, ` moved most, by ${changeText(analysis, ...selves(row))}`];
  return h(
    "span",
    {},
    h("b", {}, `${metric.name}: ${growth}`, cause, ". "),
    h("span", { class: "muted" }, `The headline above is about ${profile.metric}.`),
  );
}

export function chips(/** @type {Analysis} */ analysis) {
  const { host, range, tree, profile } = analysis;
  const chip = (label, text, changes) =>
    h(
      "button",
      { class: "flames-chip", title: "Remove this filter", onclick: () => host.set(changes) },
      label,
      text && h("code", {}, text),
    );
  const readable = (pattern) =>
    /^\^(?:\\.|[^\\^$.*+?()[\]{}|])*\$$/.test(pattern) ? pattern.slice(1, -1).replace(/\\(.)/g, "$1") : pattern;
  const labels = { focus: "Focus", hide: "Hide", merge: "Merge", only: "Only", thread: "Thread" };
  const listed = Object.entries(labels).flatMap(([state, label]) => {
    const values = host.getAll(state);
    return values.map((value) => chip(label, readable(value), { [state]: values.filter((other) => other !== value) }));
  });
  if (host.get("collapse")) listed.push(chip("Recursion collapsed", "", { collapse: "" }));
  if (range && analysis.view !== "timeline") listed.push(chip(rangeText(range), "", { range: "" }));
  const note = (tone, text) => h("span", { class: tone }, text);
  return [
    ...listed,
    listed.length && note("muted", `${shareText(analysis, tree.head.total[0])} of the profile is shown`),
    profile.diff && analysis.metric.name !== profile.metric && otherMetricNote(analysis),
    profile.estimated && note("caution", "Estimated from a call graph: self values are exact, and the stacks are not."),
    // A server's page has these above the viewer.
    host.offline && profile.warnings.length && note("caution", profile.warnings.join(" ")),
    analysis.metric.clipped && note("caution", "Stacks with a negative value are left out."),
  ].filter(Boolean);
}
