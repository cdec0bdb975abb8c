// The strip above the timeline: how busy the threads were over the whole time. A drag across it selects a range.
import { h } from "../hearth/dom.js";
import { formatValue } from "../hearth/units.js";
import { darkScheme, paletteOf, readTheme } from "./colours.js";
import { activity } from "./timeline.js";

const BAR_PIXELS = 2;
const PIXELS_PER_TICK = 130;

export class Overview {
  constructor() {
    this.canvas = h("canvas", {
      role: "img",
      "aria-label": "Activity over the whole profile. Drag to select a range.",
    });
    this.axis = h("div", { class: "flames-axis muted" });
    this.element = h("div", { class: "flames-overview" }, this.canvas, this.axis);
    new ResizeObserver(() => this.analysis && this.show(this.analysis)).observe(this.element);
    darkScheme.addEventListener("change", () => this.analysis && this.show(this.analysis));
    const timeAt = ({ offsetX }) => Math.min(1, Math.max(0, offsetX / this.canvas.clientWidth)) * this.analysis.length;
    let anchor = null;
    const dragged = (event) => [anchor, timeAt(event)].sort((a, b) => a - b);
    this.canvas.addEventListener("pointerdown", (event) => {
      anchor = timeAt(event);
      this.canvas.setPointerCapture(event.pointerId);
    });
    this.canvas.addEventListener("pointermove", (event) => anchor !== null && this.#paint(dragged(event)));
    this.canvas.addEventListener("pointerup", (event) => {
      if (anchor === null) return;
      const [from, to] = dragged(event);
      anchor = null;
      const isClick = to - from < (BAR_PIXELS / this.canvas.clientWidth) * this.analysis.length;
      this.analysis.host.set({ range: isClick ? "" : `${from}~${to}` });
      this.#paint(this.analysis.range);
    });
  }

  show(/** @type {import("./analysis.js").Analysis} */ analysis) {
    this.analysis = analysis;
    const width = this.canvas.clientWidth;
    if (!width || !analysis.times) return;
    this.busy = activity(analysis.times, analysis.stacks, analysis.length, Math.ceil(width / BAR_PIXELS));
    this.#paint(analysis.range);
    this.#drawAxis(analysis.range ?? [0, analysis.length], width);
  }

  #paint(/** @type {[number, number] | null} */ range) {
    const { canvas, busy } = this;
    const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((size) => size * devicePixelRatio);
    Object.assign(canvas, { width, height });
    const context = canvas.getContext("2d");
    const theme = readTheme(canvas);
    const [most, step] = [Math.max(...busy) || 1, width / busy.length];
    const [left, right] = range ? range.map((time) => (time / this.analysis.length) * width) : [0, width];
    busy.forEach((value, bin) => {
      const isInside = (bin + 1) * step > left && bin * step < right;
      context.fillStyle = isInside ? paletteOf(this.analysis.profile)[0][8] : theme.line;
      context.fillRect(Math.round(bin * step), height, Math.ceil(step), -Math.ceil((value / most) * (height - 4)));
    });
    Object.assign(context, { strokeStyle: theme.accent, lineWidth: 2 });
    if (range) context.strokeRect(left, 1, right - left, height - 2);
  }

  /** Round times across the range that the picture below shows. */
  #drawAxis(/** @type {[number, number]} */ [from, to], /** @type {number} */ width) {
    const rough = ((to - from) * PIXELS_PER_TICK) / width;
    const power = 10 ** Math.floor(Math.log10(rough));
    const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
    const first = Math.ceil(from / step) * step;
    // Three digits cannot tell close ticks apart, so those are given from the first one on.
    const isClose = to / step > 100;
    const ticks = Array.from({ length: Math.min(50, Math.ceil((to - first) / step)) }, (_, count) => {
      const text =
        isClose && count ? `+${formatValue(count * step, "seconds")}` : formatValue(first + count * step, "seconds");
      const tick = h("span", {}, text);
      tick.style.left = `${((first + count * step - from) / (to - from)) * 100}%`;
      return tick;
    });
    this.axis.replaceChildren(...ticks);
  }
}
