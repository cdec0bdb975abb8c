// The flame-graph viewer. It paints the pruned first picture at once, and then works from the whole tree.
import { h } from "../hearth/dom.js";
import { Analysis } from "./analysis.js";
import { details, selectedFrame } from "./details.js";
import { readProfile, readTimes } from "./payload.js";
import { bindShortcuts } from "./shortcuts.js";
import { Stage } from "./stage.js";
import { Toolbar } from "./toolbar.js";

export const stylesheets = ["flames/viewer.css"];

/** With any of these in the URL, the pruned tree would give a wrong picture or wrong sums. */
const NEEDS_WHOLE_TREE =
  "view metric zoom span search focus hide merge only collapse thread threads range lines order colour".split(" ");

const painted = () => new Promise((resume) => requestAnimationFrame(() => setTimeout(resume)));

/**
 * @param {HTMLElement} element
 * @param {import("../hearth/host.js").Host} host
 * @param {{onSelect?: (frame: import("./details.js").SelectedFrame | null) => void,
 *   actions?: (frame: import("./details.js").SelectedFrame) => any}} embedder
 */
export async function mount(element, host, { onSelect, actions } = {}) {
  let analysis = new Analysis(await readProfile(await host.view("first")), host);
  const [toolbar, stage] = [new Toolbar(analysis), new Stage()];
  const foot = h("section", { class: "flames-details", "aria-label": "Details" });
  const root = h("div", { class: "flames" }, toolbar.element, stage.element, foot);
  let loadingTimes = null;
  let announced = "null";

  async function load(/** @type {() => Promise<void>} */ task) {
    try {
      await task();
    } catch (error) {
      root.prepend(h("p", { class: "notice worse", role: "alert" }, error.message));
      return;
    }
    render();
  }

  function render() {
    const { complete } = analysis.profile;
    toolbar.showState(analysis);
    if (!complete && NEEDS_WHOLE_TREE.some((state) => host.get(state))) {
      if (!stage.element.firstChild) stage.say("Loading the whole profile…");
      return;
    }
    if (!analysis.allTimes && (analysis.view === "timeline" || analysis.range)) {
      loadingTimes ??= load(async () => void (analysis.allTimes = await readTimes(await host.view("times"))));
      stage.say("Loading the times…");
      return;
    }
    toolbar.showResults(analysis);
    foot.replaceChildren(...(complete || !analysis.selected ? details(analysis, actions) : []));
    stage.show(analysis);
    root.dataset.complete = complete;
    if (!onSelect || !complete) return;
    const frame = selectedFrame(analysis);
    if (JSON.stringify(frame) === announced) return;
    announced = JSON.stringify(frame);
    onSelect(frame);
  }

  element.classList.add("flames-host");
  element.replaceChildren(root);
  bindShortcuts(toolbar, root);
  host.onChange(() => root.parentNode && render());
  render();
  if (analysis.profile.complete) return;
  // Not awaited, and after a paint: the first picture is what the page waits for.
  load(async () => {
    await painted();
    analysis = new Analysis(await readProfile(await host.view("tree")), host);
    // The first click or search needs the sums per function, so they are made ready beforehand.
    painted().then(() => analysis.range || analysis.sums);
  });
}
