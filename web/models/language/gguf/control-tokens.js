// Finds a GGUF model's control tokens in its header, since wllama does not tell them.

import { anyOf } from "../messages.js";

const MOST_HEADER_BYTES = 32e6;
const [STRING, ARRAY] = [8, 9];
const BYTES_OF_TYPE = [1, 1, 2, 2, 4, 4, 4, 1, 0, 0, 8, 8, 8];
const [CONTROL, USER_DEFINED] = [3, 4];

/** A pattern that matches each of them. */
export async function controlTokensOf(blob) {
  const header = new DataView(await blob.slice(0, MOST_HEADER_BYTES).arrayBuffer());
  let at = 16; // after the magic, the version and the number of tensors
  const advance = (bytes) => (at += bytes) - bytes;
  const number = (bytes) => header.getUint32(advance(bytes), true);
  // Gives where each of a value's items begins.
  const skip = (type) => {
    const [kind, length] = type === ARRAY ? [number(4), number(8)] : [type, 1];
    return Array.from({ length }, () => advance(BYTES_OF_TYPE[kind] || 8 + header.getUint32(at, true)));
  };
  const textAt = (start) =>
    new TextDecoder().decode(new Uint8Array(header.buffer, start + 8, header.getUint32(start, true)));
  const found = {};
  for (let left = number(8); left > 0; left--) found[textAt(skip(STRING)[0])] = skip(number(4));
  const { "tokenizer.ggml.tokens": tokens = [], "tokenizer.ggml.token_type": types = [] } = found;
  const isControl = (_, id) => types[id] && [CONTROL, USER_DEFINED].includes(header.getInt32(types[id], true));
  return anyOf(tokens.filter(isControl).map(textAt));
}
