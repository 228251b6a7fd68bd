// Writes one JSON value: within its grammar, and from the source text where its rule says so.

import { constraintRefused } from "../../shared/errors.js";
import { bandsOf, pick, sum } from "./sampling.js";
import { textReader } from "./vocabulary.js";

const FIRST_DRAFT = 3;
const LONGEST_DRAFT = 24;
const AFTER_A_VALUE = /^[,}\]\s]/;
// Tokens that are this much less likely than the best allowed one hardly change any sum.
const NEGLIGIBLE = 0.05;
const MINOR = 0.002;
// How far a weight is expected to lift a token.
const MOST_GAIN = 10;
// A way that the model did not go is reported if it was at least this likely.
const LEAST_FORK = 0.002;
// A quotation ends once it is this much less likely than a shorter one that it has passed.
const HOPELESS = 0.005;

export class JsonWriter {
  done = false;
  /** How likely the model was to write null, whether or not it may. */
  nullChance;
  #vocabulary;
  #matcher;
  #cursor;
  #lead;
  #options;
  #readText = textReader();
  #guess = [];
  #quoted = 0;
  #likelihood = 1;
  #bestEnding = 0;

  /**
   * `lead` is the space that comes before the value. `onToken` gets the answer's next text, which
   * may be empty, and `{probability, places, forks}`: the model's probability for the choice, where
   * the text has the value that it closed, and the other choices. The value is given up, unwritten,
   * if null is likelier than `mostNull`.
   */
  constructor(vocabulary, matcher, cursor, options) {
    this.#vocabulary = vocabulary;
    this.#matcher = matcher;
    this.#cursor = cursor;
    this.#lead = options.lead ?? "";
    this.#options = options;
  }

  /** Takes the tokens that the schema forces. */
  forced() {
    this.#guess = this.#vocabulary.encode(this.#lead + this.#matcher.forced());
    if (this.#options.mostNull && this.nullChance === undefined) return [];
    // The last may merge with what follows it, as ` "` and `(` do, so the model has a say in it.
    const sure = this.#guess.splice(0, this.#guess.length - 1);
    for (const token of sure) this.#take(this.#judge(token), { probability: 1, forks: [] });
    return sure;
  }

  /** The tokens that probably come next. The longer a quotation has gone on, the more of them. */
  draft() {
    if (!this.#cursor.isQuoting) return this.#guess;
    const length = Math.min(LONGEST_DRAFT, Math.max(FIRST_DRAFT, 2 * this.#quoted));
    return this.#vocabulary.encode(this.#cursor.restOfLine()).slice(0, length);
  }

  async choose(logits) {
    const { candidates, allowed, nullChance } = await this.#survey(logits);
    if (this.nullChance === undefined) {
      this.nullChance = nullChance;
      this.done = nullChance > this.#options.mostNull;
      if (this.done) return undefined;
    }
    if (!candidates.length) throw constraintRefused();
    // Tokens that differ only in case, or in what follows the value, are one choice.
    const ends = ({ cursor, finished }) => cursor.closed || finished;
    const [ending, goingOn] = [candidates.filter(ends), candidates.filter((each) => !ends(each))];
    const [toEnd, toGoOn] = [ending, goingOn].map((group) => sum(group, ({ score }) => score));
    const isHopeless = toEnd && this.#likelihood < this.#bestEnding * HOPELESS;
    const group = toEnd > toGoOn || isHopeless ? ending : goingOn;
    const chosen = pick(group, this.#options);
    const others = candidates.filter((each) => each !== chosen).sort((a, b) => b.share - a.share);
    const [{ probability }, ...forks] = choicesAmong([chosen, ...others], allowed);
    const endings = forks.filter(({ ended }) => ended).map((each) => each.probability * this.#likelihood);
    this.#bestEnding = chosen.cursor.isQuoting ? Math.max(this.#bestEnding, ...endings) : 0;
    this.#likelihood = chosen.cursor.isQuoting ? this.#likelihood * probability : 1;
    this.#take(chosen, { probability, forks: forks.filter((each) => each.probability >= LEAST_FORK) });
    return chosen.token;
  }

  /** The tokens that may come next, down to where the rest cannot matter. */
  async #survey(logits) {
    const mayBegin = await this.#matcher.firstBytes();
    const isOpen = this.#lead || this.#matcher.try("").complete;
    const candidates = [];
    let [allowed, nulls, all, best] = [0, 0, 0, 0];
    for (const [band, floor] of bandsOf(logits)) {
      for (const { token, share } of band) {
        const bytes = this.#vocabulary.bytes[token] ?? "";
        all += share;
        if (/^ ?null$/.test(bytes)) nulls += share;
        if (bytes && !isOpen && !mayBegin(bytes.charCodeAt(0))) continue;
        // The grammar is the slow judge, so it is not asked about what could not matter.
        if (share < MINOR && share * this.#cursor.after(bytes).weight < best * NEGLIGIBLE) continue;
        const candidate = this.#judge(token);
        if (!candidate) continue;
        allowed += share;
        const score = share * candidate.cursor.weight;
        if (score) candidates.push({ ...candidate, share, score });
        best = Math.max(best, score);
      }
      if (best * NEGLIGIBLE > floor * (this.#cursor.matches ? MOST_GAIN : 1)) break;
    }
    return { candidates, allowed, nullChance: nulls / all };
  }

  /** What writing `token` would do, or undefined if the grammar forbids it. */
  #judge(token) {
    const isStop = this.#options.stopTokens.includes(token);
    const whole = isStop ? this.#lead + "\n" : this.#vocabulary.bytes[token];
    if (!whole?.startsWith(this.#lead)) return undefined;
    const offered = whole.slice(this.#lead.length);
    const { length, complete } = this.#matcher.try(offered);
    const [bytes, rest] = [offered.slice(0, length), offered.slice(length)];
    if (rest && !(complete && AFTER_A_VALUE.test(rest))) return undefined;
    // Only a number needs what follows it to show that it has ended.
    const finished = complete && (Boolean(rest) || /\D$/.test(bytes));
    const cursor = this.#cursor.after(bytes + (finished ? " " : ""));
    if (finished) cursor.output = cursor.output.slice(0, -1);
    return { token, bytes, cursor, finished };
  }

  #take({ bytes, cursor, finished }, choice) {
    this.#matcher.take(bytes);
    this.#lead = "";
    this.#cursor = cursor;
    this.#quoted = cursor.isQuoting ? this.#quoted + 1 : 0;
    this.done = finished;
    this.#options.onToken(this.#readText(cursor.output), { ...choice, places: cursor.quoted?.places });
  }
}

/** Each as `{probability, places, ended}`, or outside the text with the `text` that it adds. */
function choicesAmong(candidates, allowed) {
  const groups = [];
  for (const candidate of candidates) {
    const group = groups.find(([first]) => isAlike(candidate, first));
    if (group) group.push(candidate);
    else if (!groups.length || candidate.share / allowed >= LEAST_FORK / 4) groups.push([candidate]);
  }
  return groups.map((group) => {
    const [{ cursor }] = group;
    const places = (cursor.quoted ?? (cursor.isQuoting ? cursor.matches : undefined))?.places;
    const probability = Math.min(1, sum(group, ({ share }) => share) / allowed);
    return { probability, places, ended: cursor.closed, text: places ? undefined : textReader()(cursor.output) };
  });
}

function isAlike(one, other) {
  const [a, b] = [one.cursor, other.cursor];
  if (b.closed) return a.closed && valueIn(a.output) === valueIn(b.output);
  if (b.isQuoting) return a.isQuoting && a.matches.sharesStart(b.matches);
  return one.bytes.toLowerCase() === other.bytes.toLowerCase();
}

const valueIn = (output) => output.replace(/(?<=")(?:[,}\]\s]+"?)?$|[,}\]\s]+$/, "");
