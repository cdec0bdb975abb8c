// Finds among all that the graph holds, drawn or not. Each word must occur; no pattern is run.
import { h } from "../hearth/dom.js";
import { bindKey } from "../hearth/keys.js";

const MOST_SHOWN = 50;

export class Search {
  /** @param {import("./navigator.js").Navigator} navigator @param {(selects: Set<string>) => void} onMatches */
  constructor(navigator, onMatches) {
    Object.assign(this, { navigator, onMatches, found: [], active: 0, isOpen: false });
    this.input = h("input", {
      type: "search",
      role: "combobox",
      "aria-label": "Search the graph",
      "aria-controls": "graph-results",
      "aria-expanded": "false",
      autocomplete: "off",
      spellcheck: "false",
      oninput: () => {
        this.isOpen = true;
        navigator.host.set({ find: this.input.value }, { replace: true });
      },
      onfocus: () => {
        navigator.load("index").catch(() => {}); // `update` reports a failure
        this.setOpen(true);
      },
      onblur: () => this.setOpen(false),
      onkeydown: (event) => this.onKey(event),
    });
    this.count = h("p", { class: "muted", role: "status" });
    this.list = h("ul", { id: "graph-results", role: "listbox", "aria-label": "Matches", tabindex: -1 });
    this.popup = h(
      "div",
      { class: "graph-results", hidden: true, onmousedown: (event) => event.preventDefault() },
      this.count,
      this.list,
    );
    this.element = h("div", { class: "graph-search" }, this.input, this.popup);
    const focus = () => {
      this.input.focus();
      this.input.select();
    };
    bindKey("/", "Search the graph", focus, this.element);
  }

  async update(/** @type {string} */ hint) {
    this.input.placeholder = hint;
    const query = this.navigator.host.get("find");
    if (document.activeElement !== this.input) this.input.value = query;
    const index = query.trim() ? await this.navigator.load("index") : null;
    if (query !== this.navigator.host.get("find") || (query === this.query && index === this.index)) return;
    if (index && index !== this.index)
      this.texts = index.map(([select, detail, label]) => `${label || select} ${detail}`.toLowerCase());
    Object.assign(this, { query, index, active: 0 });
    this.found = index ? this.matching(query.toLowerCase().trim().replace(/^%/, "")) : [];
    this.onMatches(new Set(this.found.map(([select]) => select)));
    const total = this.found.length;
    const rest = total > MOST_SHOWN ? `; the first ${MOST_SHOWN} are listed` : "";
    this.count.textContent = `${total.toLocaleString("en-US")} ${total === 1 ? "match" : "matches"}${rest}`;
    this.list.replaceChildren(...this.found.slice(0, MOST_SHOWN).map((entry, place) => this.option(entry, place)));
    this.setOpen(this.isOpen);
  }

  /** An exact name comes first, then names that hold the text, then the rest; each in the index's order. */
  matching(query) {
    const words = query.split(/\s+/);
    const ranks = [[], [], []];
    this.texts.forEach((text, place) => {
      if (!words.every((word) => text.includes(word))) return;
      const [select, , label] = this.index[place];
      const name = (label || select).toLowerCase();
      ranks[name === query || name.endsWith(`/${query}`) ? 0 : name.includes(query) ? 1 : 2].push(this.index[place]);
    });
    return ranks.flat();
  }

  option([select, detail, label], place) {
    const attributes = { id: `graph-result-${place}`, role: "option", onclick: () => this.choose(select) };
    return h("li", attributes, h("code", {}, label || select), h("span", { class: "muted" }, detail));
  }

  setOpen(isOpen) {
    this.isOpen = isOpen;
    this.popup.hidden = !(isOpen && this.index);
    this.input.setAttribute("aria-expanded", !this.popup.hidden);
    [...this.list.children].forEach((option, place) => option.setAttribute("aria-selected", place === this.active));
    const option = this.popup.hidden ? null : this.list.children[this.active];
    this.input.setAttribute("aria-activedescendant", option?.id ?? "");
    option?.scrollIntoView({ block: "nearest" });
  }

  choose(select) {
    this.input.blur();
    this.navigator.go({ select, tab: "" });
  }

  async onKey(/** @type {KeyboardEvent} */ event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.key === "Escape") this.input.blur();
    if (event.key === "Enter") {
      await this.update(this.input.placeholder);
      if (this.found.length) this.choose(this.found[this.active][0]);
    }
    if (!step || !this.found.length) return;
    event.preventDefault();
    this.active = (this.active + step + this.list.children.length) % this.list.children.length;
    this.setOpen(true);
  }
}
