// The grammar that holds an answer to a JSON Schema.

import { constraintRefused } from "../../shared/errors.js";

const MOST_KEPT = 16;
const grammars = new Map();

/**
 * Given a schema, llama.cpp allows a code fence and twenty tabs between any two tokens, and a
 * small model spends most of its time on them. So its grammar is borrowed, and that rule replaced.
 */
export async function compactGrammar(wllama, schema) {
  const key = JSON.stringify(schema);
  if (!grammars.has(key)) {
    // It shows the grammar only in the report on a request, so this is the shortest there is.
    const request = { prompt: " ", max_tokens: 1, json_schema: schema, verbose: true };
    const report = await wllama.createCompletion(request).catch(() => {
      throw constraintRefused();
    });
    const { grammar } = report.__verbose.generation_settings;
    if (grammars.size === MOST_KEPT) grammars.delete(grammars.keys().next().value);
    grammars.set(key, grammar.replace(/^space ::= .*$/m, 'space ::= " "?'));
  }
  return grammars.get(key);
}
