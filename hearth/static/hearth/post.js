/**
 * Sends a form's data to its action and gives the JSON answer. A failure is shown in the form's alert, and gives null.
 * It uses XMLHttpRequest because fetch tells nothing of an upload's progress.
 * @param {HTMLFormElement} form @param {FormData} data @param {(fraction: number) => void} [onProgress]
 */
export async function post(form, data, onProgress) {
  const alert = form.querySelector("[role=alert]");
  const submit = form.querySelector("button.primary");
  const request = new XMLHttpRequest();
  request.open("POST", form.getAttribute("action"));
  request.responseType = "json";
  request.upload.onprogress = (event) => onProgress?.(event.loaded / event.total);
  const dialog = form.closest("dialog");
  dialog.onclose = () => request.abort();
  alert.hidden = submit.disabled = true;
  await new Promise((resolve) => {
    request.onloadend = resolve;
    request.send(data);
  });
  submit.disabled = false;
  if (request.status >= 200 && request.status < 300) return request.response;
  const cause = onProgress ? "The connection broke, or the upload is past the server's limit." : "The connection broke.";
  alert.textContent = request.response?.detail ?? `${cause} Try again.`;
  alert.hidden = !dialog.open;
  return null;
}
