// Writes free text, with tool calls in the model's own format.

import { bandsOf, pick, sum } from "./sampling.js";
import { textReader } from "./vocabulary.js";

// A wish for a call that is any weaker is not worth a second look.
const FAINT = 0.01;

/** How likely `token` is to come next. */
export function chanceOf(token, logits) {
  const [[band]] = bandsOf(logits);
  return shareOf(token, band);
}

const shareOf = (wanted, band) => (band.find(({ token }) => token === wanted)?.share ?? 0) / sum(band, ({ share }) => share);

export class ProseWriter {
  done = false;
  #vocabulary;
  #options;
  #readText = textReader();
  #space = "";
  #hasBegun = false;
  #call;
  #callText = "";

  /**
   * `toolFormat` is `ToolFormat` of profiles.py. `beginCall(onToken)` gives the writer of a call's
   * JSON. `isLater` says that the model has answered before. If the user has spoken since,
   * `chanceAlone(token)` says how likely the token would be had that message been the first.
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
    const isFirst = !this.#hasBegun;
    this.#hasBegun = true;
    let candidates = [];
    for (const [band] of bandsOf(logits)) {
      if (toolFormat && (await this.#wantsCall(opening, shareOf(opening, band), isFirst))) {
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

  async #wantsCall(opening, chance, isFirst) {
    const { toolFormat, isLater, chanceAlone } = this.#options;
    if (!(isLater && isFirst)) return chance >= toolFormat.threshold;
    if (chance >= toolFormat.later_threshold) return true;
    return chance >= FAINT && (await chanceAlone?.(opening)) >= toolFormat.threshold;
  }
}
