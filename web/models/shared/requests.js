// Requests whose failures say what went wrong.

import { downloadFailed } from "./errors.js";

export function get(url, options) {
  return fetch(url, options).catch(() => {
    const cause = "the server cannot be reached, or CORS or Content-Security-Policy forbids it";
    throw downloadFailed(url, cause);
  });
}

/** The error for a response that is not `ok`. */
export async function refused(url, response) {
  const explains = response.headers.get("Content-Type")?.startsWith("text/plain");
  const detail = explains ? (await response.text().catch(() => "")).trim().slice(0, 500) : "";
  return downloadFailed(url, `HTTP ${response.status}. ${detail}`.trim());
}
