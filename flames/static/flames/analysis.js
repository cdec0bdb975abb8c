// All that follows from a profile and the state in the URL. Each part is worked out when first asked for,
// and again only when what it depends on has changed.
import { callees, callers, inverted } from "./branches.js";
import { BOX_COUNTS, callGraph } from "./calls.js";
import { huesByPackage } from "./colours.js";
import { Kind } from "./payload.js";
import { Marks, matching, named } from "./search.js";
import { lengthOf, valuesIn } from "./timeline.js";
import { CallTree, bothTotals } from "./tree.js";

/** Two rising numbers from "A~B", or null. */
export function parsePair(/** @type {string} */ text) {
  const pair = text.split("~").map(Number);
  return pair.length === 2 && pair[0] < pair[1] && pair.every(Number.isFinite) ? pair : null;
}

/** In a diff's call graph, how much a value's size counts beside its change. */
const WORTH_OF_SIZE = 0.03;

export class Analysis {
  #known = new Map();
  /** @type {Map<string, import("./payload.js").Times> | null} */
  allTimes = null;

  /** @param {import("./payload.js").Profile} profile @param {import("../hearth/host.js").Host} host */
  constructor(profile, host) {
    this.profile = profile;
    this.host = host;
  }

  #keep(/** @type {string} */ name, /** @type {any[]} */ inputs, /** @type {() => any} */ compute) {
    const known = this.#known.get(name);
    if (known?.inputs.every((input, place) => input === inputs[place])) return known.value;
    const value = compute();
    this.#known.set(name, { inputs, value });
    return value;
  }

  #state(/** @type {string[]} */ ...names) {
    return JSON.stringify(names.map((name) => this.host.getAll(name)));
  }

  get metric() {
    const { metrics, metric } = this.profile;
    const find = (wanted) => metrics.find(({ name }) => name === wanted);
    return find(this.host.get("metric")) ?? find(metric);
  }

  get views() {
    const { diff } = this.profile;
    const views = ["graph", diff && "sides", "inverted", "sandwich", "table", this.metric.timed && "timeline", "calls"];
    return views.filter(Boolean);
  }

  get view() {
    return this.views.find((view) => view === this.host.get("view")) ?? "graph";
  }

  get times() {
    return this.allTimes?.get(this.metric.name);
  }

  get length() {
    return this.#keep("length", [this.times], () => lengthOf(this.times));
  }

  get range() {
    return this.metric.timed ? parsePair(this.host.get("range")) : null;
  }

  get splitsThreads() {
    const asked = this.host.get("threads");
    return asked ? asked === "apart" : this.profile.splitsThreads;
  }

  get byShare() {
    const asked = this.host.get("compare");
    return asked ? asked === "share" : Boolean(this.profile.diff?.byShare);
  }

  /** The totals before any filter, of which every share is taken. */
  get whole() {
    return this.#keep("whole", [this.metric], () => {
      const [head, base = 0] = this.#columns.map((values) => values.reduce((sum, value) => sum + value, 0));
      return { head, base };
    });
  }

  get baseScale() {
    const { head, base } = this.whole;
    return this.byShare && head && base ? head / base : 1;
  }

  /**
   * From a base value to a head value: in points of the total, or in the metric's unit. A loop should take it once.
   * @returns {(base: number, head: number) => number}
   */
  get change() {
    if (!this.byShare) return (base, head) => head - base;
    const { whole } = this;
    return (base, head) => {
      const change = head / (whole.head || 1) - base / (whole.base || 1);
      return Math.abs(change) < 1e-12 ? 0 : change;
    };
  }

  get #columns() {
    return this.profile.diff ? [this.metric.values, this.metric.baseValues] : [this.metric.values];
  }

  get #filters() {
    const state = this.#state("focus", "hide", "merge", "only", "collapse", "threads", "thread");
    return this.#keep("filters", [state], () => {
      const { host, profile } = this;
      const anyOf = (name) => (host.get(name) ? matching(profile.functions, host.getAll(name), true) : null);
      const chosen = new Set(host.getAll("thread"));
      const isChosen = ({ name, label }) => chosen.has(name) || chosen.has(label);
      return {
        focus: host.getAll("focus").map((pattern) => matching(profile.functions, [pattern], true)),
        hide: anyOf("hide"),
        merge: anyOf("merge"),
        only: anyOf("only"),
        collapse: Boolean(host.get("collapse")),
        splitThreads: this.splitsThreads,
        threads: chosen.size ? Uint8Array.from(profile.threads, isChosen) : null,
      };
    });
  }

  /** @returns {CallTree} */
  get tree() {
    const { metric, range, times } = this;
    return this.#keep("tree", [this.#filters, metric, times && range ? String(range) : ""], () =>
      this.#treeWith(this.#filters),
    );
  }

  #treeWith(/** @type {import("./tree.js").Filters} */ filters) {
    const { range, times, metric, profile } = this;
    const columns = times && range ? [valuesIn(times, range, profile.depth.length, metric.sampled)] : this.#columns;
    return new CallTree(profile, columns, filters);
  }

  /** The stacks alone, for the timeline, whose lanes already are the threads. */
  get stacks() {
    const filters = this.#filters;
    return this.#keep("stacks", [filters], () => new CallTree(this.profile, [], { ...filters, splitThreads: false }));
  }

  get sums() {
    return this.tree.sums;
  }

  get packageHues() {
    if (!this.host.get("colour") || this.profile.diff) return null;
    return this.#keep("hues", [this.sums], () => huesByPackage(this.profile.functions.packages, this.sums.head));
  }

  /** @returns {Marks | null} */
  get found() {
    const { tree, host } = this;
    const pattern = host.get("search");
    if (!pattern) return null;
    const chosen = this.#keep("chosen", [this.#state("search", "case")], () =>
      matching(this.profile.functions, [pattern], Boolean(host.get("case"))),
    );
    return this.#keep("found", [tree, chosen], () => new Marks(tree, chosen));
  }

  /** Of the functions that share a name, the state "in" picks one by its file; else the heaviest is meant. */
  get selected() {
    const { tree, host, profile } = this;
    if (!host.get("select")) return null;
    return this.#keep("selected", [tree, this.#state("select", "in")], () => {
      const rows = named(profile.functions, host.get("select"));
      if (!rows.length) return null;
      const weight = (row) => bothTotals(this.sums, row);
      const row =
        rows.find((candidate) => profile.functions.files[candidate] === host.get("in")) ??
        rows.reduce((best, candidate) => (weight(candidate) > weight(best) ? candidate : best));
      const chosen = new Uint8Array(profile.functions.names.length).fill(1, row, row + 1);
      return Object.assign(new Marks(tree, chosen), { row });
    });
  }

  /** The state that selects a function. */
  selecting(/** @type {number} */ row) {
    const { names, files, kinds } = this.profile.functions;
    return kinds[row] < Kind.THREAD ? { select: names[row], in: files[row] } : { select: "", in: "" };
  }

  /** Of the whole tree, or of the stacks that pass through the selected function. */
  get callGraph() {
    const { tree, selected, found, baseScale, profile } = this;
    const asked = Math.round(Number(this.host.get("boxes"))) || 0;
    return this.#keep("callGraph", [tree, selected, found, asked, baseScale], () => {
      const boxCount = Math.min(BOX_COUNTS.most, Math.max(BOX_COUNTS.fewest, asked || BOX_COUNTS.usual));
      const filters = this.#filters;
      const stacks = selected ? this.#treeWith({ ...filters, focus: [...filters.focus, selected.chosen] }) : tree;
      const change = (head, base) => Math.abs(head - base * baseScale) + WORTH_OF_SIZE * (head + base * baseScale);
      const measure = profile.diff ? change : (head) => head;
      return callGraph(stacks, { boxCount, dropsLight: !asked, measure, centre: selected?.row, found: found?.chosen });
    });
  }

  /** The top of one of the drawn trees. @param {"graph" | "inverted" | "callers" | "callees"} name */
  top(name) {
    const { tree, baseScale, host } = this;
    const nodes = name === "callers" || name === "callees" ? this.selected.nodes : undefined;
    return this.#keep(name, [tree, baseScale, nodes, this.#state("lines", "order")], () => {
      const arrangement = { tree, baseScale, byLine: Boolean(host.get("lines")), byName: host.get("order") === "name" };
      return { graph: callees, inverted, callers, callees }[name](arrangement, nodes);
    });
  }
}
