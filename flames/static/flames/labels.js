// Fits a name into a box. The exported SVG carries this file too; flames/drawing/labels.py does its first picture.

const LAST_STEP =
  /[^.:/`]+(?:\.(?:\d+|abi0|(?:func|gowrap)\d+|[gs]etter|cold|part|isra|h|hh|hpp|hxx|tcc|inc|inl|ipp|py|js|so))*.?$/;
const UP_TO_STEP = /^[^.:/`]*[.:/`]+/;

/**
 * The end of a name tells most, so qualifiers go first: "…Parser::parse", then "parse", then "par…".
 * @param {string} label
 * @param {number} room in characters
 */
export function shorten(label, room) {
  if (label.length <= room) return label;
  if (room < 3) return "";
  const last = LAST_STEP.exec(label.slice(-200))?.[0] ?? label;
  const steps = last.length < room ? label.slice(-room).replace(UP_TO_STEP, "") : last;
  if (last.length < steps.length && steps.length < room) return `…${steps}`;
  return last.length <= room ? last : `${last.slice(0, room - 1)}…`;
}
