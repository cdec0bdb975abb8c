// Collapses recursion: a call to a function that is already on the stack goes back to that function's node.
// So a;b;a;c becomes a;c. Every self value stays with its function, and every call that is drawn was made.

/** Follows a preorder walk of the tree, in constant time per node. */
export class CollapsedStack {
  #height = 0;
  #rows = [];
  #nodes = [];
  /** Five numbers for each call that has not returned: what it overwrote, and its depth. */
  #undo = [];
  #levelOf;

  constructor(/** @type {number} */ functionCount) {
    this.#levelOf = new Int32Array(functionCount);
  }

  /** Ends the calls at `depth` of the walked tree and below. */
  returnTo(/** @type {number} */ depth) {
    const undo = this.#undo;
    while (undo.length && undo[undo.length - 1] >= depth) {
      undo.pop();
      const level = this.#height - 1;
      this.#levelOf[this.#rows[level]] = undo.pop();
      this.#nodes[level] = undo.pop();
      this.#rows[level] = undo.pop();
      this.#height = undo.pop();
    }
  }

  /** The node that a call to the function `row` belongs to: an open one, or else `fresh`. */
  call(/** @type {number} */ row, /** @type {number} */ depth, /** @type {number} */ fresh) {
    this.returnTo(depth);
    const known = this.#levelOf[row];
    const isOpen = known < this.#height && this.#rows[known] === row;
    const level = isOpen ? known : this.#height;
    this.#undo.push(this.#height, this.#rows[level] ?? -1, this.#nodes[level] ?? -1, known, depth);
    if (!isOpen) this.#nodes[level] = fresh;
    this.#rows[level] = row;
    this.#levelOf[row] = level;
    this.#height = level + 1;
    return this.#nodes[level];
  }
}

/** Going back to a node gives it callees after its subtree had ended. This renumbers the columns in place. */
export function restorePreorder(/** @type {number} */ count, parent, frame, place) {
  const size = new Int32Array(count).fill(1);
  for (let node = count - 1; node > 0; node--) size[parent[node]] += size[node];
  const [number, taken] = [new Int32Array(count), new Int32Array(count)];
  const [oldParent, oldFrame] = [parent.slice(0, count), frame.slice(0, count)];
  for (let node = 1; node < count; node++) {
    const caller = oldParent[node];
    number[node] = number[caller] + 1 + taken[caller];
    taken[caller] += size[node];
    parent[number[node]] = number[caller];
    frame[number[node]] = oldFrame[node];
  }
  for (let node = 0; node < place.length; node++) place[node] = number[place[node]];
}
