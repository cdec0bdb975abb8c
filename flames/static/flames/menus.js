// The toolbar's three menus. Each is filled when it opens, from the state at that moment.
import { h } from "../hearth/dom.js";
import { plural, shareText } from "./wording.js";

/** @typedef {import("./analysis.js").Analysis} Analysis */

const [MOST_NAMES, MOST_THREADS_PER_NAME] = [200, 12];

export function menu(/** @type {string} */ label, /** @type {() => any[]} */ content) {
  const panel = h("div", { class: "flames-panel" });
  const fill = () => element.open || panel.replaceChildren(...content().flat().filter(Boolean));
  const summary = h("summary", { class: "button", onclick: fill }, label);
  const closeOnEscape = (event) => {
    if (event.key !== "Escape" || !element.open) return;
    event.preventDefault();
    element.open = false;
    summary.focus();
  };
  const element = h("details", { class: "flames-menu", onkeydown: closeOnEscape }, summary, panel);
  addEventListener("pointerdown", (event) => (element.open &&= element.contains(event.target)));
  return element;
}

function checkbox(
  /** @type {any} */ label,
  /** @type {boolean} */ checked,
  /** @type {(on: boolean) => void} */ onChange,
) {
  return h(
    "label",
    {},
    h("input", { type: "checkbox", checked, onchange: (event) => onChange(event.target.checked) }),
    label,
  );
}

const stateSwitch = (host, label, state, value = "1") =>
  checkbox(label, host.get(state) === value, (on) => host.set({ [state]: on ? value : "" }));

export function displayMenu(/** @type {Analysis} */ { host, profile }) {
  return [
    stateSwitch(host, "Root at the bottom (flame)", "flame"),
    stateSwitch(host, "Fit the whole depth", "fit"),
    stateSwitch(host, "Never fold the trunk", "unfold"),
    stateSwitch(host, "Order by name", "order", "name"),
    !profile.diff && stateSwitch(host, "Colour by package", "colour", "package"),
    profile.frames.lines.some(Boolean) && stateSwitch(host, "Split functions by line", "lines"),
  ];
}

export function filterMenu(/** @type {Analysis} */ { host }) {
  const field = (state, label, help) => {
    const input = h("input", { type: "text", placeholder: help, spellcheck: "false", autocapitalize: "off" });
    const add = (event) => {
      event.preventDefault();
      host.set({ [state]: [...new Set([...host.getAll(state), input.value])], zoom: "", span: "" });
      input.closest("details").open = false;
    };
    return h("form", { onsubmit: add }, h("label", {}, h("span", {}, label), input));
  };
  return [
    field("focus", "Focus", "Keep stacks that match"),
    field("hide", "Hide", "Drop stacks that match"),
    field("merge", "Merge", "Fold frames into callers"),
    field("only", "Only", "Merge all other frames"),
    h("p", { class: "muted" }, "Type a name or a regex, then press Enter."),
    stateSwitch(host, "Collapse recursion", "collapse"),
  ];
}

/** Threads by name, heaviest first. */
function threadGroups(/** @type {Analysis} */ { profile, metric }) {
  const threads = profile.threads.map((thread) => ({ ...thread, value: 0 }));
  for (let node = 1, thread = -1; node < profile.depth.length; node++) {
    if (profile.depth[node] === 1) thread++;
    threads[thread].value += metric.values[node];
  }
  const heaviestFirst = (a, b) => b.value - a.value;
  const byName = Map.groupBy(threads.filter(({ value }) => value).sort(heaviestFirst), ({ name }) => name);
  const group = ([label, members]) => ({ label, members, value: members.reduce((sum, { value }) => sum + value, 0) });
  return [...byName].map(group).sort(heaviestFirst);
}

export function threadMenu(/** @type {Analysis} */ analysis) {
  const { host, profile } = analysis;
  if (!profile.complete) return ["The threads are still loading. Open this again in a moment."];
  const choice = ({ label, value }) => {
    const toggle = (on) =>
      host.set({ thread: [...host.getAll("thread").filter((other) => other !== label), on && label], zoom: "" });
    const text = [h("span", {}, label), h("span", { class: "muted" }, shareText(analysis, value))];
    return checkbox(text, host.getAll("thread").includes(label), toggle);
  };
  const groups = threadGroups(analysis);
  const choices = groups.slice(0, MOST_NAMES).map((group) => {
    const members = group.members.slice(0, groups.length > 1 ? MOST_THREADS_PER_NAME : MOST_NAMES);
    const heaviest = members.length < group.members.length ? `the ${members.length} heaviest of ` : "";
    const each = h(
      "details",
      { open: groups.length === 1 },
      h("summary", { class: "muted" }, heaviest + plural(group.members.length, "thread")),
      members.map(choice),
    );
    return [choice(group), members.length > 1 && each];
  });
  return [
    checkbox("Keep threads apart", analysis.splitsThreads, (on) =>
      host.set({ threads: on ? "apart" : "merged", zoom: "" }),
    ),
    h("div", { class: "flames-threads" }, choices),
    groups.length > MOST_NAMES && h("p", { class: "muted" }, `The ${MOST_NAMES} heaviest of ${groups.length} names.`),
  ];
}
