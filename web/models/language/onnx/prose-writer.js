// Writes free text, with tool calls in the model's own format.

import { bandsOf, pick, sum } from "./sampling.js";
import { textReader } from "./vocabulary.js";

export class ProseWriter {
  done = false;
  #vocabulary;
  #options;
  #readText = textReader();
  #space = "";
  #call;
  #callText = "";

  /**
   * `toolFormat` is `{open, close, threshold}`: a call is begun only if the model gives `open` that
   * probability. `beginCall(onToken)` gives the writer of a call's JSON.
   */
  constructor(vocabulary, options) {
    this.#vocabulary = vocabulary;
    this.#options = options;
  }

  forced() {
    if (!this.#call?.done) return this.#call?.forced() ?? [];
    const { onCall, toolFormat } = this.#options;
    onCall(JSON.parse(this.#callText));
    [this.#call, this.#callText] = [undefined, ""];
    return [this.#vocabulary.control(toolFormat.close)];
  }

  draft() {
    return this.#call?.draft() ?? [];
  }

  async choose(logits) {
    if (this.#call) return this.#call.choose(logits);
    const { stopTokens, toolFormat, beginCall, onText } = this.#options;
    const opening = toolFormat && this.#vocabulary.control(toolFormat.open);
    let candidates = [];
    for (const [band] of bandsOf(logits)) {
      const wish = band.find(({ token }) => token === opening);
      if (wish && wish.share / sum(band, ({ share }) => share) >= toolFormat.threshold) {
        this.#space = "";
        this.#call = await beginCall((text) => (this.#callText += text));
        return opening;
      }
      candidates = band.filter(({ token }) => this.#vocabulary.bytes[token] || stopTokens.includes(token));
      if (candidates.length) break;
    }
    const { token } = pick(candidates.map(({ token, share }) => ({ token, score: share })), this.#options);
    this.done = stopTokens.includes(token);
    // Space is held back, since the format puts a line break between calls.
    const text = this.#space + this.#readText(this.#vocabulary.bytes[token] ?? "");
    this.#space = text.trim() ? "" : text;
    if (text.trim()) onText(text);
    return token;
  }
}
