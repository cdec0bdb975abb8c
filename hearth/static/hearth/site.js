// The small behaviours of the server's pages, switched on by data attributes.
import { copyText } from "./dom.js";
import { Host } from "./host.js";
import { bindKey, showKeys } from "./keys.js";
import { enableSharing } from "./share.js";
import { enableUploads } from "./upload.js";

document.addEventListener("click", async ({ target }) => {
  for (const menu of document.querySelectorAll("details.menu[open]")) menu.open = menu.contains(target);
  const button = target.closest("button");
  if (button?.dataset.open) document.getElementById(button.dataset.open).showModal();
  if (button?.hasAttribute("data-keys")) showKeys();
  if (button?.hasAttribute("data-close")) button.closest("dialog").close();
  if (button?.hasAttribute("data-copy")) {
    await copyText(button.previousElementSibling.textContent);
    button.textContent = "Copied";
    setTimeout(() => (button.textContent = "Copy"), 1500);
  }
});

// An export is of what the viewer shows.
for (const link of document.querySelectorAll("a[data-follows]")) {
  const names = link.dataset.follows.split(" ");
  link.closest("details").addEventListener("toggle", () => {
    const state = [...new URLSearchParams(location.hash.slice(1))];
    link.search = new URLSearchParams(state.filter(([name]) => names.includes(name)));
  });
}

document.addEventListener("keydown", ({ key }) => {
  if (key === "Escape") document.querySelector("details.menu[open]")?.removeAttribute("open");
});

document.addEventListener("submit", (event) => {
  const question = event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

document.addEventListener("change", ({ target }) => target.closest("form[data-submit-on-change]")?.requestSubmit());

/** Such a button works once exactly two boxes of its form are ticked. */
function countTicks() {
  for (const button of document.querySelectorAll("button[data-needs-two]")) {
    button.disabled = button.form.querySelectorAll("input:checked").length !== 2;
  }
}
for (const type of ["change", "pageshow", "htmx:afterSwap"]) addEventListener(type, countTicks);

// Once the session has ended, a part of a page is answered with the whole sign-in page.
addEventListener("htmx:beforeSwap", ({ detail }) => {
  if (new URL(detail.xhr.responseURL).pathname === new URL(detail.pathInfo.requestPath, location).pathname) return;
  detail.shouldSwap = false;
  location.reload();
});

function enablePanes(/** @type {HTMLElement[]} */ buttons) {
  const host = new Host({}, "page-");
  function show() {
    const isSummary = host.get("pane") === "summary";
    document.getElementById("viewer").hidden = isSummary;
    document.getElementById("summary").hidden = !isSummary;
    for (const button of buttons) button.ariaPressed = String(Boolean(button.dataset.pane) === isSummary);
  }
  for (const button of buttons) button.onclick = () => host.set({ pane: button.dataset.pane });
  host.onChange(show);
  show();
}

const paneButtons = [...document.querySelectorAll("[data-pane]")];
if (paneButtons.length) enablePanes(paneButtons);

const search = document.getElementById("site-search");
if (search) bindKey("Ctrl+k", "Search projects, commits and functions", () => search.select());

for (const [id, enable] of Object.entries({ upload: enableUploads, share: enableSharing })) {
  const dialog = document.getElementById(id);
  if (dialog) enable(dialog);
}
