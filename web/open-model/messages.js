// The Prompt API's messages as llama.cpp takes them, and a guess at their length.

const ROLES = ["system", "user", "assistant"];
const TOKENS_AROUND_A_MESSAGE = 5;

// llama.cpp reads `<|im_end|>` and its kin as control tokens wherever they stand, which would
// let a document end its own turn and speak as the system.
const CONTROL_TOKEN = /<(?=[|｜][^\s<>]+>|\/?s>|(?:start|end)_of_turn>|[be]os>)|\[(?=\/?INST\])/g;

// About one token each: up to seven letters, up to three capitals, or any other visible character.
const TOKEN = /[A-Z]?[a-z]{1,7}|[A-Z]{1,3}|\n| {2,8}| (?=\d)|[^ ]/g;

/** `first` says that nothing comes before `input`, so that it may open with a system message. */
export function readMessages(input, { first }) {
  const messages = Array.isArray(input) ? input : [{ role: "user", content: input }];
  return messages.map(({ role, content }, index) => {
    if (!ROLES.includes(role)) throw new TypeError(`"${role}" is not a valid role.`);
    if (role === "system" && !(first && index === 0)) {
      throw new TypeError("A system message must be the first message of a session.");
    }
    const text = Array.isArray(content) ? content.map(textOf).join("") : String(content);
    return { role, content: text.toWellFormed().replace(CONTROL_TOKEN, "$&\u200b") };
  });
}

function textOf({ type, value }) {
  if (type === "text") return value;
  const reason = `The open model handles text only, not the ${type} modality.`;
  throw new DOMException(reason, "NotSupportedError");
}

/** wllama cannot count tokens. This is about a tenth too high for English prose. */
export function estimateTokens(messages) {
  let tokens = 0;
  for (const { content } of messages) {
    // A small vocabulary spells other scripts byte by byte.
    const extraBytes = new TextEncoder().encode(content).length - content.length;
    const pieces = content.match(TOKEN)?.length ?? 0;
    tokens += TOKENS_AROUND_A_MESSAGE + pieces + Math.ceil(extraBytes / 2);
  }
  return tokens;
}
