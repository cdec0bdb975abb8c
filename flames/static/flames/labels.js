// Fits a name into a box. The exported SVG carries this file too; flames/drawing/labels.py does its first picture.

/**
 * The end of a name tells most, so qualifiers go first: "…Parser::parse", then "parse", then "par…".
 * @param {string} label
 * @param {number} room in characters
 */
export function shorten(label, room) {
  if (label.length <= room) return label;
  if (room < 3) return "";
  const last = /[^.:/`]{2,}.?$/.exec(label.slice(-200))?.[0] ?? label;
  if (last.length + 4 < room) return `…${label.slice(1 - room)}`;
  return last.length <= room ? last : `${last.slice(0, room - 1)}…`;
}
