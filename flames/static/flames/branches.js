// The trees that get drawn: callees, or callers. A branch joins the nodes that one path of functions leads to,
// and finds its children only when asked. So the work follows what is on screen, not the size of the profile.

/**
 * @typedef {object} Arrangement
 * @property {import("./tree.js").CallTree} tree
 * @property {number} baseScale puts the base's values on the head's scale
 * @property {boolean} byLine each line of a function gets its own branch
 * @property {boolean} byName siblings go by name; otherwise the heaviest is first
 *
 * @typedef {Arrangement & {upward: boolean, column: "self" | "total", keys: Int32Array, tally: Tally}} Growth
 */

export class Branch {
  /** @param {Growth} growth @param {Branch | null} parent */
  constructor(growth, parent, frame, head, base) {
    this.growth = growth;
    this.parent = parent;
    this.depth = parent ? parent.depth + 1 : 0;
    /** The heaviest of the frames that it joins. */
    this.frame = frame;
    this.function = growth.tree.profile.frames.functions[frame];
    this.head = head;
    this.base = base;
    /** In a diff both sides count, so code that vanished keeps a width. */
    this.weight = head + base * growth.baseScale;
    /** Its members are places `first` to `end` of `nodes`; each weighs as much as the node at that place of `origins`. */
    this.nodes = this.origins = null;
    this.first = this.end = 0;
    this.grown = null;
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
    const nodes = new Int32Array(callees);
    return join(this, nodes, nodes);
  }

  #callers() {
    const { parent } = this.growth.tree;
    const callers = new Int32Array(this.end - this.first);
    for (let place = 0; place < callers.length; place++) callers[place] = parent[this.nodes[this.first + place]];
    return join(this, callers, this.origins.subarray(this.first, this.end));
  }
}

/** Sums by key, which is a function or a frame. One tree reuses it for each of its branches. */
class Tally {
  constructor(/** @type {number} */ keyCount) {
    [this.head, this.base, this.heaviest] = [0, 0, 0].map(() => new Float64Array(keyCount));
    [this.count, this.heaviestNode] = [0, 0].map(() => new Int32Array(keyCount));
  }

  /** Adds up `nodes`, and gives the keys that it met. The root and weightless nodes become 0 in `nodes`. */
  add(
    /** @type {Growth} */ { tree, keys, column },
    /** @type {Int32Array} */ nodes,
    /** @type {Int32Array} */ origins,
  ) {
    const [heads, bases] = [tree.head[column], tree.base?.[column]];
    const { head, base, heaviest, heaviestNode, count } = this;
    const met = [];
    for (let place = 0; place < nodes.length; place++) {
      const node = nodes[place];
      const ownHead = heads[origins[place]];
      const ownBase = bases ? bases[origins[place]] : 0;
      if (node <= 0 || ownHead + ownBase <= 0) {
        nodes[place] = 0;
        continue;
      }
      const key = keys[node];
      if (!count[key]++) met.push(key);
      head[key] += ownHead;
      base[key] += ownBase;
      if (ownHead + ownBase <= heaviest[key]) continue;
      heaviest[key] = ownHead + ownBase;
      heaviestNode[key] = node;
    }
    return met;
  }

  clear(/** @type {number[]} */ keys) {
    for (const key of keys) this.head[key] = this.base[key] = this.heaviest[key] = this.count[key] = 0;
  }
}

/** A counting sort: `next` holds the next free place for each key. */
function distribute(keys, next, nodes, origins, sortedNodes, sortedOrigins) {
  for (let place = 0; place < nodes.length; place++) {
    if (!nodes[place]) continue;
    const member = next[keys[nodes[place]]]++;
    sortedNodes[member] = nodes[place];
    sortedOrigins[member] = origins[place];
  }
}

/** The children of `parent`, one for each function among `nodes`. */
function join(/** @type {Branch} */ parent, /** @type {Int32Array} */ nodes, /** @type {Int32Array} */ origins) {
  const { growth } = parent;
  const { tree, tally, keys } = growth;
  const met = tally.add(growth, nodes, origins);
  const sortedNodes = new Int32Array(nodes.length);
  const sortedOrigins = origins === nodes ? sortedNodes : new Int32Array(nodes.length);
  let taken = 0;
  const children = met.map((key) => {
    const child = new Branch(growth, parent, tree.frame[tally.heaviestNode[key]], tally.head[key], tally.base[key]);
    child.nodes = sortedNodes;
    child.origins = sortedOrigins;
    child.first = taken;
    child.end = taken += tally.count[key];
    tally.count[key] = child.first;
    return child;
  });
  distribute(keys, tally.count, nodes, origins, sortedNodes, sortedOrigins);
  tally.clear(met);
  // Functions are numbered in the order of their names.
  return children.sort((a, b) => (growth.byName ? 0 : b.weight - a.weight) || a.function - b.function);
}

function top(/** @type {Arrangement} */ arrangement, /** @type {Int32Array} */ nodes, upward, column = "total") {
  const { tree } = arrangement;
  const keys = arrangement.byLine ? tree.frame : tree.function;
  const growth = { ...arrangement, upward, column, keys, tally: new Tally(tree.profile.frames.functions.length) };
  const [head, base] = [tree.head, tree.base].map((side) =>
    side ? nodes.reduce((sum, node) => sum + side.total[node], 0) : 0,
  );
  const branch = new Branch(growth, null, tree.frame[nodes[0] ?? 0], head, base);
  branch.nodes = branch.origins = nodes;
  branch.end = nodes.length;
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
  root.grown = join(root, everyNode, everyNode);
  return root;
}
