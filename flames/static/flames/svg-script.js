// Runs inside an exported SVG: zoom, search and details, at the width of the window.
import { shorten } from "./labels.js";

const svg = document.documentElement;
const group = document.getElementById("frames");
const details = document.getElementById("details");
const MARGIN = Number(details.getAttribute("x"));
const PADDING = 3;

function add(parent, tag, attributes = {}) {
  const element = parent.appendChild(document.createElementNS(svg.namespaceURI, tag));
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

/** In preorder, so a box's callees are the deeper boxes that follow it. */
const boxes = [...group.children].map((element) => {
  const [title, rect] = element.children;
  const split = title.textContent.lastIndexOf(" (");
  const name = element.dataset.name ?? title.textContent.slice(0, split);
  if (element.dataset.name) title.textContent = name + title.textContent.slice(split);
  // A copy that is saved after a zoom keeps its true sizes in these, under flamegraph.pl's names.
  for (const name of ["x", "width"]) {
    if (!rect.hasAttribute(`_orig_${name}`)) rect.setAttribute(`_orig_${name}`, rect.getAttribute(name));
  }
  const [x, y, width] = ["_orig_x", "y", "_orig_width"].map((attribute) => Number(rect.getAttribute(attribute)));
  const bar = element.querySelector("path");
  const part = bar ? Number(/h([\d.]+)/.exec(bar.getAttribute("d"))[1]) / rect.getAttribute("width") : 0;
  const value = Number(/^[\d.]+/.exec(title.textContent.slice(split + 2).replaceAll(",", "")));
  return { element, title, rect, bar, part, name, value, x, y, width, text: element.querySelector("text") };
});
const barHeight = boxes[0].rect.getAttribute("height");
let [focus, pattern, ignoresCase] = [0, "", true];

function place(box, left, width) {
  box.rect.setAttribute("x", left);
  box.rect.setAttribute("width", width > 4 ? width - 0.7 : width);
  box.bar?.setAttribute("d", `M${left} ${box.y}h${box.part * width}v${barHeight}H${left}z`);
  const room = Math.floor((width - 2 * PADDING) / group.dataset.character);
  const label = box.name.length <= room ? box.name : shorten(box.element.dataset.label ?? box.name, room);
  if (label) box.text ??= add(box.element, "text", { y: box.y + 12 });
  box.text?.setAttribute("x", left + PADDING);
  box.text?.replaceChildren(label);
}

function zoom(index) {
  focus = index;
  const target = boxes[index];
  const width = Math.max(600, svg.clientWidth);
  const room = width - 2 * MARGIN;
  svg.setAttribute("viewBox", `0 0 ${width} ${svg.getAttribute("height")}`);
  controls.setAttribute("x", width - MARGIN);
  reset.style.display = index ? "" : "none";
  const callers = new Set();
  for (let at = index, y = target.y; at >= 0; at--) {
    if (boxes[at].y < y) callers.add(at);
    y = Math.min(y, boxes[at].y);
  }
  const next = boxes.findIndex((box, at) => at > index && box.y <= target.y);
  boxes.forEach((box, at) => {
    const isInside = at >= index && (next < 0 || at < next);
    box.element.style.display = isInside || callers.has(at) ? "" : "none";
    box.element.classList.toggle("context", callers.has(at));
    const scale = room / (target.width || 1);
    if (isInside) place(box, MARGIN + (box.x - target.x) * scale, box.width * scale);
    else if (callers.has(at)) place(box, MARGIN, room);
  });
}

function matcher() {
  const folded = (text) => (ignoresCase ? text.toLowerCase() : text);
  const holdsText = (name) => folded(name).includes(folded(pattern));
  try {
    const regex = new RegExp(pattern, ignoresCase ? "i" : "");
    return (name) => regex.test(name) || holdsText(name);
  } catch {
    return holdsText;
  }
}

function search() {
  const matches = matcher();
  let [sum, matchedY] = [0, Infinity];
  for (const box of boxes) {
    const isFound = Boolean(pattern) && box !== boxes[0] && matches(box.name);
    box.element.classList.toggle("found", isFound);
    if (box.y > matchedY) continue;
    matchedY = isFound ? box.y : Infinity;
    if (isFound) sum += box.value;
  }
  const share = ((100 * sum) / (boxes[0].value || 1)).toFixed(1);
  matched.textContent = pattern && `Matched: ${group.dataset.partial && "at least "}${share}%`;
  searchButton.textContent = pattern ? "Reset search" : "Search";
  caseButton.textContent = `${ignoresCase ? "☑" : "☐"} Ignore case`;
}

function ask() {
  pattern = prompt("Search by name or regex", pattern) ?? pattern;
  search();
}

function clear() {
  pattern = "";
  search();
}

function toggleCase() {
  ignoresCase = !ignoresCase;
  search();
}

function control(label, action) {
  controls.append("\u2003");
  const button = add(controls, "tspan", { class: "control", role: "button", tabindex: 0 });
  button.textContent = label;
  button.addEventListener("click", action);
  button.addEventListener("keydown", (event) => event.key === "Enter" && action());
  return button;
}

// A saved copy holds the old controls. They stand before this script, so that it can find them.
document.getElementById("controls")?.remove();
const controls = add(svg, "text", { id: "controls", y: 22, "font-size": 12, "text-anchor": "end" });
details.after(controls);
const matched = add(controls, "tspan", { fill: "#b526c9", "font-weight": 600 });
const reset = control("Reset zoom", () => zoom(0));
const caseButton = control("", toggleCase);
const searchButton = control("", () => (pattern ? clear() : ask()));
const indexUnder = (event) => boxes.findIndex(({ element }) => element === event.target.parentNode);

group.addEventListener("click", (event) => zoom(Math.max(0, indexUnder(event))));
group.addEventListener("mouseover", (event) => (details.textContent = boxes[indexUnder(event)]?.title.textContent));
addEventListener("resize", () => zoom(focus));
addEventListener("keydown", (event) => {
  const withControl = event.ctrlKey || event.metaKey;
  if (event.key === "F3" || event.key === "/" || (withControl && event.key === "f")) ask();
  else if (withControl && event.key === "i") toggleCase();
  else if (event.key === "Escape") focus ? zoom(0) : clear();
  else return;
  event.preventDefault();
});
svg.setAttribute("width", "100%");
svg.setAttribute("preserveAspectRatio", "xMinYMin");
zoom(0);
search();
