// Turns the URL's state into views, and clicks into state.

const MOST_KEPT = 100;

export class Navigator {
  constructor(/** @type {import("../hearth/host.js").Host} */ host) {
    this.host = host;
    this.kept = new Map();
  }

  /** A file exported with options starts from those. */
  async start() {
    this.first = await (await this.host.view("first")).json();
    if (!Object.keys(this.state()).length) this.host.set(this.first.state, { replace: true });
  }

  restart() {
    const cleared = Object.fromEntries(this.first.parameters.map((name) => [name, ""]));
    this.go({ ...cleared, select: "", ...this.first.state });
  }

  /** Of the URL's state with `changes` made, the part that `names` lists. */
  state(names = this.first.parameters, changes = {}) {
    const values = names
      .toSorted()
      .map((name) => [name, [changes[name] ?? this.host.getAll(name)].flat().filter(Boolean)]);
    return Object.fromEntries(values.filter(([, given]) => given.length));
  }

  context() {
    return this.state(this.first.context);
  }

  /** Which part of the graph a state shows, as text to compare. */
  place(state = this.state()) {
    return JSON.stringify(Object.entries(state).filter(([name]) => !this.first.context.includes(name)));
  }

  /** A view as JSON. Asking again gives the same object, so callers can tell what has changed. */
  load(/** @type {string} */ name, parameters = {}) {
    const all = name === "graph" ? parameters : { ...this.context(), ...parameters };
    const key = name + JSON.stringify(all);
    if (!this.kept.has(key)) {
      const loading = this.host.view(name, all).then((response) => response.json());
      loading.catch(() => this.kept.delete(key));
      this.kept.set(key, loading);
      if (this.kept.size > MOST_KEPT) this.kept.delete(this.kept.keys().next().value);
    }
    return this.kept.get(key);
  }

  async page(state = this.state()) {
    if (JSON.stringify(state) === JSON.stringify(this.first.state)) return this.first;
    // An offline file holds each group opened by itself, but not every combination.
    const alone = Object.fromEntries(Object.entries(state).map(([name, values]) => [name, values.slice(-1)]));
    return this.load("graph", state).catch((error) =>
      this.host.offline ? this.load("graph", alone) : Promise.reject(error),
    );
  }

  async panel(/** @type {string} */ select) {
    const page = this.first.brings_panels && (await this.page().catch(() => null));
    const brought = page && page.panels.find(([name]) => name === select);
    if (brought) return brought[1];
    try {
      return await this.load("panel", { select });
    } catch (error) {
      const entry = this.host.offline && (await this.load("index")).find(([found]) => found === select);
      if (!entry) throw error;
      const note = "The rest of its details are not in this file. Open it on the server, or export a view around it.";
      return { title: entry[2] || select, sections: [{ title: "In brief", text: entry[1], note }] };
    }
  }

  /** Whether the changes lead to another page. */
  moves(changes) {
    return JSON.stringify(this.state(undefined, changes)) !== JSON.stringify(this.state());
  }

  go(changes) {
    this.host.set({ ...(this.moves(changes) && { camera: "", tab: "" }), ...changes });
  }

  /** Moves, with no step in the history, if that gives another page that can be had. */
  async reveal(changes) {
    const address = location.hash;
    const page = this.moves(changes) && (await this.page(this.state(undefined, changes)).catch(() => null));
    if (!page || location.hash !== address) return false;
    this.host.set({ camera: "", ...changes }, { replace: true });
    return true;
  }
}
