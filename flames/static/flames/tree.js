// The call tree as typed arrays, and the sums over it. Nodes are in preorder, so a subtree is a run of nodes.
import { Kind } from "./payload.js";
import { CollapsedStack, restorePreorder } from "./recursion.js";

/**
 * @typedef {object} Filters patterns are 0 or 1 per function
 * @property {Uint8Array[]} focus a stack stays only if each of these matches one of its frames
 * @property {Uint8Array | null} hide a stack with a matching frame goes
 * @property {Uint8Array | null} merge a matching frame goes, and its caller takes over what it did
 * @property {Uint8Array | null} only every other frame is merged
 * @property {boolean} collapse a call back to a function on the stack returns to its box
 * @property {boolean} splitThreads
 * @property {Uint8Array | null} threads 0 or 1 per thread
 *
 * @typedef {{self: Float64Array, total: Float64Array}} Side the values of one profile, per node or per function
 */

/** The total of a node of a tree, or of a function in its sums. In a diff, base and head count together. */
export const bothTotals = ({ head, base }, /** @type {number} */ place) =>
  head.total[place] + (base?.total[place] ?? 0);

export class CallTree {
  #sums;

  /**
   * Siblings with the same function stay apart here: branches.js joins those that get drawn.
   * @param {import("./payload.js").Profile} profile
   * @param {ArrayLike<number>[]} columns self values per node of the profile: the head's, then in a diff the base's
   * @param {Filters} filters
   */
  constructor(profile, columns, filters) {
    this.profile = profile;
    const { count, parent, frame, place } = applyFilters(profile, filters);
    this.count = count;
    this.parent = parent;
    this.frame = frame;
    /** Where each of the profile's nodes went, or -1 if its stack is filtered out. */
    this.place = place;
    this.function = new Int32Array(count);
    for (let node = 0; node < count; node++) this.function[node] = profile.frames.functions[frame[node]];
    this.size = this.sumUp(new Int32Array(count).fill(1));
    /** @type {Side[]} */
    [this.head, this.base] = columns.map((values) => {
      const self = new Float64Array(count);
      for (let node = 0; node < place.length; node++) if (place[node] >= 0) self[place[node]] += values[node];
      return { self, total: this.sumUp(self.slice()) };
    });
  }

  sumUp(values) {
    const { parent } = this;
    for (let node = this.count - 1; node > 0; node--) values[parent[node]] += values[node];
    return values;
  }

  /** The nodes that lead to `leaf`, outermost first, without the root. */
  stackOf(/** @type {number} */ leaf) {
    const stack = [];
    for (let node = leaf; node > 0; node = this.parent[node]) stack.push(node);
    return stack.reverse();
  }

  /** Self and total per function, and the functions that have any. */
  get sums() {
    if (this.#sums) return this.#sums;
    const [head, base] = [this.head, this.base].map((side) => side && this.#sumByFunction(side));
    const { kinds } = this.profile.functions;
    const rows = [];
    for (let row = 0; row < kinds.length; row++) {
      if (kinds[row] < Kind.PLACEHOLDER && bothTotals({ head, base }, row)) rows.push(row);
    }
    return (this.#sums = { head, base, rows });
  }

  /** A recursive function counts once per stack. @returns {Side} */
  #sumByFunction(/** @type {Side} */ side) {
    const rows = this.profile.functions.names.length;
    const [self, total, openUntil] = [new Float64Array(rows), new Float64Array(rows), new Int32Array(rows)];
    for (let node = 0; node < this.count; node++) {
      const row = this.function[node];
      self[row] += side.self[node];
      if (node < openUntil[row]) continue;
      total[row] += side.total[node];
      openUntil[row] = node + this.size[node];
    }
    return { self, total };
  }

  /** The nodes of the chosen functions that have none of them above. */
  outermost(/** @type {Uint8Array} */ chosen) {
    const nodes = [];
    const { count, size, function: functions } = this;
    for (let node = 0; node < count; node++) {
      if (!chosen[functions[node]]) continue;
      nodes.push(node);
      node += size[node] - 1;
    }
    return Int32Array.from(nodes);
  }
}

function applyFilters(/** @type {import("./payload.js").Profile} */ profile, /** @type {Filters} */ filters) {
  const { depth, frames } = profile;
  const [parent, frame, place] = [0, 0, 0].map(() => new Int32Array(depth.length));
  const kept = keptStacks(profile, filters);
  const open = filters.collapse ? new CollapsedStack(profile.functions.names.length) : null;
  const placeAtDepth = [0];
  let count = 1;
  parent[0] = -1;
  frame[0] = profile.frame[0];
  for (let node = 1; node < depth.length; node++) {
    const own = profile.frame[node];
    const row = frames.functions[own];
    const caller = placeAtDepth[depth[node] - 1];
    const dissolves =
      frames.kinds[own] === Kind.THREAD ? !filters.splitThreads : filters.merge?.[row] || filters.only?.[row] === 0;
    const target = dissolves ? caller : (open?.call(row, depth[node], count) ?? count);
    if (dissolves) open?.returnTo(depth[node]);
    if (target === count) {
      parent[count] = caller;
      frame[count++] = own;
    }
    place[node] = placeAtDepth[depth[node]] = target;
  }
  if (open) restorePreorder(count, parent, frame, place);
  if (kept) for (let node = 0; node < place.length; node++) if (!kept[node]) place[node] = -1;
  return { count, parent, frame, place };
}

/** 0 or 1 for the stack that ends at each node; null if all stay. */
function keptStacks(profile, /** @type {Filters} */ { focus, hide, threads }) {
  if (!focus.length && !hide && !threads) return null;
  const { depth, frame, frames } = profile;
  const kept = new Uint8Array(depth.length).fill(1);
  for (const pattern of hide ? [...focus, hide] : focus) {
    let matchDepth = Infinity;
    for (let node = 0; node < depth.length; node++) {
      if (depth[node] <= matchDepth) matchDepth = pattern[frames.functions[frame[node]]] ? depth[node] : Infinity;
      if (matchDepth < Infinity === (pattern === hide)) kept[node] = 0;
    }
  }
  for (let node = 1, thread = -1; threads && node < depth.length; node++) {
    if (depth[node] === 1) thread++;
    if (!threads[thread]) kept[node] = 0;
  }
  return kept;
}
