// Numbers with their units. The twin of hearth/units.py; a test keeps the two in step.

const SECONDS_PER = { nanoseconds: 1e-9, microseconds: 1e-6, milliseconds: 1e-3, seconds: 1 };
const TIME_STEPS = [[1, " s"], [1e-3, " ms"], [1e-6, " µs"], [1e-9, " ns"]];
const COUNT_STEPS = [[1e15, " P"], [1e12, " T"], [1e9, " G"], [1e6, " M"], [1, ""]];
const STEPS = new Map([
  ["bytes", [[1024 ** 4, " TiB"], [1024 ** 3, " GiB"], [1024 ** 2, " MiB"], [1024, " KiB"], [1, " B"]]],
  ["flops", [[1e15, " PFLOP"], [1e12, " TFLOP"], [1e9, " GFLOP"], [1e6, " MFLOP"], [1e3, " kFLOP"], [1, " FLOP"]]],
]);

// Not Intl.NumberFormat: loading its locale data takes a sixth of the time to a viewer's first picture.
const grouped = (/** @type {number} */ amount) => amount.toFixed(0).replace(/\B(?=(\d{3})+$)/g, ",");

function scaled(/** @type {number} */ value, /** @type {[number, string][]} */ steps) {
  const [size, suffix] = steps.find((step) => value >= step[0]) ?? steps.at(-1);
  const amount = value / size;
  return (amount >= 100 ? grouped(amount) : Number(amount.toPrecision(3))) + suffix;
}

/** "share" is a fraction of one and "points" a difference of two shares. Unknown units read as counts. */
export function formatValue(/** @type {number} */ value, /** @type {string} */ unit) {
  if (value < 0) return `−${formatValue(-value, unit)}`;
  if (unit === "share" || unit === "points") {
    return (value * 100).toFixed(value > 0 && value < 0.001 ? 2 : 1) + (unit === "share" ? "%" : " pt");
  }
  if (Object.hasOwn(SECONDS_PER, unit)) return value ? scaled(value * SECONDS_PER[unit], TIME_STEPS) : "0 s";
  return scaled(value, STEPS.get(unit) ?? COUNT_STEPS);
}

export function formatChange(/** @type {number} */ change, /** @type {string} */ unit) {
  return (change > 0 ? "+" : "") + formatValue(change, unit);
}
