// The same facts as the drawing, as sortable tables and as a flame graph.
import { h, sentence } from "../hearth/dom.js";
import { formatChange, formatValue } from "../hearth/units.js";

const ROWS_AT_A_TIME = 200;
const compareText = new Intl.Collator("en", { numeric: true }).compare;

/** The places of the rows in the order of `sort`: a column's number from 1, negative for descending. Blanks go last. */
function rowOrder(/** @type {any[][]} */ rows, /** @type {number} */ sort) {
  const order = [...rows.keys()];
  if (!sort) return order;
  const cells = rows.map((row) => row[Math.abs(sort) - 1] ?? null);
  const compare = (one, other) =>
    typeof one === "number" && typeof other === "number" ? one - other : compareText(one, other);
  return order.sort(
    (one, other) =>
      (cells[one] === null) - (cells[other] === null) || Math.sign(sort) * compare(cells[one], cells[other]),
  );
}

export class TablesTab {
  constructor(/** @type {import("./navigator.js").Navigator} */ navigator) {
    this.navigator = navigator;
    this.element = h("div", { class: "graph-tables" });
  }

  async update() {
    const { host } = this.navigator;
    const tables = await this.navigator.load("tables");
    const table = tables.find(({ title }) => title === host.get("table")) ?? tables[0];
    if (table !== this.table || host.get("sort") !== this.sort || !table) {
      Object.assign(this, { table, sort: host.get("sort") });
      const focused = this.element.contains(document.activeElement) && document.activeElement.value;
      const choose = ({ title }) =>
        h(
          "button",
          {
            value: title,
            "aria-pressed": String(title === table.title),
            onclick: () => host.set({ table: title, sort: "" }),
          },
          sentence(title),
        );
      const body = table ? this.tableView(table) : h("p", { class: "graph-empty muted" }, "There is nothing to list.");
      this.element.replaceChildren(h("div", { class: "toolbar", hidden: !table }, tables.map(choose)), body);
      if (focused) this.element.querySelector(`button[value="${CSS.escape(focused)}"]`)?.focus();
    }
    for (const row of this.element.querySelectorAll("tr[data-select]"))
      row.classList.toggle("selected", row.dataset.select === host.get("select"));
  }

  tableView(table) {
    const sort = Number(this.sort);
    const order = rowOrder(table.rows, sort);
    const header = (column, place) => {
      const first = column.unit ? -(place + 1) : place + 1;
      const direction = Math.abs(sort) === place + 1 ? (sort < 0 ? "descending" : "ascending") : null;
      const onclick = () => this.navigator.host.set({ sort: sort === first ? -first : first }, { replace: true });
      return h(
        "th",
        { class: column.unit ? "number" : null, "aria-sort": direction },
        h("button", { class: "quiet", value: place + 1, onclick }, column.title || "Name"),
      );
    };
    const body = h("tbody");
    const addRows = () => {
      body.append(...order.splice(0, ROWS_AT_A_TIME).map((place) => this.rowView(table, place)));
      more.hidden = !order.length;
      more.textContent = `More rows (${order.length.toLocaleString("en-US")} left)`;
    };
    const more = h("button", { onclick: addRows });
    addRows();
    return h(
      "div",
      { class: "graph-rows", tabindex: 0, role: "region", "aria-label": table.title },
      table.note && h("p", { class: "muted" }, sentence(table.note)),
      h("table", { class: "data" }, h("thead", {}, h("tr", {}, table.columns.map(header))), body),
      more,
    );
  }

  rowView({ columns, rows, selects }, place) {
    const select = selects[place];
    const linked = Math.max(
      columns.findIndex((column) => column.code),
      0,
    );
    const cellView = (cell, at) => {
      const { unit, change, code } = columns[at];
      const isNumber = typeof cell === "number";
      const text = isNumber ? (change ? formatChange : formatValue)(cell, unit) : (cell ?? "");
      const content = code ? h("code", {}, text) : text;
      const tone = isNumber && change && cell ? (cell > 0 ? "worse" : "better") : "";
      const onclick = () => this.navigator.go({ select, tab: "" });
      return h(
        "td",
        { class: unit ? `number ${tone}` : null },
        select && at === linked ? h("button", { class: "quiet", onclick }, content) : content,
      );
    };
    return h("tr", { "data-select": select || null }, rows[place].map(cellView));
  }
}

export class FlameTab {
  constructor(/** @type {import("./navigator.js").Navigator} */ navigator) {
    this.navigator = navigator;
    this.element = h("div", { class: "graph-flame" });
  }

  async update() {
    const context = this.navigator.context();
    if (JSON.stringify(context) === this.mounted) return;
    this.mounted = JSON.stringify(context);
    const host = this.navigator.host.nested("flame");
    const view = host.view.bind(host);
    if (!host.offline) host.view = (name, parameters) => view(name, { ...parameters, ...context });
    const [flames, index] = await Promise.all([import("../flames/viewer.js"), this.navigator.load("index")]);
    const selects = new Map(index.map(([select, , label]) => [label || select, select]));
    // A frame stands for the entry that is labelled with its name, or with its path.
    const actions = (frame) => {
      const select = selects.get(frame.path.join("/")) ?? selects.get(frame.name);
      return select
        ? [h("button", { onclick: () => this.navigator.go({ select, tab: "" }) }, "Show in the graph")]
        : [];
    };
    const element = h("div");
    this.element.replaceChildren(element);
    await flames.mount(element, host, { actions });
  }
}
