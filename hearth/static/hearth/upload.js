// Uploads from the dialog, and of files or folders dropped anywhere on the page.
import { post } from "./post.js";
import { tarOfFolder } from "./tar.js";

export function enableUploads(/** @type {HTMLDialogElement} */ dialog) {
  const form = dialog.querySelector("form");
  const progress = form.querySelector("progress");

  form.onsubmit = async (event) => {
    event.preventDefault();
    progress.hidden = false;
    const run = await post(form, new FormData(form), (fraction) => (progress.value = fraction));
    progress.hidden = true;
    if (run) location.href = new URL((run.artifacts.length === 1 ? run.artifacts[0] : run).url).pathname;
  };
  addEventListener("dragover", (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.add("dragging");
  });
  addEventListener("dragleave", (event) => event.relatedTarget || document.body.classList.remove("dragging"));
  addEventListener("drop", async (event) => {
    document.body.classList.remove("dragging");
    const items = [...event.dataTransfer.items].filter((item) => item.kind === "file");
    if (!items.length) return;
    event.preventDefault();
    if (!dialog.open) dialog.showModal();
    const dropped = items.map((item) => {
      const entry = item.webkitGetAsEntry();
      return entry?.isDirectory ? tarOfFolder(entry) : item.getAsFile();
    });
    // The form keeps the files, so an upload that is refused can be sent again with other fields.
    const chosen = new DataTransfer();
    for (const file of await Promise.all(dropped)) chosen.items.add(file);
    form.elements.file.files = chosen.files;
    form.querySelector("button.primary").click();
  });
}
