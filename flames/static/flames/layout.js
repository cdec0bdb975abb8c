// Places branches as rows of boxes, in pixels from the picture's left edge.

/**
 * @typedef {import("./branches.js").Branch} Branch
 * @typedef {[number, number]} Span the part in view, as fractions of the whole width
 *
 * @typedef {object} Box
 * @property {number} left
 * @property {number} right
 * @property {number} [frame] absent where the box stands for several
 * @property {Branch} [branch]
 * @property {boolean} [isContext] a caller of the frame that is zoomed to
 * @property {number} [narrow] how many frames, each too narrow to draw, it stands for
 * @property {Box[]} [folded] the full-width rows that it stands for
 * @property {{at: number, marks: import("./search.js").Marks}[]} [ticks] where marked frames hide in it
 * @property {{at: number, width: number, rows: number}[]} [fringe] how far the stacks under it reach, per pixel
 * @property {Span} [span] what to show when it is clicked
 * @property {string} [title] of a timeline's lane
 * @property {string} [thread] what a click on that title chooses
 * @property {() => {range: [number, number], isOneCall: boolean}} [extent] in a timeline, when it ran
 */

const NARROWEST = 2;
const [FEWEST_FOLDED, KEPT_AFTER_FOLD] = [4, 3];

/**
 * @param {Branch} focus fills the width, under its callers
 * @param {{measure: (branch: Branch) => number, extent: number, marks: import("./search.js").Marks[]}} scale
 * @param {Span} span
 * @returns {Box[][]} each row from left to right
 */
export function layOut(focus, { measure, extent, marks }, [from, to], width) {
  const pixelsPerSpan = width / (to - from);
  const pixelsPerValue = pixelsPerSpan / extent;
  const origin = -from * pixelsPerSpan;
  const boxOf = (branch, left, right) => ({ left, right, frame: branch.frame, branch });
  const rows = focus.path.slice(0, -1).map((branch) => [{ ...boxOf(branch, 0, width), isContext: true }]);
  let row = measure(focus) > 0 ? [boxOf(focus, origin, origin + measure(focus) * pixelsPerValue)] : [];
  while (row.length) {
    rows.push(row);
    const next = [];
    for (const { branch, left: start } of row) {
      let left = start;
      let rest = null;
      for (const child of branch?.children ?? []) {
        const right = left + measure(child) * pixelsPerValue;
        if (right - left >= NARROWEST) {
          rest = null;
          if (right > 0 && left < width) next.push(boxOf(child, left, right));
        } else if (right > Math.max(left, 0) && left < width) {
          if (!rest)
            next.push(
              (rest = { left, right, narrow: 0, ticks: [], fringe: [], span: [(left - origin) / pixelsPerSpan, 0] }),
            );
          rest.right = right;
          rest.span[1] = (right - origin) / pixelsPerSpan;
          rest.narrow++;
          const at = Math.round(left);
          if (Math.round(right) > at) rest.fringe.push({ at, width: Math.round(right) - at, rows: child.reach });
          addTicks(rest, child, Math.floor(left), marks);
        }
        left = right;
      }
    }
    row = next;
  }
  return rows;
}

function addTicks(/** @type {Box} */ rest, /** @type {Branch} */ child, at, allMarks) {
  for (const marks of allMarks) {
    const last = rest.ticks.findLast((tick) => tick.marks === marks || tick.at < at);
    if (last?.at !== at && marks.liesIn(child)) rest.ticks.push({ at, marks });
  }
}

/** How many rows after the root to fold: of the zoomed frame's callers, or else of the rows that one frame fills. */
export function foldableRows(/** @type {Box[][]} */ rows, /** @type {number} */ width) {
  const fills = (box) => box.branch && box.left <= NARROWEST && box.right >= width - NARROWEST;
  const isTrunk = rows[0]?.[0].isContext ? (box) => box.isContext : fills;
  const end = rows.findIndex((row) => !row.some(isTrunk));
  const count = (end < 0 ? rows.length : end) - 1 - KEPT_AFTER_FOLD;
  return count < FEWEST_FOLDED ? 0 : count;
}

/** @returns {Box[][]} */
export function fold(/** @type {Box[][]} */ rows, /** @type {number} */ count, /** @type {number} */ width) {
  if (!count || rows.length <= count) return rows;
  const folded = rows.slice(1, count + 1).map((row) => row.find((box) => box.branch) ?? row[0]);
  return [rows[0], [{ left: 0, right: width, folded }], ...rows.slice(count + 1)];
}
