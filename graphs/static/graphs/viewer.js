// The viewer of every kind of graph. Python decides what is shown (graphs/pages.py); this keeps it in step with the URL.
import { h, sentence } from "../hearth/dom.js";
import { bindKey } from "../hearth/keys.js";
import { Canvas, parseSvg } from "./canvas.js";
import { listingView } from "./listing.js";
import { Navigator } from "./navigator.js";
import { linkButton, panelView } from "./panel.js";
import { Search } from "./search.js";
import { FlameTab, TablesTab } from "./tabs.js";

export const stylesheets = ["graphs/viewer.css", "graphs/drawing.css", "flames/viewer.css"];

export async function mount(/** @type {HTMLElement} */ element, /** @type {import("../hearth/host.js").Host} */ host) {
  const navigator = new Navigator(host);
  await navigator.start();
  const viewer = new Viewer(element, host, navigator);
  host.onChange(() => viewer.update());
  await viewer.update();
}

class Viewer {
  constructor(element, host, /** @type {Navigator} */ navigator) {
    Object.assign(this, { element, host, navigator, turn: 0, place: navigator.place(navigator.first.state) });
    this.go = (changes, anchor = "") => {
      this.anchor = anchor;
      navigator.go(changes);
    };
    this.canvas = new Canvas(this.go, (camera) => host.set({ camera }, { replace: true }));
    this.search = new Search(navigator, (selects) => this.canvas.markMatches(selects));
    this.tables = new TablesTab(navigator);
    this.flame = new FlameTab(navigator);
    this.tabBar = h("div", { class: "segmented", role: "group", "aria-label": "View" });
    this.controls = h("div", { class: "actions graph-controls" });
    this.heading = h("nav", { class: "graph-heading", "aria-label": "Where this view is" });
    this.footer = h("div", { class: "graph-footer" });
    this.problem = h("p", { class: "notice caution graph-problem", role: "alert", hidden: true });
    this.side = h("aside", { class: "graph-panel", "aria-label": "Details", tabindex: 0, hidden: true });
    // Here the arrow keys scroll, and do not move the selection.
    this.side.addEventListener("keydown", (event) => event.key.startsWith("Arrow") && event.stopPropagation());
    this.tabs = {
      graph: h("div", { class: "graph-tab" }, this.heading, this.canvas.element, this.footer),
      tables: this.tables.element,
      flame: this.flame.element,
      source: h("div", { class: "graph-source", tabindex: 0, role: "region", "aria-label": "Source" }),
    };
    element.classList.add("graph-viewer");
    element.replaceChildren(
      h("div", { class: "toolbar" }, this.tabBar, this.controls, this.search.element),
      this.problem,
      h("div", { class: "graph-body" }, Object.values(this.tabs), this.side),
    );
    bindKey("Escape", "Clear the selection", () => this.go({ select: "" }), this.tabs.graph);
    bindKey("u", "Go up the breadcrumb", () => this.goUp(), this.tabs.graph);
  }

  goUp() {
    const above = this.page.breadcrumb.findLast((link) => link.state && this.navigator.moves(link.state));
    if (above) this.go({ select: "", ...above.state });
  }

  /** Brings everything in line with the URL. If that changes meanwhile, the later call wins. */
  async update() {
    const turn = ++this.turn;
    const select = this.host.get("select");
    this.element.setAttribute("aria-busy", "true");
    const [page, panel] = await Promise.allSettled([
      this.navigator.page(),
      select ? this.navigator.panel(select) : null,
    ]);
    if (turn !== this.turn) return;
    let problem = (page.reason ?? panel.reason)?.message;
    const shown = page.value ?? this.page ?? this.navigator.first;
    const tab = this.chosenTab(shown, panel.value);
    // Only a change of selection alone moves the view: a link or click that names a place means that place.
    const place = this.navigator.place();
    const onlySelects = select !== this.select && place === this.place;
    const marks = [select, panel.value?.box].filter(Boolean);
    const drawn = [...shown.drawing.boxes, ...shown.drawing.clusters].some((part) => marks.includes(part.select));
    if (tab === "graph") Object.assign(this, { select, place });
    if (tab === "graph" && onlySelects && !drawn && panel.value?.reveal && !problem) {
      if (await this.navigator.reveal(panel.value.reveal)) return;
      if (turn !== this.turn) return;
    }
    this.showTabs(shown, panel.value, tab);
    this.showPanel(panel.value ?? (tab === "graph" ? shown.start : null), Boolean(panel.value));
    if (shown !== this.page) this.showPage(shown);
    if (tab === "graph") {
      this.canvas.show(shown.drawing, { marks, anchor: this.anchor, camera: this.host.get("camera") });
      this.anchor = "";
    }
    try {
      await this.search.update(shown.search_hint);
      if (tab === "tables") await this.tables.update();
      if (tab === "flame") await this.flame.update();
      if (tab === "source") await this.showSource(select);
    } catch (error) {
      problem ??= error.message;
    }
    if (turn !== this.turn) return;
    this.problem.hidden = !problem;
    const back = h("button", { class: "quiet", onclick: () => this.navigator.restart() }, "Back to the first view");
    this.problem.replaceChildren(...sentence(problem ?? ""), " ", back);
    this.element.setAttribute("aria-busy", "false");
  }

  tabLabels(page, panel) {
    const hasSource = panel?.has_source && !this.host.offline && !this.host.withholdsSource;
    const labels = { graph: page.is_diff ? "Changes" : "Graph", tables: "Tables" };
    return { ...labels, ...(page.has_flame && { flame: "Flame graph" }), ...(hasSource && { source: "Source" }) };
  }

  chosenTab(page, panel) {
    return Object.hasOwn(this.tabLabels(page, panel), this.host.get("tab")) ? this.host.get("tab") : "graph";
  }

  showTabs(page, panel, chosen) {
    const labels = Object.entries(this.tabLabels(page, panel));
    if (this.tabBar.textContent !== labels.map(([, label]) => label).join("")) {
      const button = ([tab, label]) => h("button", { value: tab, onclick: () => this.host.set({ tab }) }, label);
      this.tabBar.replaceChildren(...labels.map(button));
    }
    for (const button of this.tabBar.children) button.setAttribute("aria-pressed", button.value === chosen);
    for (const [tab, element] of Object.entries(this.tabs)) element.hidden = tab !== chosen;
    this.element.dataset.tab = chosen;
  }

  showPanel(panel, isSelection) {
    this.side.hidden = !panel;
    if (!panel || (panel === this.panel && this.host.get("from") === this.pathStart)) return;
    this.panel = panel;
    this.pathStart = this.host.get("from");
    const hadFocus = this.side.contains(document.activeElement);
    const hasSource = "source" in this.tabLabels({}, panel);
    this.side.classList.toggle("unselected", !isSelection);
    this.side.replaceChildren(...panelView(panel, this.host, this.go, { closes: isSelection, hasSource }));
    this.side.scrollTop = 0;
    if (hadFocus) this.side.focus();
  }

  showPage(page) {
    this.page = page;
    const { title, notes, legend } = page.drawing;
    const focused = this.controls.contains(document.activeElement) && document.activeElement.name;
    this.controls.replaceChildren(...page.controls.map((control) => this.controlView(control, page)));
    if (focused) this.controls.querySelector(`[name="${CSS.escape(focused)}"]`)?.focus();
    const isSaid = document.querySelector(".answer")?.textContent.includes(title.replaceAll("`", ""));
    const leave = (state) => this.go({ select: "", ...state });
    const crumbs = page.breadcrumb.map((link) =>
      h("li", {}, link.state && this.navigator.moves(link.state) ? linkButton(link, leave, "quiet") : link.label),
    );
    this.heading.replaceChildren(
      h("ol", { hidden: !crumbs.length }, crumbs),
      h("p", { hidden: isSaid }, sentence(title)),
    );
    this.heading.hidden = isSaid && crumbs.length < 2;
    const keys = legend.map(([label, sample]) => h("li", { class: label ? null : "step" }, parseSvg(sample), label));
    const isNarrow = this.element.clientWidth < 720;
    const actions = page.actions.map((link) => linkButton(link, this.go, "quiet"));
    this.footer.hidden = !notes.length && !actions.length && !keys.length;
    this.footer.replaceChildren(
      h(
        "details",
        { open: !isNarrow },
        h("summary", {}, notes.length ? "Legend, and what is hidden" : "Legend"),
        h("p", { hidden: !notes.length && !actions.length }, sentence(notes.join(" ")), " ", actions),
        h("ul", { class: "graph-legend", "aria-label": "Legend" }, keys),
      ),
    );
  }

  controlView({ name, label, choices, value, resets }, page) {
    const cleared = Object.fromEntries(resets.map((other) => [other, ""]));
    const onchange = (event) => this.go({ ...cleared, [name]: event.target.value, tab: this.host.get("tab") });
    const options = choices.map(([choice, text]) => h("option", { value: choice, selected: choice === value }, text));
    const role = page.context.includes(name) ? null : "of-drawing";
    return h("label", { class: role }, h("span", { class: "muted" }, label), h("select", { name, onchange }, options));
  }

  async showSource(select) {
    const listing = await this.navigator.load("source", { select });
    if (listing === this.listing || select !== this.host.get("select")) return;
    this.listing = listing;
    const line = this.panel.places?.[0]?.line;
    this.tabs.source.replaceChildren(listingView(listing, (other) => this.host.set({ select: other })));
    this.tabs.source.scrollTop = 0;
    this.tabs.source
      .querySelector(line ? `[data-line="${Number(line)}"]` : ".annotated")
      ?.scrollIntoView({ block: "center", container: "nearest" });
  }
}
