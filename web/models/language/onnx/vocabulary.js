// Between text and tokens: the model's own tokenizer and chat template.

import { anyOf } from "../messages.js";

// Stands inside a control token's spelling, and so keeps it text. No well-formed text holds it.
const SEAM = "\ud800";
// Past this a text cannot fit any window, and its length is estimated from its beginning.
const MOST_CHARACTERS_COUNTED = 200_000;

export class Vocabulary {
  /** For each token its bytes, one to a character. A control token has none. */
  bytes = [];
  #tokenizer;
  #template;
  #marks = {};
  #controls;
  #controlPattern;

  constructor({ Tokenizer, Template }, definition, config) {
    this.#tokenizer = new Tokenizer(definition, config);
    this.#template = new Template(config.chat_template);
    for (const [name, value] of Object.entries(config)) {
      if (name.endsWith("_token")) this.#marks[name] = value?.content ?? value;
    }
    this.#controls = new Map(definition.added_tokens.map(({ content, id }) => [content, id]));
    this.#controlPattern = anyOf([...this.#controls.keys()]);
    const byteOf = byteLevelAlphabet();
    for (const [spelling, id] of Object.entries(definition.model.vocab)) {
      if (this.#controls.has(spelling)) continue;
      this.bytes[id] = Array.from(spelling, (symbol) => byteOf.get(symbol)).join("");
    }
  }

  control(spelling) {
    return this.#controls.get(spelling);
  }

  /** Text that spells a control token stays text. */
  encode(text) {
    return this.#encode(this.#sealed(text));
  }

  /** The tokens of a conversation, ready for the model's answer if `open`. */
  encodeChat(conversation, { open }) {
    return this.#encode(this.#render(conversation, open));
  }

  count(conversation, { open }) {
    const text = this.#render(conversation, open);
    const counted = text.slice(0, MOST_CHARACTERS_COUNTED);
    return text ? Math.round((this.#encode(counted).length * text.length) / counted.length) : 0;
  }

  #render({ messages, tools }, open) {
    if (!messages.length && !tools) return "";
    const seal = (_, value) => (typeof value === "string" ? this.#sealed(value) : value);
    const first = messages.length ? [] : [{ role: "system", content: "" }];
    const sealed = JSON.parse(JSON.stringify({ messages: [...first, ...messages], tools }), seal);
    const text = this.#template.render({ ...this.#marks, ...sealed, add_generation_prompt: open });
    return text.replace(/(?<=[^\\])\\ud800/g, SEAM); // as the template's `tojson` spells it
  }

  #sealed(text) {
    return text.toWellFormed().replace(this.#controlPattern, (mark) => mark[0] + SEAM + mark.slice(1));
  }

  #encode(text) {
    const options = { add_special_tokens: false };
    return text.split(/\ud800/u).flatMap((piece) => this.#tokenizer.encode(piece, options).ids);
  }
}

const encoder = new TextEncoder();

/** The UTF-8 of `text`, one byte to a character. */
export const bytesOf = (text) => Array.from(encoder.encode(text), (byte) => String.fromCharCode(byte)).join("");

/** Turns such bytes back into text, holding back a character that is not whole yet. */
export function textReader() {
  const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
  return (bytes) => decoder.decode(Uint8Array.from(bytes, (byte) => byte.charCodeAt(0)), { stream: true });
}

/** A byte-level vocabulary spells the bytes that do not print as the characters from 256 on. */
function byteLevelAlphabet() {
  const alphabet = new Map();
  for (let byte = 0, next = 256; byte < 256; byte++) {
    const prints = (byte > 32 && byte < 127) || (byte > 160 && byte !== 173);
    alphabet.set(String.fromCharCode(prints ? byte : next++), String.fromCharCode(byte));
  }
  return alphabet;
}
