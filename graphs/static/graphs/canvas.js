// The drawing on the screen: what is selected, what a click or key does, and where a new drawing starts.
import { h } from "../hearth/dom.js";
import { bindKey } from "../hearth/keys.js";
import { Camera } from "./camera.js";

const SMALLEST_READABLE = 0.62;
const COMFORTABLE = 0.85;
const DIRECTIONS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** For SVG that graphs/svg.py wrote, in which every name is escaped. */
export function parseSvg(/** @type {string} */ markup) {
  const svg = document.adoptNode(new DOMParser().parseFromString(markup, "image/svg+xml").documentElement);
  svg.setAttribute("aria-hidden", "true");
  return svg;
}

const centre = ([x, y, width, height]) => [x + width / 2, y + height / 2];

function hull(rectangles) {
  const [left, top] = [0, 1].map((axis) => Math.min(...rectangles.map((at) => at[axis])));
  const [right, bottom] = [0, 1].map((axis) => Math.max(...rectangles.map((at) => at[axis] + at[axis + 2])));
  return [left, top, right - left, bottom - top];
}

export class Canvas {
  /** @param {(changes: object, anchor?: string) => void} go @param {(camera: string) => void} saveCamera */
  constructor(go, saveCamera) {
    Object.assign(this, { go, saveCamera, matches: new Set(), selected: -1, saved: "" });
    this.stage = h("div", {
      class: "graph-stage",
      tabindex: 0,
      role: "application",
      "aria-label": "Graph. Arrow keys move between boxes, and Enter opens one.",
      onclick: (event) => this.onClick(event),
      ondblclick: (event) => this.open(this.boxAt(event)),
      onpointerover: (event) => this.markEdges(this.boxAt(event), "hovered"),
      onkeydown: (event) => this.onKey(event),
    });
    this.camera = new Camera(this.stage, () => this.cameraMoved());
    this.announcer = h("p", { class: "visually-hidden", role: "status" });
    const fit = () => (this.camera.fit(), this.cameraMoved());
    const zooms = [
      ["−", "Zoom out", "-", () => this.camera.zoom(1 / 1.3)],
      ["+", "Zoom in", ["+", "="], () => this.camera.zoom(1.3)],
      ["Fit", "Fit the whole drawing", ["f", "0"], fit],
    ];
    const buttons = zooms.map(([sign, help, , onclick]) =>
      h("button", { "aria-label": help, title: help, onclick }, sign),
    );
    this.element = h(
      "div",
      { class: "graph-canvas" },
      this.stage,
      h("div", { class: "segmented" }, buttons),
      this.announcer,
    );
    for (const [, help, keys, action] of zooms) bindKey(keys, help, action, this.element);
    bindKey(
      Object.keys(DIRECTIONS),
      "Select the next box; with Shift, pan",
      (event) => this.onKey(event),
      this.element,
    );
    bindKey("Enter", "Open the selected box", null, this.element);
  }

  /** `marks` are the selects that count as selected. The part whose id is `anchor` stays where it is on the screen. */
  show(drawing, { marks, anchor, camera }) {
    const isNew = drawing !== this.drawing;
    const anchorBefore = anchor && this.partNamed(anchor)?.at;
    const before = this.selected;
    this.camera.followSize();
    if (isNew) this.replace(drawing);
    this.selected = drawing.boxes.findIndex((box) => marks.includes(box.select));
    this.boxes.forEach((element, place) => element.classList.toggle("selected", place === this.selected));
    for (const frame of this.stage.querySelectorAll(".cluster")) {
      frame.classList.toggle("selected", marks.includes(drawing.clusters[frame.dataset.place].select));
    }
    this.markEdges(this.selected, "touching");
    const box = drawing.boxes[this.selected];
    this.announcer.textContent = box?.title ?? "";
    const numbers = camera.split("_").map(Number);
    const restores = numbers.length === 3 && numbers.every(Number.isFinite) && (isNew || camera !== this.saved);
    if (restores) this.camera.moveTo(...numbers);
    else if (isNew)
      this.start(box ?? drawing.clusters.find((frame) => marks.includes(frame.select)), anchorBefore, anchor);
    else if (box && before !== this.selected && !this.camera.shows(box.at)) this.camera.frame(...centre(box.at));
    this.saved = camera;
  }

  replace(drawing) {
    clearTimeout(this.saving);
    this.drawing = drawing;
    const svg = parseSvg(drawing.svg);
    this.boxes = [...svg.querySelectorAll(".box")];
    this.edges = [...svg.querySelectorAll(".edge")];
    this.stage.replaceChildren(this.boxes.length ? svg : h("p", { class: "graph-empty muted" }, "Nothing to draw."));
    this.camera.attach(svg, drawing.width, drawing.height);
    this.markMatches(this.matches);
  }

  /** All of the drawing if it can be read so; else what it is about, at a size that can. */
  start(selected, anchorBefore, anchor) {
    const { camera, drawing } = this;
    if (camera.scaleFor() >= SMALLEST_READABLE) return camera.fit();
    const anchorNow = anchorBefore && this.partNamed(anchor)?.at;
    if (anchorNow) {
      const [x, y] = [centre(anchorNow)[0] - centre(anchorBefore)[0], anchorNow[1] - anchorBefore[1]];
      return camera.frame(camera.x + x, camera.y + y, Math.min(camera.scale, 1));
    }
    const focus = selected?.at ? [selected] : drawing.boxes.filter((box) => box.focus).slice(0, 50);
    const all = focus.length && hull(focus.map((box) => box.at));
    const topmost = drawing.boxes.reduce((best, box) => (box.at[1] < best.at[1] ? box : best));
    const wanted = all && camera.scaleFor(all[2], all[3]) >= SMALLEST_READABLE ? all : (focus[0] ?? topmost).at;
    const byWidth = camera.scaleFor(drawing.width, wanted[3]);
    const scale = Math.min(
      byWidth >= SMALLEST_READABLE ? byWidth : COMFORTABLE,
      camera.scaleFor(wanted[2], wanted[3]),
      1,
    );
    camera.frame(...centre(wanted), Math.max(scale, SMALLEST_READABLE));
  }

  partNamed(id) {
    return this.drawing && [...this.drawing.boxes, ...this.drawing.clusters].find((part) => part.id === id);
  }

  markMatches(/** @type {Set<string>} */ selects) {
    this.matches = selects;
    this.boxes?.forEach((element, place) =>
      element.classList.toggle("match", selects.has(this.drawing.boxes[place].select)),
    );
  }

  markEdges(place, role) {
    this.edges?.forEach((element, edge) => element.classList.toggle(role, this.drawing.edges[edge].includes(place)));
  }

  cameraMoved() {
    clearTimeout(this.saving);
    this.saving = setTimeout(() => {
      const { x, y, scale } = this.camera;
      this.saved = [Math.round(x), Math.round(y), Number(scale.toPrecision(3))].join("_");
      this.saveCamera(this.saved);
    }, 300);
  }

  boxAt(/** @type {Event} */ event) {
    return this.boxes?.indexOf(event.target.closest(".box")) ?? -1;
  }

  open(place) {
    const box = this.drawing.boxes[place];
    if (box?.opens) this.go({ select: box.select, ...box.opens }, box.id);
  }

  onClick(/** @type {MouseEvent} */ event) {
    if (this.camera.dragged || event.detail > 1) return;
    const box = this.drawing.boxes[this.boxAt(event)];
    const frame = this.drawing.clusters[event.target.closest(".cluster")?.dataset.place];
    const onButton = event.target.closest(".toggle");
    if (box?.opens && (onButton || box.click_opens)) this.open(this.boxAt(event));
    else if (frame && onButton) this.go({ select: frame.select, ...frame.closes }, frame.id);
    else this.go({ select: (box ?? frame)?.select ?? "" });
  }

  onKey(/** @type {KeyboardEvent} */ event) {
    const direction = DIRECTIONS[event.key];
    if ((!direction && event.key !== "Enter") || event.altKey || event.metaKey) return;
    event.preventDefault();
    this.stage.focus({ preventScroll: true });
    if (!direction) this.open(this.selected);
    else if (event.shiftKey) this.camera.pan(direction[0] * 80, direction[1] * 80);
    else this.step(direction);
  }

  /** To the nearest box that way. Up and down follow an edge where there is one. */
  step([towardsX, towardsY]) {
    const { boxes, edges } = this.drawing;
    const current = boxes[this.selected];
    const [x, y] = current ? centre(current.at) : [this.camera.x, this.camera.y];
    const joined = new Set(towardsY ? edges.filter((ends) => ends.includes(this.selected)).flat() : []);
    let [best, least] = [null, Infinity];
    boxes.forEach((box, place) => {
      const [dx, dy] = [centre(box.at)[0] - x, centre(box.at)[1] - y];
      if (!box.select || (current && dx * towardsX + dy * towardsY < 2)) return;
      const cost = Math.hypot(dx, towardsX ? dy * 8 : dy) + (joined.has(place) ? 0 : 1e6);
      if (cost < least) [best, least] = [box, cost];
    });
    if (best) this.go({ select: best.select });
  }
}
