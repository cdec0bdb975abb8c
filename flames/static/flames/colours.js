// The colours of boxes. Those by name come with the profile; the theme's come from viewer.css.
import { Kind } from "./payload.js";

const TOKENS = ["surface", "sunken", "line", "text", "muted", "accent", "match"];
const OWN_TOKENS = ["ink", "plain", "found", "worse", "worse-tint", "better", "better-tint", "opacity"];
const GOLDEN_ANGLE = 137.5;

/** @returns {Record<string, string>} */
export function readTheme(/** @type {Element} */ element) {
  const style = getComputedStyle(element);
  return Object.fromEntries([
    ["font", style.fontFamily],
    ...TOKENS.map((name) => [name, style.getPropertyValue(`--${name}`)]),
    ...OWN_TOKENS.map((name) => [name, style.getPropertyValue(`--flame-${name}`)]),
  ]);
}

export function packageColour(/** @type {string} */ name) {
  let hash = 0;
  for (const character of name) hash = (hash * 31 + character.codePointAt(0)) % 3607;
  return name ? `oklch(${0.8 + (hash % 3) * 0.035} 0.095 ${(hash * GOLDEN_ANGLE) % 360})` : "oklch(0.86 0.01 80)";
}

export function frameColour(/** @type {import("./payload.js").Profile} */ profile, frame, byPackage) {
  const [row, kind] = [profile.frames.functions[frame], profile.frames.kinds[frame]];
  if (byPackage && kind < Kind.PLACEHOLDER) return packageColour(profile.functions.packages[row]);
  return profile.palette[kind][profile.functions.shades[row]];
}
