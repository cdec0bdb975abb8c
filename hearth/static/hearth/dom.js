/**
 * Makes an element. Children that are strings stay text, so no name from an upload becomes markup.
 * @param {string} tag
 * @param {Record<string, any>} attributes functions named on… are listeners; false and null are left out
 * @param {...any} children
 */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...children.flat(Infinity).filter((child) => child != null && child !== false));
  return element;
}

/** A report's sentence as nodes: what stands between backticks is a name. */
export function sentence(/** @type {string} */ text) {
  return text.split(/`([^`]+)`/).map((part, place) => (place % 2 ? h("code", {}, part) : part));
}

/** The clipboard API is missing on plain HTTP, where many self-hosted servers run. */
export async function copyText(/** @type {string} */ text) {
  if (navigator.clipboard) return navigator.clipboard.writeText(text);
  const field = h("textarea", { class: "visually-hidden" }, text);
  (document.querySelector("dialog[open]") ?? document.body).append(field);
  field.select();
  document.execCommand("copy");
  field.remove();
}
