// The colours of boxes. Those by name come with the profile; the theme's come from viewer.css.
import { Kind } from "./payload.js";

const TOKENS = ["surface", "sunken", "line", "text", "muted", "accent", "match"];
const OWN_TOKENS = ["ink", "plain", "found", "worse", "worse-tint", "better", "better-tint"];
const GOLDEN_ANGLE = 137.5;

export const darkScheme = matchMedia("(prefers-color-scheme: dark)");

export const paletteOf = (/** @type {import("./payload.js").Profile} */ { palettes }) =>
  darkScheme.matches ? palettes.dark : palettes.light;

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
  const lightness = (darkScheme.matches ? 0.7 : 0.8) + (hash % 3) * 0.035;
  return `oklch(${lightness} ${name ? 0.095 : 0.01} ${(hash * GOLDEN_ANGLE) % 360})`;
}

export function frameColour(/** @type {import("./payload.js").Profile} */ profile, frame, byPackage) {
  const [row, kind] = [profile.frames.functions[frame], profile.frames.kinds[frame]];
  if (byPackage && kind < Kind.PLACEHOLDER) return packageColour(profile.functions.packages[row]);
  return paletteOf(profile)[kind][profile.functions.shades[row]];
}
