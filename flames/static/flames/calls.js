// The call graph: which functions are worth a box, and how much flows between them.
import { bothTotals } from "./tree.js";

/**
 * @typedef {import("./tree.js").CallTree} CallTree
 * @typedef {(head: number, base: number) => number} Measure how much a pair of values matters
 *
 * @typedef {object} Call all the stacks in which `caller` leads to `callee`, with no other box between them
 * @property {number} caller
 * @property {number} callee
 * @property {number} head
 * @property {number} base
 * @property {boolean} isIndirect in some of those stacks, functions without a box stand between them
 * @property {number} weight by the measure
 */

export const BOX_COUNTS = { fewest: 6, usual: 24, most: 192 };
const CANDIDATES_PER_SUM = 250;
const CALLS_PER_BOX = 1.5;
const LEAST_SHARE = 0.005;
const LEAST_PART_OF_CALLER = 0.1;
const PASSING_WORTH = 0.005;

/** A call that recurs counts once per stack. @returns {Call[]} between the functions `rows`, heaviest first */
function callsBetween(/** @type {CallTree} */ tree, /** @type {number[]} */ rows, /** @type {Measure} */ measure) {
  const { count, parent, size, head, base, function: functions } = tree;
  const places = new Int32Array(tree.profile.functions.names.length).fill(-1);
  rows.forEach((row, place) => (places[row] = place));
  const nearest = new Int32Array(count).fill(-1);
  const [numbers, openUntil] = [0, 0].map(() => new Int32Array(rows.length ** 2));
  const calls = [];
  for (let node = 1; node < count; node++) {
    const [caller, callee] = [nearest[parent[node]], places[functions[node]]];
    nearest[node] = callee < 0 ? caller : callee;
    if (caller < 0 || callee < 0 || !bothTotals(tree, node)) continue;
    const pair = caller * rows.length + callee;
    numbers[pair] ||= calls.push({ caller: rows[caller], callee: rows[callee], head: 0, base: 0, isIndirect: false });
    const call = calls[numbers[pair] - 1];
    call.isIndirect ||= functions[parent[node]] !== call.caller;
    if (node < openUntil[pair]) continue;
    openUntil[pair] = node + size[node];
    call.head += head.total[node];
    call.base += base ? base.total[node] : 0;
  }
  for (const call of calls) call.weight = measure(call.head, call.base);
  return calls.sort((a, b) => b.weight - a.weight);
}

/**
 * A function is worth a box where work is done, where the flow forks or joins, and where a fork's branch begins.
 * One that only passes its caller's flow on is worth little, however heavy that flow is.
 */
function worthOf(/** @type {number[]} */ rows, /** @type {Call[]} */ calls, { self, total }, centre) {
  const facts = new Map(rows.map((row) => [row, { widestIn: 0, widestOut: 0, branch: 0, nearCentre: 0 }]));
  for (const { caller, callee, weight } of calls) {
    if (caller === callee) continue;
    const [from, to] = [facts.get(caller), facts.get(callee)];
    from.widestOut ||= weight;
    to.widestIn ||= weight;
    to.branch = Math.max(to.branch, Math.min(weight, total(caller) - weight));
    if (caller === centre || callee === centre) (caller === centre ? to : from).nearCentre += 2 * weight;
  }
  return (/** @type {number} */ row) => {
    const { widestIn, widestOut, branch, nearCentre } = facts.get(row);
    const [joins, forks] = [widestIn, widestOut].map((widest) => Math.max(0, total(row) - widest));
    return self(row) + forks + (joins + branch) / 2 + nearCentre + PASSING_WORTH * total(row);
  };
}

function topRows(
  /** @type {number[]} */ rows,
  /** @type {(row: number) => number} */ rank,
  /** @type {number} */ most,
) {
  const ranked = rows.map((row) => ({ row, rank: rank(row) })).sort((a, b) => b.rank - a.rank);
  return ranked.slice(0, most).map(({ row }) => row);
}

/** The heavy calls, each box's heaviest call in, and its heaviest call out if that takes much of its total. */
function tellingCalls(/** @type {Call[]} */ calls, /** @type {number[]} */ rows, total) {
  const least = LEAST_SHARE * Math.max(...rows.map(total));
  const [called, calling] = [new Set(), new Set()];
  return calls.filter(({ caller, callee, weight }, rank) => {
    const isHeavy = rank < rows.length * CALLS_PER_BOX && weight >= least;
    const isWayOn = !calling.has(caller) && weight >= LEAST_PART_OF_CALLER * total(caller);
    const isTelling = isHeavy || isWayOn || !called.has(callee);
    called.add(callee);
    calling.add(caller);
    return isTelling;
  });
}

/**
 * @param {CallTree} tree
 * @param {{boxCount: number, dropsLight: boolean, measure: Measure, centre?: number, found?: Uint8Array}} wishes
 *   `centre` and the heaviest of the `found` functions always get a box
 */
export function callGraph(tree, { boxCount, dropsLight, measure, centre, found }) {
  const { sums } = tree;
  const [self, total] = ["self", "total"].map((sum) => (row) => measure(sums.head[sum][row], sums.base?.[sum][row]));
  const matches = sums.rows.filter((row) => found?.[row]);
  const pinned = [...sums.rows.filter((row) => row === centre), ...topRows(matches, total, boxCount / 3)];
  const heaviest = [self, total].flatMap((sum) => topRows(sums.rows, sum, CANDIDATES_PER_SUM));
  const candidates = [...new Set([...pinned, ...heaviest])];
  const worth = worthOf(candidates, callsBetween(tree, candidates, measure), { self, total }, centre);
  const least = dropsLight ? LEAST_SHARE * Math.max(...candidates.map(total)) : 0;
  const heavy = candidates.filter((row) => total(row) >= least);
  const rows = [...new Set([...pinned, ...topRows(heavy, worth, boxCount)])].slice(0, boxCount);
  const { true: loops = [], false: between = [] } = Object.groupBy(
    callsBetween(tree, rows, measure),
    ({ caller, callee }) => caller === callee,
  );
  const calls = tellingCalls(between, rows, total);
  const recursive = new Set(loops.map(({ caller }) => caller));
  return { sums, rows, calls, recursive, hiddenCalls: between.length - calls.length };
}
