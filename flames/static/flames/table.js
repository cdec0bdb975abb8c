// Every function with its self and total value, or in a diff their change. The search narrows it.
import { h } from "../hearth/dom.js";
import { formatValue } from "../hearth/units.js";
import { functionColour } from "./colours.js";
import { fateBadge } from "./figures.js";
import { changeClass, changeText, pathEnd, plural, shareText, sideText } from "./wording.js";

/**
 * @typedef {import("./analysis.js").Analysis} Analysis
 * @typedef {{key: string, title: string, rank: (row: number) => number, cell: (row: number) => Element}} Column
 */

const PAGE_ROWS = 50;
const SUMS = { self: "Self", total: "Total" };

function barCell(/** @type {number} */ fraction, /** @type {string} */ tone, ...content) {
  const cell = h("td", { class: `number flames-bar ${tone}` }, content);
  cell.style.setProperty("--part", `${Math.min(1, fraction) * 100}%`);
  return cell;
}

export function valueCell(/** @type {Analysis} */ analysis, /** @type {number} */ value) {
  const amount = h("span", { class: "muted flames-spare" }, formatValue(value, analysis.metric.unit));
  const share = h("span", { class: "flames-share" }, shareText(analysis, value));
  return barCell(value / analysis.whole.head, "", amount, share);
}

/** @returns {Column[]} */
function valueColumns(/** @type {Analysis} */ analysis) {
  const { head } = analysis.sums;
  return Object.entries(SUMS).map(([key, title]) => ({
    key,
    title,
    rank: (row) => head[key][row],
    cell: (row) => valueCell(analysis, head[key][row]),
  }));
}

/** @returns {Column[]} */
function changeColumns(/** @type {Analysis} */ analysis) {
  const { sums, change: between } = analysis;
  return Object.entries(SUMS).flatMap(([key, title]) => {
    const [base, head] = [sums.base[key], sums.head[key]];
    const change = (row) => between(base[row], head[row]);
    const largest = sums.rows.reduce((most, row) => Math.max(most, Math.abs(change(row))), 0) || 1;
    const sideColumn = (side) => ({
      key: `${side}-${key}`,
      title: side,
      isSpare: true,
      rank: (row) => sums[side][key][row],
      cell: (row) => h("td", { class: "number muted flames-spare" }, sideText(analysis, sums[side][key][row], side)),
    });
    const cell = (row) =>
      barCell(Math.abs(change(row)) / largest, changeClass(change(row)), changeText(analysis, base[row], head[row]));
    return [
      { key, title: `${title} Δ`, rank: (row) => Math.abs(change(row)), cell },
      sideColumn("base"),
      sideColumn("head"),
    ];
  });
}

/** @returns {Column} */
function nameColumn(/** @type {Analysis} */ analysis) {
  const { profile, sums } = analysis;
  const { shown, labels, files, packages } = profile.functions;
  const cell = (row) => {
    const swatch = profile.diff ? null : h("i", { class: "flames-swatch" });
    swatch?.style.setProperty("background", functionColour(analysis, row));
    const name = h("button", { class: "quiet", title: shown[row] }, shown[row].length > 80 ? labels[row] : shown[row]);
    const source = files[row] || packages[row];
    const origin = h(
      "span",
      { class: "muted flames-spare", title: source },
      shown[row].includes(source) ? "" : pathEnd(source),
    );
    return h(
      "td",
      {},
      h(
        "div",
        { class: "flames-name" },
        swatch,
        fateBadge(analysis, sums.base?.total[row], sums.head.total[row]),
        name,
        origin,
      ),
    );
  };
  // Functions are numbered in the order of their names.
  return { key: "name", title: "Function", rank: (row) => -row, cell };
}

export class Table {
  constructor() {
    const onscroll = ({ target: { scrollTop, clientHeight, scrollHeight } }) => {
      if (scrollTop + 2 * clientHeight > scrollHeight) this.addRows();
    };
    this.element = h("div", { class: "flames-table", onscroll });
  }

  show(/** @type {Analysis} */ analysis) {
    const { sums, found, host } = analysis;
    const inputs = [sums, found, analysis.byShare, host.get("sort"), host.get("colour")];
    if (!this.inputs?.every((input, place) => input === inputs[place])) this.#build(analysis);
    this.inputs = inputs;
    const selected = analysis.selected?.row;
    for (const [row, line] of this.lines) line.classList.toggle("flames-selected", row === selected);
    this.lines.get(selected)?.scrollIntoView({ block: "nearest" });
  }

  #build(/** @type {Analysis} */ analysis) {
    const { sums, found, host } = analysis;
    const columns = [...(sums.base ? changeColumns : valueColumns)(analysis), nameColumn(analysis)];
    const isReversed = host.get("sort").startsWith("-");
    const sorted = columns.find(({ key }) => key === host.get("sort").slice(Number(isReversed))) ?? columns[0];
    const rows = found ? sums.rows.filter((row) => found.chosen[row]) : sums.rows.slice();
    // Many functions have no self value, and their totals tell them apart.
    const [first, second] = [sorted, columns.find(({ key }) => key === "total")].map(({ rank }) => {
      const ranks = new Float64Array(sums.head.self.length);
      for (const row of rows) ranks[row] = isReversed ? rank(row) : -rank(row);
      return ranks;
    });
    rows.sort((a, b) => first[a] - first[b] || second[a] - second[b]);

    const heading = (column) => {
      const order = column === sorted && (isReversed === (column.key === "name") ? "descending" : "ascending");
      const sort = () => {
        host.set({ sort: (column === sorted && !isReversed ? "-" : "") + column.key }, { replace: true });
        this.element.querySelector("[aria-sort] button").focus();
      };
      const classes = [column.key !== "name" && "number", column.isSpare && "flames-spare"].filter(Boolean).join(" ");
      return h(
        "th",
        { scope: "col", class: classes, "aria-sort": order },
        h("button", { class: "quiet", onclick: sort }, column.title),
      );
    };
    const body = h("tbody");
    const more = h("button", { onclick: () => this.addRows() });
    this.lines = new Map();
    this.addRows = () => {
      for (const row of rows.slice(this.lines.size, this.lines.size + PAGE_ROWS)) {
        const select = () => host.set({ ...analysis.selecting(row), callers: "", callees: "" });
        const cells = columns.map(({ cell }) => cell(row));
        this.lines.set(row, body.appendChild(h("tr", { onclick: select }, cells)));
      }
      more.textContent = `Show more of ${plural(rows.length, "function")}`;
      more.hidden = this.lines.size === rows.length;
    };
    this.addRows();
    const table = h(
      "table",
      { class: "data", "aria-label": "Functions" },
      h("thead", {}, h("tr", {}, columns.map(heading))),
      body,
    );
    this.element.replaceChildren(
      table,
      rows.length ? more : h("p", { class: "flames-empty muted" }, "No function matches."),
    );
    this.element.scrollTop = 0;
  }
}
