// The model's arithmetic: tokens in, logits out. `_site/models/decoder_graphs.py` makes the graphs.

// A larger batch is no faster, and a layer must end soon for a Stop to be noticed.
const BATCH = 128;
const HIDDEN_FROM_VIEW = -1e30;

export class Network {
  #ort;
  #settings;
  #vocabulary;
  #layers = [];

  static async load(ort, settings, members) {
    const open = async (name) => ort.InferenceSession.create(await members.get(name).arrayBuffer());
    const network = new Network();
    network.#ort = ort;
    network.#settings = settings;
    network.#vocabulary = await open("vocabulary.onnx");
    for (let index = 0; index < settings.layers; index++) {
      network.#layers.push(await open(`layer-${index}.onnx`));
    }
    return network;
  }

  /**
   * Adds `rows`, each `{token, position, branch}`, to `memory`, and gives the last layer's state
   * for those that are `wanted`. A row sees the prompt, which is branch 0, and its own branch.
   */
  async read(memory, rows, pause) {
    const { width } = this.#settings;
    const states = [];
    for (let start = 0; start < rows.length; start += BATCH) {
      const batch = rows.slice(start, start + BATCH);
      const hidden = await this.#readBatch(memory, batch, pause);
      for (const [index, { wanted }] of batch.entries()) {
        if (wanted) states.push(hidden.subarray(index * width, (index + 1) * width));
      }
    }
    return states;
  }

  /** For each state, a score for every token that could come next. */
  async logits(states) {
    const { width, vocabularySize: size } = this.#settings;
    const hidden = new Float32Array(states.length * width);
    states.forEach((state, index) => hidden.set(state, index * width));
    const { logits } = await this.#lookUp([], hidden);
    return states.map((_, index) => logits.data.subarray(index * size, (index + 1) * size));
  }

  async #readBatch(memory, batch, pause) {
    const { Tensor } = this.#ort;
    const { kvHeads, headSize } = this.#settings;
    const past = memory.rows.length;
    const all = [...memory.rows, ...batch];
    const visible = new Float32Array(batch.length * all.length).fill(HIDDEN_FROM_VIEW);
    for (const [index, { branch }] of batch.entries()) {
      for (let other = 0; other <= past + index; other++) {
        const seen = all[other].branch;
        if (seen === 0 || seen === branch) visible[index * all.length + other] = 0;
      }
    }
    const mask = new Tensor(visible, [batch.length, all.length]);
    const positions = new Tensor(Float32Array.from(batch, ({ position }) => position));
    const tokens = batch.map(({ token }) => token);
    let hidden = (await this.#lookUp(tokens, new Float32Array())).embeddings;
    for (const [index, layer] of this.#layers.entries()) {
      await pause();
      const [keys, values] = memory.of(index).map((data) => new Tensor(data, [past, kvHeads, headSize]));
      const result = await layer.run({ hidden, keys, values, mask, positions });
      memory.write(index, result.new_keys.data, result.new_values.data);
      hidden = result.next_hidden;
    }
    memory.rows = all; // Only now, so that an abort leaves no half-read rows.
    return hidden.data;
  }

  #lookUp(tokens, hidden) {
    const { Tensor } = this.#ort;
    const { width } = this.#settings;
    return this.#vocabulary.run({
      tokens: new Tensor(Int32Array.from(tokens)),
      hidden: new Tensor(hidden, [hidden.length / width, width]),
    });
  }
}
