// Starts the page's viewer. A viewer module exports `mount(element, host)` and `stylesheets`, their static paths.
import { h } from "./dom.js";
import { Host } from "./host.js";
import "./keys.js";

function loadStylesheet(/** @type {string} */ path) {
  const link = h("link", { rel: "stylesheet", href: new URL(`../${path}`, import.meta.url) });
  document.head.append(link);
  return new Promise((resolve) => (link.onload = link.onerror = resolve));
}

const element = document.getElementById("viewer");
const host = new Host(JSON.parse(document.getElementById("host-settings")?.textContent ?? "{}"));
try {
  const viewer = await import(element.dataset.module);
  if (!host.offline) await Promise.all(viewer.stylesheets.map(loadStylesheet));
  await viewer.mount(element, host);
  element.dataset.ready = "true";
} catch (error) {
  element.replaceChildren(h("p", { class: "notice worse", role: "alert" }, error.message));
  throw error;
}
