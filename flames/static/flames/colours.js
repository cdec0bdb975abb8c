// The colours of boxes. Those by name come with the profile; the theme's come from viewer.css.
import { Kind } from "./payload.js";

const TOKENS = ["surface", "sunken", "line", "text", "muted", "accent", "match"];
const OWN_TOKENS = ["ink", "plain", "found", "worse", "worse-tint", "better", "better-tint"];
const PACKAGE_HUES = [20, 55, 95, 135, 175, 215, 255, 295, 340];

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

/** The heaviest packages each get a hue of their own: the one that their name points to, or the next that is free. */
export function huesByPackage(/** @type {string[]} */ packages, /** @type {import("./tree.js").Side} */ { self }) {
  const weights = new Map();
  packages.forEach((name, row) => name && self[row] && weights.set(name, (weights.get(name) ?? 0) + self[row]));
  const free = [...PACKAGE_HUES];
  const heaviest = [...weights].sort((a, b) => b[1] - a[1]).slice(0, free.length);
  const take = (name) => {
    const hash = [...name].reduce((sum, letter) => (sum * 31 + letter.codePointAt(0)) % 3607, 0);
    const wanted = PACKAGE_HUES[hash % PACKAGE_HUES.length];
    return free.splice(
      Math.max(
        0,
        free.findIndex((hue) => hue >= wanted),
      ),
      1,
    )[0];
  };
  return new Map(heaviest.map(([name]) => [name, take(name)]));
}

/** Grey for the other packages, which have no hue. */
export function packageColour(/** @type {number | undefined} */ hue) {
  return `oklch(${darkScheme.matches ? 0.74 : 0.84} ${hue ? 0.1 : 0.01} ${hue ?? 80})`;
}

/** @param {import("./payload.js").Profile} profile @param {number} frame @param {Map<string, number> | null} packageHues */
export function frameColour(profile, frame, packageHues) {
  const row = profile.frames.functions[frame];
  if (packageHues) return packageColour(packageHues.get(profile.functions.packages[row]));
  return paletteOf(profile)[profile.frames.kinds[frame]][profile.functions.shades[row]];
}

export const functionColour = (/** @type {import("./analysis.js").Analysis} */ { profile, packageHues }, row) =>
  frameColour(profile, profile.frames.functions.indexOf(row), packageHues);
