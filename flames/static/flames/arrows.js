// Draws the arrows of the call graph as SVG.

/** @typedef {import("./layers.js").Arrow & {label: string, title: string, classes: string}} Arrow */

const LABEL_CHARACTER = 8;

function svg(/** @type {string} */ tag, attributes = {}, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

/** The line leaves and reaches each of its points upright, and stops short of the last, where the head is. */
function shapes(/** @type {Arrow} */ { points, thickness }) {
  const [tipX, tipY] = points.at(-1);
  const [direction, reach] = [Math.sign(tipY - points[0][1]), 3 + thickness * 0.7];
  const neck = tipY - direction * (reach + 2);
  const course = points.map(([x, y]) => [x, direction * y > direction * neck ? neck : y]);
  const curves = course.slice(1).map(([x, y], place) => {
    const middle = (course[place][1] + y) / 2;
    return `C${course[place][0]},${middle} ${x},${middle} ${x},${y}`;
  });
  return [
    svg("path", { d: `M${course[0]}${curves.join("")}`, "stroke-width": thickness }),
    svg("polygon", { points: [tipX, tipY, tipX - reach, neck, tipX + reach, neck] }),
  ];
}

/** On the arrow, in the gap that is nearest to its callee and that no heavier arrow's label has taken. */
function label(/** @type {Arrow} */ { points, label: text }, /** @type {object[]} */ taken) {
  const width = text.length * LABEL_CHARACTER;
  for (let place = points.length - 3; text && place > 0; place -= 4) {
    const [x, y] = [0, 1].map((axis) => (points[place][axis] + points[place + 1][axis]) / 2);
    if (taken.some((other) => other.y === y && Math.abs(other.x - x) < (other.width + width) / 2)) continue;
    taken.push({ x, y, width });
    return svg("text", { x, y }, text);
  }
  return svg("text");
}

/** Gives each arrow its `elements`. Labels come last, so that no line covers one. @param {Arrow[]} arrows */
export function drawArrows(arrows, { width, height }) {
  const taken = [];
  for (const arrow of arrows) {
    arrow.elements = [
      svg("g", { class: arrow.classes }, svg("title", {}, arrow.title), ...shapes(arrow)),
      label(arrow, taken),
    ];
  }
  const layer = (part) => arrows.map(({ elements }) => elements[part]).reverse();
  return svg("svg", { width, height, "aria-hidden": true }, ...layer(0), ...layer(1));
}
