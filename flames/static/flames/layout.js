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
 * @property {Span} [span] what to show when it is clicked
 * @property {string} [title] in place of the frame's name
 * @property {[number, number]} [time] in a timeline, its start and end
 */

const NARROWEST = 2;
const FEWEST_FOLDED = 4;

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
          if (!rest) next.push((rest = { left, right, narrow: 0, ticks: [], span: [(left - origin) / pixelsPerSpan, 0] }));
          rest.right = right;
          rest.span[1] = (right - origin) / pixelsPerSpan;
          rest.narrow++;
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

/** Folds the middle of a long trunk, the leading rows that one frame fills, so that it pushes nothing out of sight. */
export function foldTrunk(/** @type {Box[][]} */ rows, /** @type {number} */ width) {
  const filling = (row) => row.find((box) => box.branch && box.left <= NARROWEST && box.right >= width - NARROWEST);
  const firstSplit = rows.findIndex((row) => !filling(row));
  const end = (firstSplit < 0 ? rows.length : firstSplit) - 3;
  if (end - 1 < FEWEST_FOLDED) return rows;
  return [rows[0], [{ left: 0, right: width, folded: rows.slice(1, end).map(filling) }], ...rows.slice(end)];
}
