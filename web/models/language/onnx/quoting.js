// Follows JSON as it is written, and knows whether the value at hand stands in the source text.
//
// Python says what each value should be, in a tree of rules that has the shape of the answer:
//   {fields: {name: rule}, items: rule}     for an object or an array
//   {quote: true, leave}                    a stretch of one of the passages
//   {among: name, leave, outside}           one of the `[spelling, start, end]` of that name
// Each such value is a JSON string, also a number: JSON cannot spell 4,224.00 as the text does.
// `leave` weighs a token that departs from these: 0 forbids it. `outside` has the only characters
// that a value may then consist of. The grammar keeps the JSON valid, so nothing here has to.
// Offsets count code points, as Python does.

import { bytesOf } from "./vocabulary.js";

const WORD = /^[\p{L}\p{M}]/u;
const DIGIT = /^\p{N}/u;
// Scripts in which a word can begin or end with no space beside it.
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]/u;
const DRAFT_SYMBOLS = 120;
const MOST_PLACES = 64;

/** The places where a value may begin, for each rule. */
export class Sources {
  #request;
  #starts = new Map();

  /** `request` has `passages`, each `{text, start}`, the `lists`, and the weight of a `nextLine`. */
  constructor(request) {
    this.#request = request;
  }

  startsFor({ among }) {
    if (!this.#starts.has(among)) this.#starts.set(among, new Matches(among ? this.#listed(among) : this.#stretches()));
    return this.#starts.get(among);
  }

  #listed(name) {
    return this.#request.lists[name].map(([spelling, ...place]) => matchAt({ symbols: symbolsOf(spelling), place }, 0));
  }

  #stretches() {
    const { passages, nextLine } = this.#request;
    return passages.flatMap(({ text, start }) => {
      const source = { symbols: symbolsOf(text, start), nextLine };
      const begins = (at) => source.symbols[at].text !== " " && isBoundary(source.symbols, at);
      return [...source.symbols.keys()].filter(begins).map((at) => matchAt(source, at));
    });
  }
}

const matchAt = (source, start) => ({ source, start, at: start, due: "", weight: 1 });

/**
 * The stretches that a value could still be. Each has covered `symbols[start:at]` of its source,
 * but for the bytes `due`.
 */
class Matches {
  #next = new Map();

  constructor(all) {
    this.all = all;
    this.weight = all.reduce((most, { weight }) => Math.max(most, weight), 0);
  }

  after(byte) {
    if (!this.#next.has(byte)) this.#next.set(byte, new Matches(this.all.flatMap((match) => advanced(match, byte))));
    return this.#next.get(byte);
  }

  /** Those that can end here, if any can. */
  ended() {
    const all = this.all.filter(canEnd);
    return all.length ? new Matches(all) : undefined;
  }

  /** What each has covered, as `[start, end]` in the text. */
  get places() {
    const placeOf = ({ source: { place, symbols }, start, at }) => place ?? [symbols[start].start, symbols[at - 1]?.end ?? 0];
    return this.all.slice(0, MOST_PLACES).map(placeOf);
  }

  /** The text's own spelling of the first. */
  get spelling() {
    const [{ source, start, at }] = this.all;
    return source.symbols.slice(start, at).map(({ text }) => text).join("");
  }

  sharesStart({ all }) {
    return this.all.some((one) => all.some((other) => one.source === other.source && one.start === other.start));
  }
}

/** Each character or run of spaces, with the ways in which a model writes it in a JSON string. */
function symbolsOf(text, end = 0) {
  const known = new Map();
  return (text.toWellFormed().match(/\s+|[^]/gu) ?? []).map((piece) => {
    if (!known.has(piece)) known.set(piece, symbolOf(piece));
    return { ...known.get(piece), start: end, end: (end += [...piece].length) };
  });
}

function symbolOf(piece) {
  if (/[\r\n]/.test(piece)) return { text: " ", endsLine: true, spellings: [" ", ", ", "\\n"] };
  if (!piece.trim()) return { text: " ", spellings: [" "] };
  const cases = [piece, piece.toLowerCase(), piece.toUpperCase()];
  const spellings = cases.map((each) => bytesOf(JSON.stringify(each).slice(1, -1)));
  const escaped = piece.replace(/[^\0-\x7f]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
  return { text: piece, spellings: [...new Set(escaped === piece ? spellings : [...spellings, escaped])] };
}

function isBoundary(symbols, at) {
  if (at === 0 || at === symbols.length) return true;
  const pair = [symbols[at - 1].text, symbols[at].text];
  const alike = [WORD, DIGIT].some((kind) => pair.every((text) => kind.test(text)));
  return !alike || UNSPACED.test(pair.join(""));
}

function advanced(match, byte) {
  const { source, at, due, weight } = match;
  if (due) return due[0] === byte ? [{ ...match, due: due.slice(1) }] : [];
  const spellings = source.symbols[at]?.spellings.filter((spelling) => spelling[0] === byte) ?? [];
  const gain = source.symbols[at]?.endsLine ? (source.nextLine ?? 1) : 1;
  return spellings.map((spelling) => ({ ...match, at: at + 1, due: spelling.slice(1), weight: weight * gain }));
}

function canEnd({ source: { symbols, place }, start, at, due }) {
  if (due || at === start) return false;
  return place ? at === symbols.length : symbols[at - 1].text !== " " && isBoundary(symbols, at);
}

/** A place in the answer. It never changes, so that many tokens can be tried from it. */
export class Cursor {
  #sources;
  rule;
  outer = null; // the object or array that it is in, as {rule, isObject, outer}
  inside = ""; // "key", "string", "number", or "" between them
  expectsKey = false;
  escaped = false;
  held = ""; // the bytes of a key, or of a value that may yet be respelled
  matches; // none, once the value has left the text
  // What the last step did:
  output = ""; // the answer's next bytes
  weight = 1;
  closed = false;
  wasQuoting = false;
  quoted; // the matches of the value that it closed

  constructor(sources, rule) {
    this.#sources = sources;
    this.rule = rule;
  }

  after(bytes) {
    const last = { output: "", weight: 1, closed: false, quoted: undefined, wasQuoting: this.isQuoting };
    const next = Object.assign(new Cursor(this.#sources), this, last);
    for (const byte of bytes) next.#step(byte);
    return next;
  }

  /** Whether it is within a value that is still in the text. */
  get isQuoting() {
    return Boolean(this.matches) && this.held.length > 1;
  }

  /** How the source goes on from here, to the end of its line. */
  restOfLine() {
    const match = this.matches.all.filter(({ due }) => !due).sort((a, b) => b.weight - a.weight)[0];
    const rest = match?.source.symbols.slice(match.at, match.at + DRAFT_SYMBOLS) ?? [];
    const end = rest.findIndex(({ endsLine }) => endsLine);
    const line = rest.slice(0, end < 0 ? undefined : end).map(({ text }) => text);
    return JSON.stringify(line.join("")).slice(1, -1);
  }

  #step(byte) {
    if (this.inside === "number" && !/[\d.eE+-]/.test(byte)) this.#close("");
    if (!this.inside) return this.#between(byte);
    const ends = byte === '"' && !this.escaped;
    this.escaped = byte === "\\" && !this.escaped;
    if (this.inside === "key") return this.#inKey(byte, ends);
    return ends ? this.#close(byte) : this.#inValue(byte);
  }

  #between(byte) {
    if (byte === '"' && this.expectsKey) {
      this.inside = "key";
    } else if (/["\d-]/.test(byte)) {
      return this.#open(byte);
    } else if (byte === "{" || byte === "[") {
      this.outer = { rule: this.rule, isObject: byte === "{", outer: this.outer };
    } else if (byte === "}" || byte === "]") {
      this.outer = this.outer?.outer;
    }
    if ("{[,".includes(byte)) this.rule = this.outer?.rule?.items;
    if ("{[,:}]".includes(byte)) this.expectsKey = "{,".includes(byte) && Boolean(this.outer?.isObject);
    this.output += byte;
  }

  #inKey(byte, ends) {
    this.output += byte;
    this.held += byte;
    if (!ends) return;
    const fields = Object.entries(this.outer.rule?.fields ?? {});
    this.rule = fields.find(([name]) => bytesOf(JSON.stringify(name).slice(1)) === this.held)?.[1];
    this.inside = this.held = "";
  }

  #open(byte) {
    this.inside = byte === '"' ? "string" : "number";
    const starts = byte === '"' && (this.rule?.quote || this.rule?.among) && this.#sources.startsFor(this.rule);
    this.matches = starts?.all?.length ? starts : undefined;
    if (this.matches) this.held = byte;
    else this.output += byte;
  }

  #inValue(byte) {
    this.held += byte;
    if (this.matches) {
      const next = this.matches.after(byte);
      this.#weigh(next.all.length ? next : undefined);
      if (next.all.length) return void (this.matches = next);
    }
    const outside = this.rule?.outside;
    if (outside && ![...this.held.replace(/^"/, "")].every((each) => outside.includes(each))) this.weight = 0;
    this.output += this.held;
    this.held = "";
    this.matches = undefined;
  }

  #close(quote) {
    this.quoted = this.matches?.ended();
    if (this.matches) this.#weigh(this.quoted);
    // A listed spelling is never cut short.
    if (this.matches && !this.quoted && this.rule.among) this.weight = 0;
    this.output += this.quoted ? bytesOf(JSON.stringify(this.quoted.spelling)) : this.held + quote;
    this.closed = true;
    this.matches = undefined;
    this.inside = this.held = "";
  }

  #weigh(remaining) {
    // A quotation that has begun is not garbled or translated halfway.
    const leave = this.rule.quote && this.wasQuoting ? 0 : this.rule.leave;
    this.weight *= remaining ? remaining.weight / this.matches.weight : leave;
  }
}
