// Pan and zoom by mouse, touch and wheel. `x` and `y` are the point of the drawing that is in the middle of the screen.

const MARGIN = 20;
const LARGEST_FIT = 1.25;
const LARGEST = 4;
const DRAG_START = 4;

export class Camera {
  /** @param {HTMLElement} element holds the SVG @param {() => void} onMoved called after the user has moved it */
  constructor(element, onMoved) {
    Object.assign(this, { element, onMoved, x: 0, y: 0, scale: 1, width: 1, height: 1, dragged: false });
    this.pointers = new Map();
    element.addEventListener("wheel", (event) => this.onWheel(event), { passive: false });
    element.addEventListener("pointerdown", (event) => {
      this.dragged = false;
      if (event.button === 0) this.pointers.set(event.pointerId, event);
    });
    element.addEventListener("pointermove", (event) => this.onPointerMove(event));
    for (const type of ["pointerup", "pointercancel"])
      addEventListener(type, (event) => this.pointers.delete(event.pointerId));
    new ResizeObserver(() => this.followSize()).observe(element);
  }

  attach(/** @type {SVGElement} */ svg, width, height) {
    Object.assign(this, { svg, width, height });
  }

  /** The top left corner stays, so that nothing moves under the pointer when the side panel opens. */
  followSize() {
    const { clientWidth, clientHeight } = this.element;
    if (!clientWidth) return;
    // When it is the window that changes, as when a phone is turned, the middle stays instead.
    const [width, height] = this.windowWidth === innerWidth ? this.screen : [clientWidth, clientHeight];
    Object.assign(this, { screen: [clientWidth, clientHeight], windowWidth: innerWidth });
    this.x += (clientWidth - width) / 2 / this.scale;
    this.y += (clientHeight - height) / 2 / this.scale;
    this.apply();
  }

  /** The screen's size in the drawing's units. */
  get span() {
    return [this.element.clientWidth / this.scale, this.element.clientHeight / this.scale];
  }

  /** The scale at which a rectangle of the drawing fills the screen. */
  scaleFor(width = this.width, height = this.height) {
    const room = (screen, size) => Math.max(screen - 2 * MARGIN, 1) / Math.max(size, 1);
    return Math.min(room(this.element.clientWidth, width), room(this.element.clientHeight, height), LARGEST_FIT);
  }

  fit() {
    this.moveTo(this.width / 2, this.height / 2, this.scaleFor());
  }

  moveTo(x, y, scale = this.scale) {
    const within = (value, least, most) => Math.min(Math.max(value, least), most);
    this.scale = within(scale, Math.min(this.scaleFor(), 1) / 2, LARGEST);
    const [slackX, slackY] = this.span.map((span) => span * 0.4);
    this.x = within(x, -slackX, this.width + slackX);
    this.y = within(y, -slackY, this.height + slackY);
    this.apply();
  }

  /** Moves to a point, or as near as leaves no needless blank at the drawing's edges. */
  frame(x, y, scale = this.scale) {
    this.scale = scale;
    const along = (wanted, size, span) => {
      const half = span / 2 - MARGIN / scale;
      return 2 * half >= size ? size / 2 : Math.min(Math.max(wanted, half), size - half);
    };
    this.moveTo(along(x, this.width, this.span[0]), along(y, this.height, this.span[1]));
  }

  shows([x, y, width, height]) {
    const [spanX, spanY] = this.span;
    return (
      Math.abs(x + width / 2 - this.x) <= (spanX - width) / 2 &&
      Math.abs(y + height / 2 - this.y) <= (spanY - height) / 2
    );
  }

  pan(screenX, screenY) {
    this.moveTo(this.x + screenX / this.scale, this.y + screenY / this.scale);
    this.onMoved();
  }

  /** The point under `around`, a place on the screen, stays where it is. */
  zoom(factor, around = null) {
    const { left, top, width, height } = this.element.getBoundingClientRect();
    const before = this.scale;
    this.moveTo(this.x, this.y, before * factor);
    const growth = this.scale / before - 1;
    this.pan(
      around ? (around.clientX - left - width / 2) * growth : 0,
      around ? (around.clientY - top - height / 2) * growth : 0,
    );
  }

  apply() {
    const [width, height] = this.span;
    if (width && height)
      this.svg?.setAttribute("viewBox", `${this.x - width / 2} ${this.y - height / 2} ${width} ${height}`);
  }

  onWheel(/** @type {WheelEvent} */ event) {
    event.preventDefault();
    const unit = event.deltaMode ? 20 : 1;
    // A pinch on a touchpad arrives as Ctrl and small steps of the wheel.
    if (event.ctrlKey || event.metaKey)
      this.zoom(Math.exp(-Math.max(-25, Math.min(event.deltaY * unit, 25)) / 100), event);
    else this.pan(event.deltaX * unit, event.deltaY * unit);
  }

  onPointerMove(/** @type {PointerEvent} */ event) {
    const last = this.pointers.get(event.pointerId);
    const distance = (one, other) => Math.hypot(one.clientX - other.clientX, one.clientY - other.clientY);
    if (!last || (!this.dragged && distance(last, event) < DRAG_START)) return;
    this.dragged = true;
    this.element.setPointerCapture(event.pointerId);
    this.pointers.set(event.pointerId, event);
    const other = [...this.pointers.values()].find((pointer) => pointer !== event);
    if (other) this.zoom(distance(event, other) / Math.max(distance(last, other), 1), other);
    else this.pan(last.clientX - event.clientX, last.clientY - event.clientY);
  }
}
