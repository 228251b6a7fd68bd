// The loop that writes answers.
//
// A step of eight tokens costs less than two steps of one, so each step carries all that it can:
// what the grammar forces, a draft of what follows, and the same for every other writer.
//
// A writer has `forced()` and `draft()`, which give tokens, `choose(logits)`, and `done`.

import { truncated } from "../../shared/errors.js";

const MOST_AT_ONCE = 16;

/**
 * Reads what `memory` lacks of `prompt`, and lets each of `branches`, a `{writer, opening}`, go on
 * from there unseen by the others. A single branch stays in the memory, for the next turn.
 */
export async function decode(network, memory, prompt, branches, { limit, pause }) {
  const isAlone = branches.length === 1;
  const waiting = branches.map(({ writer, opening }, index) => ({
    writer,
    branch: isAlone ? 0 : index + 1,
    unread: opening,
    position: prompt.length,
  }));
  let rows = prompt.map((token, position) => ({ token, position, branch: 0 })).slice(memory.rows.length);
  while (waiting.length) {
    const active = waiting.splice(0, MOST_AT_ONCE);
    for (const each of active) rows.push(...planStep(each, limit));
    const logits = await network.logits(await network.read(memory, rows, pause));
    for (const each of active) await follow(each, logits.splice(0, each.draft.length + 1));
    const ended = new Set(active.filter(({ writer }) => writer.done).map(({ branch }) => branch));
    memory.keep((row) => !row.rejected && !(row.branch && ended.has(row.branch)));
    waiting.unshift(...active.filter(({ writer }) => !writer.done));
    rows = [];
  }
}

function planStep(state, limit) {
  const { writer, branch, position } = state;
  const sure = [...state.unread, ...writer.forced()];
  if (position + sure.length >= limit) throw truncated();
  const rowOf = (token, index) => ({ token, position: position + index, branch, wanted: index >= sure.length - 1 });
  const rows = [...sure, ...writer.draft()].map(rowOf);
  state.draft = rows.slice(sure.length);
  state.position += sure.length;
  return rows;
}

/** Lets the writer choose for as long as the draft foresaw its choices. */
async function follow(state, logits) {
  const { writer, draft } = state;
  let accepted = 0;
  let token = await writer.choose(logits[0]);
  while (!writer.done && token === draft[accepted]?.token) {
    token = await writer.choose(logits[++accepted]);
  }
  for (const row of draft.slice(accepted)) row.rejected = true;
  state.position += accepted;
  state.unread = [token];
}
