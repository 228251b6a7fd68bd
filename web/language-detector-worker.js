// @ts-check
// The worker's side of language-detector.js.

import { eld } from "./eld/entries/static.extrasmall.js";
import { serve } from "./models/shared/worker-host.js";

// ELD doubts every very short text. One with this lead over the next language is seldom wrong.
const CLEAR_LEAD = 0.1;

eld.enableTextCleanup(true); // Addresses and codes are in no language.

serve({
  /**
   * @param {string} text
   * @returns {{likeliest: string[], isReliable: boolean, known: string[]}} Tags, the best first.
   */
  detect(text) {
    const result = eld.detect(text);
    const scores = result.getScores();
    const [best = 0, next = 0] = Object.values(scores);
    return {
      likeliest: Object.keys(scores),
      isReliable: result.isReliable() || best - next >= CLEAR_LEAD,
      known: Object.values(eld.info().Languages),
    };
  },
});
