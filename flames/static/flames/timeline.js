// Time order: a lane of stacks per thread, and what a range of time holds.

/**
 * @typedef {import("./payload.js").Times} Times
 * @typedef {import("./layout.js").Box} Box
 * @typedef {[number, number]} Range seconds
 */

const [MOST_LANES, FEWEST_ROWS, TELLING_PIXELS] = [24, 6, 24];
const ROUNDING_SECONDS = 2e-9;

export function lengthOf(/** @type {Times} */ { start, duration }) {
  let end = 0;
  for (let row = 0; row < start.length; row++) end = Math.max(end, start[row] + duration[row]);
  return end || 1e-9;
}

/** A sample counts whole, where its middle is. A slice counts for the part that lies in the range. */
export function valuesIn(/** @type {Times} */ times, /** @type {Range} */ [from, to], nodeCount, isSampled) {
  const values = new Float64Array(nodeCount);
  for (let row = 0; row < times.start.length; row++) {
    const [start, duration] = [times.start[row], times.duration[row]];
    const overlap = Math.max(0, Math.min(to, start + duration) - Math.max(from, start));
    const middle = start + duration / 2;
    const part = isSampled || !duration ? Number(middle >= from && middle < to) : overlap / duration;
    values[times.node[row]] += part * times.value[row];
  }
  return values;
}

/** How many frames are running, over all threads, in each of `count` equal stretches of the whole time. */
export function activity(/** @type {Times} */ times, /** @type {import("./tree.js").CallTree} */ tree, length, count) {
  const busy = new Float64Array(count);
  for (let row = 0; row < times.start.length; row++) {
    if (tree.place[times.node[row]] < 0) continue;
    const frames = tree.profile.depth[times.node[row]];
    const from = (times.start[row] / length) * count;
    const to = Math.min(count, from + (times.duration[row] / length) * count);
    for (let bin = Math.floor(from); bin < to; bin++)
      busy[bin] += frames * (Math.min(to, bin + 1) - Math.max(from, bin));
  }
  return busy;
}

/** @returns {Box[][]} the busiest threads in the range, each as a heading and then its stacks */
export function layOutLanes(/** @type {Times} */ times, tree, /** @type {Range} */ range, width) {
  const lanes = busiestLanes(times, tree, range);
  const heading = (title, thread) => [{ left: 0, right: width, title, thread }];
  const rows = lanes.slice(0, MOST_LANES).flatMap((lane) => {
    const { label } = tree.profile.threads[lane.thread];
    const all = layOutLane(times, tree, lane, range, width);
    // Thin spikes would push the other lanes out of sight.
    const telling = 1 + all.findLastIndex((row) => row.some(({ left, right }) => right - left >= TELLING_PIXELS));
    const shown = all.slice(0, lanes.length > 1 ? Math.max(telling, FEWEST_ROWS) : Infinity);
    const note = shown.length < all.length ? `: ${shown.length} of ${all.length} rows. Click for all.` : "";
    return [heading((label || "All") + note, note && label), ...shown];
  });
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
  const openBox = (node, row, left, right) => {
    const box = { left, right, frame: tree.frame[node], last: row };
    return Object.assign(box, { extent: () => extent(times, tree, node, row, box.last) });
  };
  const rows = [];
  let filled = 0;
  for (let row = first; row <= last; row++) {
    const start = times.start[row];
    const end = start + times.duration[row];
    const left = Math.max(filled, pixel(start));
    const right = Math.max(pixel(end), pixel(start) + 1);
    const leaf = tree.place[times.node[row]];
    if (right <= left || leaf < 0) continue;
    let continues = true;
    tree.stackOf(leaf).forEach((node, depth) => {
      const open = (rows[depth] ??= []).at(-1);
      continues &&= open?.right === left && tree.profile.frames.functions[open.frame] === tree.function[node];
      if (continues) [open.right, open.last] = [right, row];
      else rows[depth].push(openBox(node, row, left, right));
    });
    filled = right;
  }
  return rows;
}

/** When the call `node`, seen in the rows `first` to `last`, began and ended. That may be outside the range in view. */
function extent(/** @type {Times} */ times, tree, node, first, last) {
  const { thread, start, duration } = times;
  const path = tree.stackOf(node).map((step) => tree.function[step]);
  const known = new Map([[-1, false]]);
  const isInside = (row) => {
    const leaf = tree.place[times.node[row]];
    if (!known.has(leaf)) {
      const stack = tree.stackOf(leaf);
      known.set(
        leaf,
        path.every((step, depth) => step === tree.function[stack[depth]]),
      );
    }
    return known.get(leaf);
  };
  const runsOn = (row) =>
    thread[row] === thread[row + 1] &&
    start[row + 1] - start[row] - duration[row] < ROUNDING_SECONDS &&
    isInside(row) &&
    isInside(row + 1);
  let [from, to, isOneCall] = [first, last, true];
  for (let row = first; row < last && isOneCall; row++) isOneCall = runsOn(row);
  while (runsOn(from - 1)) from--;
  while (runsOn(to)) to++;
  return { range: [start[from], start[to] + duration[to]], isOneCall };
}
