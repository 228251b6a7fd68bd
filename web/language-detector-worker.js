// @ts-check
// The worker's side of language-detector.js.

import { eld } from "./eld/entries/static.extrasmall.js";
import { serve } from "./models/shared/worker-host.js";

eld.enableTextCleanup(true); // Addresses and codes are in no language.

serve({
  /**
   * @param {string} text
   * @returns {{likeliest: string[], isReliable: boolean, known: string[]}} Tags, the best first.
   */
  detect(text) {
    const result = eld.detect(text);
    return {
      likeliest: Object.keys(result.getScores()),
      isReliable: result.isReliable(),
      known: Object.values(eld.info().Languages),
    };
  },
});
