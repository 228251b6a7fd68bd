// The Prompt API's messages as chat templates take them.

export function readMessages(input) {
  const messages = Array.isArray(input) ? input : [{ role: "user", content: input }];
  return messages.flatMap(({ role, content }) => messagesOf(role, Array.isArray(content) ? content : [content]));
}

/** From a stream's chunks, or a message's parts. A tool's result is a message of its own. */
export function messagesOf(role, parts) {
  const [message, results] = [{ role, content: "" }, []];
  for (const part of parts) {
    const { type = "text", value = part } = Object(part);
    if (type === "text") {
      message.content += String(value).toWellFormed();
    } else if (type === "tool-call") {
      const call = { type: "function", function: { name: value.name, arguments: value.arguments } };
      (message.tool_calls ??= []).push(call);
    } else if (type === "tool-response") {
      results.push({ role: "tool", content: resultText(value) });
    } else {
      const reason = `The open model handles text only, not the ${type} modality.`;
      throw new DOMException(reason, "NotSupportedError");
    }
  }
  return results.length && !message.content ? results : [...results, message];
}

function resultText({ result, errorMessage }) {
  return result ? result.map(({ value }) => value).join("") : JSON.stringify({ error: errorMessage });
}

/** Gemma's and Mistral's templates refuse two messages in a row from the user. */
export function alternating(messages) {
  const joined = [];
  for (const message of messages) {
    const follows = message.role === "user" && joined.at(-1)?.role === "user";
    joined.push(follows ? { role: "user", content: `${joined.pop().content}\n\n${message.content}` } : message);
  }
  return joined;
}

/** A pattern for the spellings of control tokens. A vocabulary may count runs of spaces among them. */
export function anyOf(spellings) {
  const marks = spellings.filter((text) => text.trim().length > 1);
  return new RegExp(marks.map((text) => text.replace(/[^\w\s]/g, "\\$&")).join("|") || "(?!)", "g");
}
