// Places a call graph in layers, callers above callees, so that heavy arrows run short and straight.

/**
 * @typedef {{width: number, height: number, x?: number, y?: number}} Block `x` is its middle, and `y` its top
 * @typedef {{from: Block, to: Block, thickness: number, points?: [number, number][]}} Arrow
 *
 * @typedef {Block & {layer: number, up: Link[], down: Link[]}} Stop a block, or where a long arrow crosses a layer
 * @typedef {{upper: Stop, lower: Stop, pull: number}} Link an arrow's stretch from one layer to the next
 */

const [BLOCK_GAP, ARROW_GAP, MARGIN] = [16, 8, 8];
const [LEAST_LAYER_GAP, MOST_LAYER_GAP] = [34, 72];
const SWEEPS = 12;

const sum = (/** @type {number[]} */ numbers) => numbers.reduce((a, b) => a + b, 0);

/** Each block's blocks that must lie above it. An arrow that would close a cycle gives way to the heavier ones. */
function precedence(/** @type {Block[]} */ blocks, /** @type {Arrow[]} */ arrows) {
  const above = new Map(blocks.map((block) => [block, new Set()]));
  for (const { from, to } of arrows) {
    if (above.get(from).has(to)) continue;
    const added = [from, ...above.get(from)];
    for (const [block, known] of above) if (block === to || known.has(to)) added.forEach((one) => known.add(one));
  }
  return above;
}

/** A block takes the first layer that is below its callers and has room. @returns {Stop[][]} */
function intoLayers(/** @type {Block[]} */ blocks, /** @type {Arrow[]} */ arrows, /** @type {number} */ width) {
  const above = precedence(blocks, arrows);
  const waiting = new Set(blocks);
  const layers = [];
  while (waiting.size) {
    const ready = [...waiting].filter((block) => ![...above.get(block)].some((caller) => waiting.has(caller)));
    const passing = arrows.filter(({ from, to }) => waiting.has(from) !== waiting.has(to));
    let room = width - sum(passing.map(({ thickness }) => thickness + ARROW_GAP)) / 2;
    const layer = ready.filter((block, place) => (room -= block.width + BLOCK_GAP) > 0 || !place);
    for (const block of layer) waiting.delete(Object.assign(block, { layer: layers.length, up: [], down: [] }));
    layers.push(layer);
  }
  return layers;
}

/** Gives the arrow a stop in each layer that it crosses. @returns {Link[]} from the top down */
function route(/** @type {Arrow} */ { from, to, thickness }, /** @type {Stop[][]} */ layers) {
  const [top, bottom] = from.layer < to.layer ? [from, to] : [to, from];
  const links = [];
  for (let upper = top; upper !== bottom; upper = links.at(-1).lower) {
    const layer = upper.layer + 1;
    const lower = layer === bottom.layer ? bottom : { width: thickness, height: 0, layer, up: [], down: [] };
    if (lower !== bottom) layers[layer].push(lower);
    const link = { upper, lower, pull: thickness * (upper.height || lower.height ? 1 : 3) };
    for (const list of [links, upper.down, lower.up]) list.push(link);
  }
  return links;
}

/** How far each stop's middle is from the layer's left edge, when they stand as close as they may. */
function packed(/** @type {Stop[]} */ layer) {
  let edge = 0;
  return layer.map(({ width, height }) => {
    const taken = width + (height ? BLOCK_GAP : ARROW_GAP);
    return (edge += taken) - taken / 2;
  });
}

/** Moves each stop towards those that `links` join it to. Stops that would overlap move as one group. */
function settle(/** @type {Stop[]} */ layer, /** @type {(stop: Stop) => Link[]} */ links, /** @type {number} */ width) {
  for (const stop of layer) {
    const pulls = links(stop).map(({ upper, lower, pull }) => [(upper === stop ? lower : upper).x, pull]);
    pulls.push([stop.x, 0.01]);
    stop.pull = sum(pulls.map(([, pull]) => pull));
    stop.x = sum(pulls.map(([x, pull]) => x * pull)) / stop.pull;
  }
  const offsets = packed(layer.sort((a, b) => a.x - b.x));
  const groups = [];
  layer.forEach(({ x, pull }, place) => {
    const group = { first: place, shift: x - offsets[place], pull };
    while (groups.at(-1)?.shift > group.shift) {
      const left = groups.pop();
      group.shift = (left.shift * left.pull + group.shift * group.pull) / (left.pull + group.pull);
      Object.assign(group, { first: left.first, pull: left.pull + group.pull });
    }
    groups.push(group);
  });
  const slack = width - offsets.at(-1) - layer.at(-1).width / 2;
  layer.forEach((stop, place) => {
    const { shift } = groups.findLast(({ first }) => first <= place);
    stop.x = offsets[place] + Math.max(0, Math.min(shift, slack));
  });
}

/** Sweeps down and up to untangle the arrows, then lets both ends pull. Gives the width taken. */
function placeAcross(/** @type {Stop[][]} */ layers, /** @type {number} */ width) {
  const bound = Math.max(width, ...layers.map((layer) => packed(layer).at(-1) + layer.at(-1).width / 2));
  const stops = layers.flat();
  for (const stop of stops) stop.x = bound / 2;
  for (let sweep = 0; sweep < SWEEPS; sweep++) {
    const side = sweep % 2 ? "down" : "up";
    for (const layer of sweep % 2 ? layers.toReversed() : layers) settle(layer, (stop) => stop[side], bound);
  }
  for (let sweep = 0; sweep < SWEEPS; sweep++) {
    for (const layer of layers) settle(layer, ({ up, down }) => [...up, ...down], bound);
  }
  // A long arrow runs straight on until a block is in its way, rather than in steps.
  for (const layer of layers) settle(layer, ({ height, up, down }) => (height ? [...up, ...down] : up), bound);
  const left = Math.min(...layers.map(([{ x, width }]) => x - width / 2)) - MARGIN;
  for (const stop of stops) stop.x -= left;
  return Math.max(...layers.map((layer) => layer.at(-1).x + layer.at(-1).width / 2)) + MARGIN;
}

/** Gives the height taken. */
function placeDown(/** @type {Stop[][]} */ layers, /** @type {number} */ height) {
  const heights = layers.map((layer) => Math.max(...layer.map((stop) => stop.height)));
  const filling = (height - sum(heights) - 2 * MARGIN) / Math.max(1, layers.length - 1);
  const gap = Math.min(MOST_LAYER_GAP, Math.max(LEAST_LAYER_GAP, filling));
  let top = MARGIN;
  layers.forEach((layer, place) => {
    const bottom = top + heights[place];
    for (const stop of layer) Object.assign(stop, { y: (top + bottom - stop.height) / 2, top, bottom });
    top = bottom + gap;
  });
  return top - gap + MARGIN;
}

/** Where a link meets a stop: the links of one side are spread along it, in the order of their other ends. */
function portOf(/** @type {Link} */ link, /** @type {"upper" | "lower"} */ end) {
  const [stop, other] = [link[end], end === "upper" ? "lower" : "upper"];
  const links = stop[end === "upper" ? "down" : "up"].toSorted((a, b) => a[other].x - b[other].x);
  return stop.x + ((links.indexOf(link) + 0.5) / links.length - 0.5) * stop.width * 0.8;
}

/**
 * Sets each block's place and each arrow's points, and gives the size of the whole.
 * @param {Block[]} blocks the most wanted first
 * @param {Arrow[]} arrows the heaviest first
 * @param {{width: number, height: number}} room the graph is larger only where it must be
 */
export function layOutLayers(blocks, arrows, room) {
  const layers = intoLayers(blocks, arrows, room.width);
  const routes = arrows.map((arrow) => route(arrow, layers));
  const size = { width: placeAcross(layers, room.width), height: placeDown(layers, room.height) };
  arrows.forEach((arrow, place) => {
    // Within a layer an arrow runs straight down, so it cannot cut through a taller block.
    const points = routes[place].flatMap((link) => {
      const { upper, lower } = link;
      const [start, end] = [portOf(link, "upper"), portOf(link, "lower")];
      return [
        [start, upper.y + upper.height],
        [start, upper.bottom],
        [end, lower.top],
        [end, lower.y],
      ];
    });
    arrow.points = arrow.from.layer < arrow.to.layer ? points : points.reverse();
  });
  return size;
}
