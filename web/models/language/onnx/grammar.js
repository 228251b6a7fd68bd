// Holds an answer to a JSON Schema, with XGrammar.
//
// XGrammar is given a vocabulary of single bytes, and asked about the few tokens that the model
// favours. With the model's own vocabulary it judges all 100,000 in advance, which takes nine
// seconds for one `maxLength`.

import { constraintRefused } from "../../shared/errors.js";

const END = 256;
const MOST_KEPT = 64;

export class Grammars {
  #xgrammar;
  #compiler;
  #compiled = new Map();

  static async load(xgrammar) {
    const bytes = Array.from({ length: END }, (_, byte) => byte.toString(16).toUpperCase());
    const tokens = [...bytes.map((digits) => `<0x${digits.padStart(2, "0")}>`), "</s>"];
    const { GrammarCompiler, TokenizerInfo } = xgrammar;
    const info = await TokenizerInfo.createTokenizerInfo(tokens, "byte_fallback", false, END + 1, [END]);
    const grammars = new Grammars();
    grammars.#xgrammar = xgrammar;
    grammars.#compiler = await GrammarCompiler.createGrammarCompiler(info, false);
    return grammars;
  }

  /** The caller must `dispose` of it. */
  async matcher(schema) {
    const key = JSON.stringify(schema);
    const compiled = this.#compiled.get(key) ?? (await this.#compile(key));
    this.#compiled.delete(key);
    this.#compiled.set(key, compiled);
    if (this.#compiled.size > MOST_KEPT) {
      const [[oldest, unused]] = this.#compiled;
      this.#compiled.delete(oldest);
      unused.dispose();
    }
    return new Matcher(await this.#xgrammar.GrammarMatcher.createGrammarMatcher(compiled));
  }

  async #compile(schema) {
    try {
      // One line, with the spaces that models are used to. It leaves no room to loop on whitespace.
      return await this.#compiler.compileJSONSchema(schema, false, -1, [", ", ": "], true);
    } catch {
      throw constraintRefused();
    }
  }
}

class Matcher {
  #matcher;

  constructor(matcher) {
    this.#matcher = matcher;
  }

  /** The text that must come next. */
  forced() {
    // It may end inside a character, which then arrives damaged.
    return /^[\0-\x7f]*/.exec(this.#matcher.findJumpForwardString())[0];
  }

  /** How many of `bytes` may come next, and whether the value is complete after those. */
  try(bytes) {
    const length = this.take(bytes);
    const complete = this.#matcher.acceptToken(END);
    if (length + complete) this.#matcher.rollBack(length + complete);
    return { length, complete };
  }

  take(bytes) {
    let length = 0;
    while (length < bytes.length && this.#matcher.acceptToken(bytes.charCodeAt(length))) length++;
    return length;
  }

  /** Says of a byte whether it may come next. */
  async firstBytes() {
    const mask = await this.#matcher.getNextTokenBitmask();
    return (byte) => Boolean(mask[byte >> 5] & (1 << (byte & 31)));
  }

  dispose() {
    this.#matcher.dispose();
  }
}
