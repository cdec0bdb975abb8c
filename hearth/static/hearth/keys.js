// Keyboard shortcuts, and the list of them that "?" opens.
import { h } from "./dom.js";

/** @type {{keys: string[], help: string, action: (event: KeyboardEvent) => void, within?: Element}[]} */
const bindings = [];

/**
 * @param {string | string[]} keys as KeyboardEvent.key spells them; "Ctrl+f" also takes the Command key
 * @param {string} help
 * @param {((event: KeyboardEvent) => void) | null} action null only lists a key that an element handles itself
 * @param {Element} [within] the binding holds only while this element is shown
 */
export function bindKey(keys, help, action, within) {
  bindings.unshift({ keys: [keys].flat(), help, action, within });
}

const SIGNS = { ArrowLeft: "←", ArrowRight: "→", ArrowUp: "↑", ArrowDown: "↓", Escape: "Esc" };

const active = () => bindings.filter(({ within }) => !within || within.checkVisibility());

export function showKeys() {
  const keyView = (key) => [h("kbd", {}, SIGNS[key] ?? key), " "];
  const rows = active()
    .reverse()
    .map(({ keys, help }) => [h("dt", {}, keys.map(keyView)), h("dd", {}, help)]);
  const dialog = h(
    "dialog",
    { "aria-label": "Keys", onclose: () => dialog.remove() },
    h("h2", {}, "Keys"),
    h("dl", { class: "keys" }, rows),
    h("form", { method: "dialog", class: "actions" }, h("button", {}, "Close")),
  );
  document.body.append(dialog);
  dialog.showModal();
}

addEventListener("keydown", (event) => {
  const withControl = event.ctrlKey || event.metaKey;
  const typing = event.target.matches?.("input:not([type=checkbox]), textarea, select");
  if (event.defaultPrevented || event.altKey || (typing && !withControl)) return;
  if (document.querySelector("dialog[open]")) return;
  const pressed = (withControl ? "Ctrl+" : "") + event.key;
  const binding = active().find(({ keys, action }) => action && keys.includes(pressed));
  if (!binding) return;
  event.preventDefault();
  binding.action(event);
});

bindKey("?", "List the keys", showKeys);
