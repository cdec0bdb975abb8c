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
  "view metric search focus hide merge only collapse thread threads range lines order colour".split(" ");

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
  let failure = null;

  /** A large profile's views are made on request, so they can take seconds, or fail. */
  async function load(/** @type {() => Promise<void>} */ task) {
    failure = null;
    try {
      await task();
    } catch (error) {
      const retry = () => {
        load(task);
        render();
      };
      const again = h("button", { class: "quiet", onclick: retry }, "Try again");
      failure = h("p", { class: "notice worse", role: "alert" }, error.message, " ", again);
    }
    render();
  }

  const waitingFor = (/** @type {string} */ what) =>
    failure ?? h("p", { class: "muted", role: "status" }, `Loading ${what}…`);

  function render() {
    const { complete } = analysis.profile;
    const needsTree = !complete && NEEDS_WHOLE_TREE.some((state) => host.get(state));
    const needsTimes = complete && !analysis.allTimes && Boolean(analysis.view === "timeline" || analysis.range);
    toolbar.showState(analysis);
    stage.element.inert = needsTree || needsTimes;
    if (needsTimes)
      loadingTimes ??= load(async () => void (analysis.allTimes = await readTimes(await host.view("times"))));
    if (stage.element.inert) return foot.replaceChildren(waitingFor(needsTree ? "the whole profile" : "the times"));
    toolbar.showResults(analysis);
    const lacksDetails = !complete && (failure || host.get("select"));
    foot.replaceChildren(...(lacksDetails ? [waitingFor("the whole profile")] : details(analysis, actions)));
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
