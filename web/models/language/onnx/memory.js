// What the model has read: each layer's keys and values, a row for each token.

const GROWTH_ROWS = 256;
// For the memories that are not in use. One token of the default model takes 57 KB.
const SPARE_BYTES = 200e6;

export class Memory {
  rows = [];
  #stride;
  #tables;

  constructor({ layers, kvHeads, headSize }) {
    this.#stride = kvHeads * headSize;
    this.#tables = Array.from({ length: 2 * layers }, () => new Float32Array());
  }

  get bytes() {
    return this.#tables.length * this.#tables[0].byteLength;
  }

  /** The keys and the values of one layer. */
  of(layer) {
    const end = this.rows.length * this.#stride;
    return this.#tables.slice(2 * layer, 2 * layer + 2).map((table) => table.subarray(0, end));
  }

  /** Puts keys and values after the last row. They count once `rows` has grown. */
  write(layer, ...both) {
    const start = this.rows.length * this.#stride;
    for (const [side, data] of both.entries()) {
      const index = 2 * layer + side;
      if (this.#tables[index].length < start + data.length) {
        const larger = new Float32Array(start + data.length + GROWTH_ROWS * this.#stride);
        larger.set(this.#tables[index].subarray(0, start));
        this.#tables[index] = larger;
      }
      this.#tables[index].set(data, start);
    }
  }

  keep(isKept) {
    const kept = [];
    for (const [from, row] of this.rows.entries()) {
      if (!isKept(row)) continue;
      const to = kept.push(row) - 1;
      if (to === from) continue;
      for (const table of this.#tables) {
        table.copyWithin(to * this.#stride, from * this.#stride, (from + 1) * this.#stride);
      }
    }
    this.rows = kept;
  }

  /** How many of `tokens` it begins with. */
  shares(tokens) {
    const index = this.rows.findIndex(({ token, branch }, at) => branch || token !== tokens[at]);
    return index < 0 ? this.rows.length : index;
  }

  copyFrom(other, length) {
    this.rows = [];
    for (let layer = 0; 2 * layer < this.#tables.length; layer++) {
      this.write(layer, ...other.of(layer).map((data) => data.subarray(0, length * this.#stride)));
    }
    this.rows = other.rows.slice(0, length);
  }
}

/** A memory for each family of cloned sessions, so that a chat and a batch do not undo each other. */
export class Memories {
  #settings;
  #byFamily = new Map(); // least recently used first

  constructor(settings) {
    this.#settings = settings;
  }

  /** The family's memory, holding as much of `tokens` as any memory has. */
  recall(family, tokens) {
    const memory = this.#byFamily.get(family) ?? new Memory(this.#settings);
    let length = memory.shares(tokens);
    for (const other of this.#byFamily.values()) {
      if (other.shares(tokens) > length) memory.copyFrom(other, (length = other.shares(tokens)));
    }
    memory.rows.length = length;
    this.#byFamily.delete(family);
    let spare = [...this.#byFamily.values()].reduce((sum, { bytes }) => sum + bytes, 0);
    for (const [key, { bytes }] of this.#byFamily) {
      if (spare > SPARE_BYTES) this.#byFamily.delete(key);
      spare -= bytes;
    }
    this.#byFamily.set(family, memory);
    return memory;
  }
}
