// Starts the page's viewer. A viewer module exports `mount(element, host)` and the `stylesheets` that its page links.
import { h, sentence } from "./dom.js";
import { Host } from "./host.js";
import "./keys.js";

const element = document.getElementById("viewer");
const host = new Host(JSON.parse(document.getElementById("host-settings")?.textContent ?? "{}"));
try {
  const viewer = await import(element.dataset.module);
  await viewer.mount(element, host);
  element.dataset.ready = "true";
} catch (error) {
  element.replaceChildren(h("p", { class: "notice worse", role: "alert" }, sentence(error.message)));
  throw error;
}
