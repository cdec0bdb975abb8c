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

/** The branch at `address`, or `top` where there is none. */
export function branchAt(/** @type {Branch} */ top, /** @type {string} */ address) {
  const [depth, last, ...steps] = address.split(".");
  let branch = top;
  for (let taken = 0; branch && branch.depth < Number(depth);) {
    const { children } = branch;
    const wanted = children.length > 1 && steps[taken++];
    branch = wanted === false ? children[0] : children.find((child) => step(child) === wanted);
  }
  return branch && step(branch) === last ? branch : top;
}
