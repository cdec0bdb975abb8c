// A branch's place as short text for the URL. It is made of names, so it holds across metrics, filters and runs.
/** @typedef {import("./branches.js").Branch} Branch */

function step(/** @type {Branch} */ branch) {
  const { functions, frames } = branch.growth.tree.profile;
  const line = branch.growth.byLine ? frames.lines[branch.frame] : "";
  const text = functions.names[branch.function] + functions.files[branch.function] + line;
  let hash = 0x811c9dc5;
  for (let place = 0; place < text.length; place++) hash = Math.imul(hash ^ text.charCodeAt(place), 0x01000193);
  return (hash >>> 1).toString(36);
}

/** An only child needs no name, which keeps the address of a deep frame short. */
export function addressOf(/** @type {Branch} */ branch) {
  const path = branch.path.slice(1);
  const steps = path.filter(({ parent }) => parent.children.length > 1).map(step);
  return path.length ? [path.length, step(branch), ...steps].join(".") : "";
}

const heaviest = (/** @type {Branch[]} */ branches) => branches.reduce((a, b) => (b.weight > a.weight ? b : a));

/**
 * The branch at `address`, or `top` where there is none. An address from the pruned first picture does not name
 * the forks whose light branches were pruned, so an unnamed fork takes its heaviest branch.
 */
export function branchAt(/** @type {Branch} */ top, /** @type {string} */ address) {
  const [depth, last, ...steps] = address.split(".");
  let branch = top;
  for (let taken = 0; branch.depth < Number(depth) && branch.children.length;) {
    const named = branch.children.length > 1 && branch.children.find((child) => step(child) === steps[taken]);
    if (named) taken++;
    branch = named || heaviest(branch.children);
  }
  return step(branch) === last ? branch : top;
}
