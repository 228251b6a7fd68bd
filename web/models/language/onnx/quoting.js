// Follows JSON as it is written, and knows whether the value at hand stands in the source text.
//
// Python says what each value should be, in a tree of rules that has the shape of the answer:
//   {fields: {name: rule}, items: rule}     for an object or an array
//   {quote: true, leave, lines}             a stretch of the text
//   {among: name, leave, lines, open}       one of the `[spelling, value, line]` of that name
// `leave` weighs a token that departs from these: 0 forbids it. `lines` has a weight for each line
// of the text. If `open`, a spelling is only the value's beginning. The grammar keeps the JSON
// valid, so nothing here has to. The exception is a number with a mark in it, as in 4,224.00, which
// JSON cannot spell: from its first mark on it is held to the text, and its value is written.

import { bytesOf } from "./vocabulary.js";

const WORD = /^[\p{L}\p{M}]/u;
const DIGIT = /^\p{N}/u;
// Scripts in which a word can begin or end with no space beside it.
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]/u;
const DRAFT_SYMBOLS = 120;
const MARK = /[,' ]/;
const MARKED_DIGITS = /^(?:[,' ](?=\d)|[\d.])*/;

/** The places where a value may begin, for each rule. */
export class Sources {
  #form;
  #symbols;
  #starts = new Map();

  constructor(form) {
    this.#form = form;
  }

  startsFor(rule) {
    if (!this.#starts.has(rule)) {
      const lineWeight = (line) => rule.lines?.[line] ?? 1;
      const starts = rule.among ? this.#listed(rule.among, lineWeight) : this.#stretches(lineWeight);
      this.#starts.set(rule, new Matches(starts));
    }
    return this.#starts.get(rule);
  }

  #listed(name, lineWeight) {
    return this.#form.lists[name].map(([spelling, value, line]) => {
      const source = { symbols: symbolsOf(spelling), value };
      return { source, start: 0, at: 0, due: "", weight: lineWeight(line) };
    });
  }

  #stretches(lineWeight) {
    const { text, nextLine } = this.#form;
    const symbols = (this.#symbols ??= symbolsOf(text.trim()));
    const source = { symbols, gains: [] };
    const starts = [];
    let line = 0;
    for (const [at, { text, endsLine }] of symbols.entries()) {
      if (endsLine) source.gains[at] = nextLine * lineWeight(++line);
      if (text === " " || !isBoundary(symbols, at)) continue;
      starts.push({ source, start: at, at, due: "", weight: lineWeight(line) });
    }
    return starts;
  }
}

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

  /** The likeliest of those that can end here, as `{value, weight}`. */
  ended() {
    const values = this.all.map((match) => ({ value: valueOf(match), weight: match.weight }));
    return values.filter(({ value }) => value !== undefined).sort((a, b) => b.weight - a.weight)[0];
  }

  sharesStart({ all }) {
    return this.all.some((one) => all.some((other) => one.source === other.source && one.start === other.start));
  }
}

/** Each character or run of spaces, with the ways in which a model writes it in a JSON string. */
function symbolsOf(text) {
  const known = new Map();
  return (text.toWellFormed().match(/\s+|[^]/gu) ?? []).map((piece) => {
    if (!known.has(piece)) known.set(piece, symbolOf(piece));
    return known.get(piece);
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
  const gain = source.gains?.[at] ?? 1;
  return spellings.map((spelling) => ({ ...match, at: at + 1, due: spelling.slice(1), weight: weight * gain }));
}

/** The value that a match stands for, or undefined if it cannot end here. */
function valueOf({ source: { symbols, value }, start, at, due }) {
  if (due || at === start) return undefined;
  if (value !== undefined) return at === symbols.length ? value : undefined;
  if (symbols[at - 1].text === " " || !isBoundary(symbols, at)) return undefined;
  return symbols.slice(start, at).map(({ text }) => text).join("");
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
  left = false;

  constructor(sources, rule) {
    this.#sources = sources;
    this.rule = rule;
  }

  after(bytes) {
    const next = Object.assign(new Cursor(this.#sources), this, { output: "", weight: 1, closed: false, left: false });
    const marked = this.markedPart(bytes);
    for (const byte of marked) next.#inValue(byte);
    for (const byte of bytes.slice(marked.length)) next.#step(byte);
    return next;
  }

  /** The beginning of `bytes` that goes on with a number, from that number's first mark. */
  markedPart(bytes) {
    const isMarked = this.#isPastMark || this.expectsMark(bytes[0]);
    return isMarked ? MARKED_DIGITS.exec(bytes)[0] : "";
  }

  /** Whether the text has the number so far with `mark` after it, and then more digits. */
  expectsMark(mark = "") {
    const isMark = this.inside === "number" && mark.length === 1 && MARK.test(mark);
    return isMark && Boolean(this.matches?.after(mark).all.length);
  }

  /** The same place, weighed for a mark that may be in the number or after it. */
  awaiting(mark) {
    const within = this.matches.after(mark).weight / this.matches.weight;
    return Object.assign(this.after(""), { weight: Math.max(within, this.after(mark).weight) });
  }

  get #isPastMark() {
    return this.inside === "number" && MARK.test(this.held);
  }

  /** Whether it is within a value that is still in the text. */
  get isQuoting() {
    return Boolean(this.matches) && this.held.length > (this.inside === "string" ? 1 : 0);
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
    const starts = (this.rule?.quote || this.rule?.among) && this.#sources.startsFor(this.rule);
    this.matches = starts?.all?.length ? starts : undefined;
    if (this.inside === "number") this.#inValue(byte);
    else if (this.matches) this.held = byte;
    else this.output += byte;
  }

  #inValue(byte) {
    this.held += byte;
    if (this.matches && !(this.rule.open && this.matches.ended())) {
      const next = this.matches.after(byte);
      this.#weigh(next.all.length ? next : undefined);
      if (next.all.length) return void (this.matches = next);
    }
    this.output += this.held;
    this.held = "";
    this.matches = undefined;
  }

  #close(quote) {
    const ended = this.matches?.ended();
    if (this.matches) this.#weigh(ended);
    // The text's own spelling, or the converted value, takes the place of what the model wrote.
    const value = ended && (quote ? bytesOf(JSON.stringify(ended.value)) : ended.value);
    this.output += value ?? this.held + quote;
    this.closed = true;
    this.matches = undefined;
    this.inside = this.held = "";
  }

  #weigh(remaining) {
    const leave = this.#isPastMark ? 0 : this.rule.leave;
    this.weight *= remaining ? remaining.weight / this.matches.weight : leave;
    this.left ||= !remaining;
  }
}
