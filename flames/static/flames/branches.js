// The trees that get drawn: callees, or callers. A branch joins the nodes that one path of functions leads to,
// and finds its children only when asked. So the work follows what is on screen, not the size of the profile.

/**
 * @typedef {object} Arrangement
 * @property {import("./tree.js").CallTree} tree
 * @property {number} baseScale puts the base's values on the head's scale
 * @property {boolean} byLine each line of a function gets its own branch
 * @property {boolean} byName siblings go by name; otherwise the heaviest is first
 *
 * @typedef {Arrangement & {upward: boolean, column: "self" | "total", slots: Int32Array}} Growth
 */

export class Branch {
  /** @param {Growth} growth @param {Branch | null} parent */
  constructor(growth, parent, frame) {
    this.growth = growth;
    this.parent = parent;
    this.depth = parent ? parent.depth + 1 : 0;
    /** The heaviest of the frames that it joins. */
    this.frame = frame;
    this.head = 0;
    this.base = 0;
    /** Its members are places `first` to `end` of `nodes`; each weighs as much as the node at that place of `origins`. */
    this.nodes = this.origins = null;
    this.first = this.end = 0;
    this.grown = null;
  }

  get function() {
    return this.growth.tree.profile.frames.functions[this.frame];
  }

  /** In a diff both sides count, so code that vanished keeps a width. */
  get weight() {
    return this.head + this.base * this.growth.baseScale;
  }

  /** @returns {Branch[]} */
  get children() {
    return (this.grown ??= this.growth.upward ? this.#callers() : this.#callees());
  }

  /** From the top of its tree down to itself. */
  get path() {
    const path = [];
    for (let branch = this; branch; branch = branch.parent) path.push(branch);
    return path.reverse();
  }

  /** How many frames follow it in one of its stacks: a sample of its depth that grows no branch. */
  get reach() {
    const { parent, size } = this.growth.tree;
    let [node, frames] = [this.nodes[this.first], 0];
    if (this.growth.upward) while ((node = parent[node]) > 0) frames++;
    else while (size[node++] > 1) frames++;
    return frames;
  }

  /** Whether any of its members is flagged in `flags`, which has a 0 or 1 per node. */
  hasAny(/** @type {Uint8Array} */ flags) {
    for (let member = this.first; member < this.end; member++) if (flags[this.nodes[member]]) return true;
    return false;
  }

  sum(/** @type {Float64Array} */ values) {
    let sum = 0;
    for (let member = this.first; member < this.end; member++) sum += values[this.origins[member]];
    return sum;
  }

  #callees() {
    const { size } = this.growth.tree;
    const callees = [];
    for (let member = this.first; member < this.end; member++) {
      const node = this.nodes[member];
      for (let child = node + 1; child < node + size[node]; child += size[child]) callees.push(child);
    }
    return join(this, callees, callees);
  }

  #callers() {
    const { parent } = this.growth.tree;
    const callers = new Int32Array(this.end - this.first);
    for (let place = 0; place < callers.length; place++) callers[place] = parent[this.nodes[this.first + place]];
    return join(this, callers, this.origins.subarray(this.first, this.end));
  }
}

/** The children of `parent`, one for each function among `nodes`. The root and weightless nodes are left out. */
function join(/** @type {Branch} */ parent, nodes, origins) {
  const { growth } = parent;
  const { tree, slots, column } = growth;
  const keys = growth.byLine ? tree.frame : tree.function;
  const [heads, bases] = [tree.head[column], tree.base?.[column]];
  const children = [];
  const heaviest = [];
  const owners = new Int32Array(nodes.length);
  for (let place = 0; place < nodes.length; place++) {
    const node = nodes[place];
    const head = heads[origins[place]];
    const base = bases ? bases[origins[place]] : 0;
    if (node <= 0 || head + base <= 0) continue;
    const slot = (slots[keys[node]] ||= children.push(new Branch(growth, parent, 0)));
    const child = children[slot - 1];
    if (!(heaviest[slot - 1] >= head + base)) {
      heaviest[slot - 1] = head + base;
      child.frame = tree.frame[node];
    }
    child.head += head;
    child.base += base;
    child.end++;
    owners[place] = slot;
  }
  const sortedNodes = new Int32Array(nodes.length);
  const sortedOrigins = origins === nodes ? sortedNodes : new Int32Array(nodes.length);
  let taken = 0;
  for (const child of children) {
    slots[growth.byLine ? child.frame : child.function] = 0;
    child.nodes = sortedNodes;
    child.origins = sortedOrigins;
    child.first = taken;
    taken += child.end;
    child.end = child.first;
  }
  for (let place = 0; place < nodes.length; place++) {
    if (!owners[place]) continue;
    const member = children[owners[place] - 1].end++;
    sortedNodes[member] = nodes[place];
    sortedOrigins[member] = origins[place];
  }
  // Functions are numbered in the order of their names.
  return children.sort((a, b) => (growth.byName ? 0 : b.weight - a.weight) || a.function - b.function);
}

function top(/** @type {Arrangement} */ arrangement, /** @type {Int32Array} */ nodes, upward, column = "total") {
  const { tree } = arrangement;
  const slots = new Int32Array(tree.profile.frames.functions.length);
  const branch = new Branch({ ...arrangement, upward, column, slots }, null, tree.frame[nodes[0] ?? 0]);
  branch.nodes = branch.origins = nodes;
  branch.end = nodes.length;
  branch.head = branch.sum(tree.head.total);
  branch.base = tree.base ? branch.sum(tree.base.total) : 0;
  return branch;
}

/** What `nodes` call; by default, the whole profile from its root. */
export const callees = (/** @type {Arrangement} */ arrangement, nodes = Int32Array.of(0)) =>
  top(arrangement, nodes, false);

export const callers = (/** @type {Arrangement} */ arrangement, /** @type {Int32Array} */ nodes) =>
  top(arrangement, nodes, true);

/** Every function by its self value, and under each the callers that led to it. */
export function inverted(/** @type {Arrangement} */ arrangement) {
  const root = top(arrangement, Int32Array.of(0), true, "self");
  const everyNode = new Int32Array(arrangement.tree.count);
  for (let node = 0; node < everyNode.length; node++) everyNode[node] = node;
  root.grown = join(root, everyNode, everyNode.slice());
  return root;
}
