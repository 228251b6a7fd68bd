// The models that this site's model.json lists, each as `{name, size, url, parts, slot}`.
// A slot in the browser's cache outlasts a URL, so a model's next version takes this one's place.

import { unusable } from "./errors.js";
import { get, refused } from "./requests.js";

const MANIFEST = new URL("../../model.json", import.meta.url).href;
const MODELS = new URL("models/", MANIFEST).href;

export async function siteModel() {
  return listed(await readManifest(), MANIFEST, "This site's model");
}

export async function siteEmbeddingModel() {
  const manifest = await readManifest("embedding");
  return listed(manifest?.embedding, `${MANIFEST}#embedding`, "This site's embedding model");
}

/** The other language models that a visitor may choose. */
export async function siteChoices() {
  return choices(await readManifest("choices"));
}

/** The site's language model at `url`, if it has one there. */
export async function modelAt(url) {
  if (!url.startsWith(MODELS)) return undefined;
  const manifest = await readManifest("none").catch(() => null);
  const main = manifest?.url ? [listed(manifest, MANIFEST)] : [];
  return [...main, ...choices(manifest)].find((model) => model.url === url);
}

function choices(manifest) {
  return (manifest?.choices ?? []).map((choice, _, all) => {
    const namesakes = all.filter(({ name }) => name === choice.name);
    return listed(choice, `${MANIFEST}#choice/${namesakes.indexOf(choice)}/${choice.name}`);
  });
}

function listed(entry, slot, title) {
  if (entry?.reason) throw unusable(title, `is not ready. ${entry.reason}`);
  if (!entry?.url) return null;
  const [url, parts] = [entry.url, entry.parts].map((name) => name && new URL(name, MANIFEST).href);
  return { name: entry.name, size: entry.size, url, parts, slot };
}

/** `pagelm serve` answers once it has looked up the models of `role`, by default the main one. */
async function readManifest(role) {
  const response = await get(role ? `${MANIFEST}?for=${role}` : MANIFEST, { cache: "no-cache" });
  if (response.status === 404) return null;
  if (!response.ok) throw await refused(MANIFEST, response);
  // Some hosts answer for a missing file with their front page.
  return response.json().catch(() => null);
}
