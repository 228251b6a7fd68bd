// From a text's tokens to the windows that a model reads, and from their states to one vector.

/** Each takes the state of every token. */
export const POOLINGS = {
  cls: ([first]) => first,
  max: (rows) => rows[0].map((_, at) => Math.max(...rows.map((row) => row[at]))),
  mean: (rows) => rows[0].map((_, at) => rows.reduce((sum, row) => sum + row[at], 0) / rows.length),
};

/**
 * BERT's tokenizer puts one marker before a text and one after, and every window gets both, and
 * the `prefix` that the model was trained with.
 * Windows are of even length, so that the last is no scrap without context.
 */
export function* windows(ids, size, prefix = []) {
  const text = ids.slice(1, -1);
  const count = Math.ceil(text.length / (size - 2 - prefix.length)) || 1;
  const edge = (index) => Math.floor((index * text.length) / count);
  for (let index = 0; index < count; index++) {
    yield [ids[0], ...prefix, ...text.slice(edge(index), edge(index + 1)), ids.at(-1)];
  }
}

/** The direction of the weighted mean of `parts`, which are `{vector, weight}`. */
export function unitSum(parts) {
  const sum = new Float64Array(parts[0].vector.length);
  for (const { vector, weight } of parts) {
    for (let at = 0; at < sum.length; at++) sum[at] += weight * vector[at];
  }
  const length = Math.hypot(...sum);
  return sum.map((value) => value / length);
}
