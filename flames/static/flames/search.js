// Finds functions by pattern or by name, and says where in the tree they are.
import { Kind } from "./payload.js";
import { bothTotals } from "./tree.js";

/** @typedef {import("./payload.js").Functions} Functions */

const escaped = (/** @type {string} */ text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

export const exactPattern = (/** @type {string} */ name) => `^${escaped(name)}$`;

/** Names are full of brackets and stars, so a pattern also matches as plain text, and need not be a valid regex. */
function compile(/** @type {string} */ pattern, /** @type {string} */ flags) {
  if (pattern === escaped(pattern)) return new RegExp(pattern, flags);
  try {
    return new RegExp(`${new RegExp(pattern).source}|${escaped(pattern)}`, flags);
  } catch {
    return new RegExp(escaped(pattern), flags);
  }
}

/** 0 or 1 per function: whether any of the patterns matches it. */
export function matching(
  /** @type {Functions} */ { shown, symbols, kinds },
  /** @type {string[]} */ patterns,
  matchCase,
) {
  const chosen = new Uint8Array(shown.length);
  for (const pattern of patterns) {
    const regex = compile(pattern, matchCase ? "" : "i");
    for (let row = 0; row < shown.length; row++) {
      if (kinds[row] >= Kind.THREAD) continue;
      if (regex.test(shown[row]) || (symbols[row] !== shown[row] && regex.test(symbols[row]))) chosen[row] = 1;
    }
  }
  return chosen;
}

/** The functions that `name` spells in any of its forms. */
export function named(/** @type {Functions} */ { names, shown, symbols, kinds }, /** @type {string} */ name) {
  const rows = [];
  for (let row = 0; row < names.length; row++) {
    if (kinds[row] < Kind.THREAD && (names[row] === name || shown[row] === name || symbols[row] === name))
      rows.push(row);
  }
  return rows;
}

/** Some functions, as they lie in one tree: those that a search found, or the selected one. */
export class Marks {
  #below;
  #above;

  /** @param {import("./tree.js").CallTree} tree @param {Uint8Array} chosen 0 or 1 per function */
  constructor(tree, chosen) {
    this.tree = tree;
    this.chosen = chosen;
    this.nodes = tree.outermost(chosen).filter((node) => bothTotals(tree, node));
  }

  /** The value of all the stacks that hold a marked function. */
  total(/** @type {import("./tree.js").Side} */ side) {
    return this.nodes.reduce((sum, node) => sum + side.total[node], 0);
  }

  /** Whether the branch, or anything that grows from it, is marked. */
  liesIn(/** @type {import("./branches.js").Branch} */ branch) {
    return branch.hasAny(
      branch.growth.upward ? (this.#above ??= this.#flagAbove()) : (this.#below ??= this.#flagBelow()),
    );
  }

  #flagAbove() {
    const flags = new Uint8Array(this.tree.count);
    for (const node of this.nodes) flags.fill(1, node, node + this.tree.size[node]);
    return flags;
  }

  #flagBelow() {
    const { chosen, tree } = this;
    const { count, parent, size, function: functions } = tree;
    const flags = new Uint8Array(count);
    for (const first of this.nodes) {
      for (let node = first; node < first + size[first]; node++) {
        if (!chosen[functions[node]] || !bothTotals(tree, node)) continue;
        for (let above = node; above >= 0 && !flags[above]; above = parent[above]) flags[above] = 1;
      }
    }
    return flags;
  }
}
