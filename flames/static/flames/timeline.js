// Time order: a lane of stacks per thread, and what a range of time holds.

/**
 * @typedef {import("./payload.js").Times} Times
 * @typedef {import("./layout.js").Box} Box
 * @typedef {[number, number]} Range seconds
 */

const MOST_LANES = 24;

export function lengthOf(/** @type {Times} */ { start, duration }) {
  let end = 0;
  for (let row = 0; row < start.length; row++) end = Math.max(end, start[row] + duration[row]);
  return end || 1e-9;
}

/** A sample counts whole, where it starts. A slice counts for the part that lies in the range. */
export function valuesIn(/** @type {Times} */ times, /** @type {Range} */ [from, to], nodeCount, isSampled) {
  const values = new Float64Array(nodeCount);
  for (let row = 0; row < times.start.length; row++) {
    const [start, duration] = [times.start[row], times.duration[row]];
    const overlap = Math.max(0, Math.min(to, start + duration) - Math.max(from, start));
    const part = isSampled || !duration ? Number(start >= from && start < to) : overlap / duration;
    values[times.node[row]] += part * times.value[row];
  }
  return values;
}

/** How many threads are busy, on average, in each of `count` equal stretches of the whole time. */
export function activity(/** @type {Times} */ times, /** @type {import("./tree.js").CallTree} */ tree, length, count) {
  const busy = new Float64Array(count);
  for (let row = 0; row < times.start.length; row++) {
    if (tree.place[times.node[row]] < 0) continue;
    const from = (times.start[row] / length) * count;
    const to = Math.min(count, from + (times.duration[row] / length) * count);
    for (let bin = Math.floor(from); bin < to; bin++) busy[bin] += Math.min(to, bin + 1) - Math.max(from, bin);
  }
  return busy;
}

/** @returns {Box[][]} the busiest threads in the range, each as a heading and then its stacks */
export function layOutLanes(/** @type {Times} */ times, tree, /** @type {Range} */ range, width) {
  const lanes = busiestLanes(times, tree, range);
  const heading = (title) => [{ left: 0, right: width, title }];
  const rows = lanes.slice(0, MOST_LANES).flatMap((lane) => [
    heading(tree.profile.threads[lane.thread].label || "All"),
    ...layOutLane(times, tree, lane, range, width),
  ]);
  const more = lanes.length - MOST_LANES;
  return more > 0 ? [...rows, heading(`${more} quieter threads are not shown. Choose them under Threads.`)] : rows;
}

function busiestLanes(/** @type {Times} */ { thread, node, start, duration }, tree, [from, to]) {
  const lanes = [];
  for (let row = 0; row < start.length; row++) {
    const overlap = Math.min(to, start[row] + duration[row]) - Math.max(from, start[row]);
    if (overlap < 0 || tree.place[node[row]] < 0) continue;
    if (lanes.at(-1)?.thread !== thread[row]) lanes.push({ thread: thread[row], first: row, last: row, busy: 0 });
    lanes.at(-1).last = row;
    lanes.at(-1).busy += overlap;
  }
  return lanes.sort((a, b) => b.busy - a.busy);
}

/** A pixel goes to the first stack that touches it, so the work is bounded by the width. */
function layOutLane(/** @type {Times} */ times, tree, { first, last }, [from, to], width) {
  const pixel = (time) => Math.round(((Math.min(to, Math.max(from, time)) - from) / (to - from)) * width);
  const rows = [];
  let filled = 0;
  for (let row = first; row <= last; row++) {
    const start = times.start[row];
    const end = start + times.duration[row];
    const left = Math.max(filled, pixel(start));
    const right = Math.max(pixel(end), pixel(start) + 1);
    const leaf = tree.place[times.node[row]];
    if (right <= left || leaf < 0) continue;
    const stack = [];
    for (let node = leaf; node > 0; node = tree.parent[node]) stack.push(node);
    let continues = true;
    stack.reverse().forEach((node, depth) => {
      const open = (rows[depth] ??= []).at(-1);
      continues &&= open?.right === left && tree.profile.frames.functions[open.frame] === tree.function[node];
      if (continues) [open.right, open.time[1]] = [right, end];
      else rows[depth].push({ left, right, frame: tree.frame[node], time: [start, end] });
    });
    filled = right;
  }
  return rows;
}
