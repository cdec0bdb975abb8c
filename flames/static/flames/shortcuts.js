// The viewer's keys. Those that move within a picture are in gestures.js.
import { bindKey } from "../hearth/keys.js";
import { addressOf } from "./addresses.js";
import { zoomedBranch } from "./stage.js";
import { isZoomed, openView, zoomedOut } from "./toolbar.js";

export function bindShortcuts(/** @type {import("./toolbar.js").Toolbar} */ toolbar, /** @type {Element} */ element) {
  const { host } = toolbar.analysis;
  const bind = (keys, help, action = null) => bindKey(keys, help, action, element);
  const flip = (state, value) => () => host.set({ [state]: host.get(state) ? "" : value });
  const chooseView = ({ key }) => {
    const view = toolbar.analysis.views[key - 1];
    if (view) openView(toolbar.analysis, view);
  };
  const search = () => {
    toolbar.search.focus();
    toolbar.search.select();
  };
  const zoomOut = () => {
    if (!host.get("zoom")) return;
    const branch = zoomedBranch(toolbar.analysis);
    host.set({ zoom: addressOf(branch.parent ?? branch), span: "" });
  };
  const undo = () => {
    if (isZoomed(toolbar.analysis)) host.set(zoomedOut(toolbar.analysis));
    else host.set(host.get("select") ? { select: "", in: "" } : { search: "" });
  };
  bind(["1", "2", "3", "4", "5", "6"], "Choose the view", chooseView);
  bind(["/", "Ctrl+f"], "Search", search);
  bind(["n", "N"], "Select the next or previous match", ({ key }) => toolbar.selectMatch(key === "n" ? 1 : -1));
  bind(["↑", "↓", "←", "→"], "Move between frames, once the picture has the focus");
  bind("Enter", "Zoom to the frame");
  bind(["+", "-", "a", "d"], "Magnify, shrink, pan left and right");
  bind("Backspace", "Zoom out to the caller", zoomOut);
  bind("Escape", "Reset the zoom, then the selection, then the search", undo);
  bind("f", "Flame or icicle", flip("flame", "1"));
  bind("w", "Fit the whole depth", flip("fit", "1"));
  bind("r", "Collapse recursion", flip("collapse", "1"));
  bind("p", "Colour by package", flip("colour", "package"));
}
