// Tells a model from any other file by its first bytes.

import { isBundle, MAGIC as BUNDLE_MAGIC } from "./bundle.js";
import { unusable } from "./errors.js";

const GGUF_MAGIC = "GGUF";

export const MAGIC_BYTES = Math.max(BUNDLE_MAGIC.length, GGUF_MAGIC.length);

/** Gives `blob` back, if it begins as a model does. */
export async function checkMagic(blob, name) {
  const isGguf = (await blob.slice(0, GGUF_MAGIC.length).text()) === GGUF_MAGIC;
  if (isGguf || (await isBundle(blob))) return blob;
  const advice = "Name the file itself, not a page about it";
  throw unusable(name, `is not a GGUF model or a .pagelm file. ${advice}`);
}
