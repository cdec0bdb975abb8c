// The pointer and the keyboard on a picture.

/** @typedef {import("./picture.js").Picture} Picture */

const LONGEST_CLICK_PIXELS = 4;
const ZOOM_STEP = 1.6;

/** Narrows the span by `factor`, keeping the point at `pivot` (0 to 1 across the picture) in its place. */
function magnify(/** @type {Picture} */ picture, /** @type {number} */ factor, pivot = 0.5) {
  const [from, to] = picture.span;
  const fixed = from + (to - from) * pivot;
  picture.slideTo([fixed - (fixed - from) / factor, fixed + (to - fixed) / factor]);
}

function pan(/** @type {Picture} */ picture, /** @type {number} */ pixels) {
  const [from, to] = picture.span;
  const shift = (pixels / picture.width) * (to - from);
  if (to - from < 1) picture.slideTo([from + shift, to + shift]);
}

export function listenForPointer(/** @type {Picture} */ picture) {
  const { canvas, scroller } = picture;
  const spotUnder = (event) => picture.spotAt(event.offsetX, event.offsetY);
  let press = null;
  canvas.addEventListener("pointerdown", (event) => {
    press = { x: event.clientX, y: event.clientY, isDrag: false };
    canvas.setPointerCapture(event.pointerId);
  });
  canvas.addEventListener("pointermove", (event) => {
    if (!press || !event.buttons) return picture.point(spotUnder(event), event.offsetX);
    const [right, down] = [event.clientX - press.x, event.clientY - press.y];
    if (!press.isDrag && Math.hypot(right, down) <= LONGEST_CLICK_PIXELS) return;
    press = { x: event.clientX, y: event.clientY, isDrag: true };
    scroller.scrollTop -= down;
    pan(picture, -right);
  });
  canvas.addEventListener("click", (event) => {
    const spot = !press?.isDrag && spotUnder(event);
    press = null;
    if (spot) picture.pick(spot.box);
  });
  canvas.addEventListener("pointerleave", () => picture.point(null));
  const onWheel = (/** @type {WheelEvent} */ event) => {
    // A pinch on a touchpad arrives as the wheel with Ctrl.
    if (event.ctrlKey || event.metaKey) {
      magnify(picture, Math.exp(-Math.max(-50, Math.min(50, event.deltaY)) / 100), event.offsetX / picture.width);
    } else if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) pan(picture, event.deltaX);
    else return picture.point(null);
    event.preventDefault();
  };
  canvas.addEventListener("wheel", onWheel, { passive: false });
}

/** The cursor's neighbour: `across` boxes along its row, or the widest box that it touches `away` rows from the root. */
function neighbour(/** @type {Picture} */ { rows, cursor }, /** @type {number} */ across, /** @type {number} */ away) {
  if (!cursor) return { row: 0, box: rows[0]?.[0] };
  const row = cursor.row + away;
  const boxes = rows[row] ?? [];
  if (across) return { row, box: boxes[boxes.indexOf(cursor.box) + across] };
  const overlap = (box) => Math.min(box.right, cursor.box.right) - Math.max(box.left, cursor.box.left);
  return { row, box: boxes.filter((box) => overlap(box) > 1e-6).sort((a, b) => overlap(b) - overlap(a))[0] };
}

export function listenForKeys(/** @type {Picture} */ picture) {
  const { scroller } = picture;
  const moveTo = (spot) => {
    if (!spot.box) return;
    const top = picture.topOf(spot.row);
    scroller.scrollTop += Math.min(0, top) + Math.max(0, top + picture.rowHeight - picture.height);
    picture.point(spot);
  };
  const move = (across, down) => moveTo(neighbour(picture, across, picture.scene.rootBelow ? -down : down));
  const pick = () => {
    const { box } = picture.cursor ?? {};
    if (!box) return;
    picture.pick(box);
    const row = box.branch ? picture.rows.findIndex(([first]) => first.branch === box.branch) : -1;
    moveTo({ row, box: picture.rows[row]?.[0] });
  };
  const actions = new Map([
    ["ArrowLeft", () => move(-1, 0)],
    ["ArrowRight", () => move(1, 0)],
    ["ArrowUp", () => move(0, -1)],
    ["ArrowDown", () => move(0, 1)],
    ["Enter", pick],
    ["+", () => magnify(picture, ZOOM_STEP)],
    ["=", () => magnify(picture, ZOOM_STEP)],
    ["-", () => magnify(picture, 1 / ZOOM_STEP)],
    ["a", () => pan(picture, -picture.width / 5)],
    ["d", () => pan(picture, picture.width / 5)],
  ]);
  scroller.addEventListener("keydown", (event) => {
    if (!actions.has(event.key) || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    actions.get(event.key)();
  });
  scroller.addEventListener("blur", () => picture.point(null));
}
