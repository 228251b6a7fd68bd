// Picks among tokens without sorting, or even looking closely at, the whole vocabulary.

const BAND = 6;

/** Yields the tokens in bands of falling likelihood, as `[{token, share}], floor`. The best has share 1. */
export function* bandsOf(logits) {
  let [best, worst] = [-Infinity, Infinity];
  for (let token = 0; token < logits.length; token++) {
    if (logits[token] > best) best = logits[token];
    if (logits[token] < worst) worst = logits[token];
  }
  for (let ceiling = best; ceiling >= worst; ceiling -= BAND) {
    const [band, floor] = [[], ceiling - BAND];
    for (let token = 0; token < logits.length; token++) {
      const logit = logits[token];
      if (logit > floor && logit <= ceiling) band.push({ token, share: Math.exp(logit - best) });
    }
    yield [band, Math.exp(floor - best)];
  }
}

export const sum = (items, amountOf) => items.reduce((total, item) => total + amountOf(item), 0);

/** One of `candidates`, by their `score`. At temperature 0 it is the best. */
export function pick(candidates, { temperature, topK }) {
  const ranked = candidates.toSorted((a, b) => b.score - a.score).slice(0, topK || undefined);
  if (!temperature) return ranked[0];
  const chance = ({ score }) => (score / ranked[0].score) ** (1 / temperature);
  let left = Math.random() * sum(ranked, chance);
  return ranked.find((candidate) => (left -= chance(candidate)) < 0) ?? ranked[0];
}
