// Reads the views that flames/drawing/payload.py writes: a JSON header, then columns of numbers.

/** What a frame is. The first five are the model's FrameKind. */
export const Kind = { NORMAL: 0, KERNEL: 1, JIT: 2, INLINED: 3, PLACEHOLDER: 4, THREAD: 5, ROOT: 6 };

const ARRAYS = { uint8: Uint8Array, uint16: Uint16Array, uint32: Uint32Array, float64: Float64Array };

/**
 * @typedef {object} Functions a row per function; threads and the root have rows too
 * @property {string[]} names as summaries, diffs and the state "select" spell them
 * @property {string[]} files
 * @property {string[]} shown demangled and whole
 * @property {string[]} labels the telling part
 * @property {string[]} symbols as the file has them
 * @property {string[]} packages
 * @property {Uint8Array} kinds
 * @property {Uint8Array} shades
 * @property {Uint8Array} isInstruction of XLA's HLO
 *
 * @typedef {object} Profile
 * @property {boolean} complete false for the pruned first picture
 * @property {boolean} estimated
 * @property {string[]} warnings
 * @property {boolean} splitsThreads by default
 * @property {{byShare: boolean} | null} diff
 * @property {string} metric the default one's name
 * @property {{name: string, unit: string, sampled: boolean, timed: boolean, clipped: boolean,
 *   values: ArrayLike<number>, baseValues: ArrayLike<number> | null}[]} metrics in a diff, `values` are the head's
 * @property {{name: string, label: string}[]} threads in the order of the root's children
 * @property {number} threadCount
 * @property {{light: string[][], dark: string[][]}} palettes colours by kind and shade
 * @property {Functions} functions
 * @property {{functions: ArrayLike<number>, lines: ArrayLike<number>, kinds: Uint8Array}} frames
 * @property {ArrayLike<number>} depth of each node, in preorder; node 0 is the root
 * @property {ArrayLike<number>} frame of each node
 *
 * @typedef {Record<"thread" | "node" | "start" | "duration" | "value", ArrayLike<number>>} Times
 */

async function decode(/** @type {Response} */ response) {
  const buffer = await response.arrayBuffer();
  const length = new DataView(buffer).getUint32(0, true);
  const header = JSON.parse(new TextDecoder().decode(new Uint8Array(buffer, 4, length)));
  const column = (/** @type {string} */ name) => {
    const [type, offset, count] = header.columns[name];
    // What each number is a multiple of. Views that were stored before there were steps have none.
    const step = header.steps?.[name] ?? 1;
    const stored = new ARRAYS[type](buffer, 4 + length + offset, count);
    if (step === 1) return stored;
    const values = new Float64Array(count);
    for (let row = 0; row < count; row++) values[row] = stored[row] * step;
    return values;
  };
  return { header, column };
}

/** A text that equals the one in `usual` is sent as 0. */
const filledFrom = (texts, usual) => texts.map((text, row) => (text === 0 ? usual[row] : text));

/** @returns {Promise<Profile>} */
export async function readProfile(/** @type {Response} */ response) {
  const { header, column } = await decode(response);
  const { names, shown, labels, symbols } = header.functions;
  const whole = filledFrom(shown, names);
  return {
    ...header,
    metrics: header.metrics.map((metric, index) => ({
      ...metric,
      values: column(`self${index}`),
      baseValues: header.diff && column(`base${index}`),
    })),
    functions: {
      ...header.functions,
      shown: whole,
      labels: filledFrom(labels, whole),
      symbols: filledFrom(symbols, names),
      kinds: column("functionKind"),
      shades: column("shade"),
      isInstruction: column("isInstruction"),
    },
    frames: { functions: column("function"), lines: column("line"), kinds: column("kind") },
    depth: column("depth"),
    frame: column("frame"),
  };
}

/** Each timed metric's rows, by its name. They are sorted by thread, then start. @returns {Promise<Map<string, Times>>} */
export async function readTimes(/** @type {Response} */ response) {
  const { header, column } = await decode(response);
  const fields = ["thread", "node", "start", "duration", "value"];
  const rows = (index) => Object.fromEntries(fields.map((field) => [field, column(field + index)]));
  return new Map(header.metrics.map((name, index) => [name, rows(index)]));
}
