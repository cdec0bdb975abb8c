import { post } from "./post.js";

/** The link carries the viewer's state after its "#", so it opens at the view that was on screen. */
export function enableSharing(/** @type {HTMLDialogElement} */ dialog) {
  const form = dialog.querySelector("form");
  const result = form.querySelector(".copyable");
  dialog.addEventListener("close", () => (result.hidden = true));
  form.onsubmit = async (event) => {
    event.preventDefault();
    const data = new FormData(form);
    data.set("view", location.hash);
    const share = await post(form, data);
    result.hidden = !share;
    if (!share) return;
    result.querySelector("pre").textContent = share.url;
    result.querySelector("button").focus();
  };
}
