// Failures under the names and messages that Chrome gives them.

export function destroyed() {
  return new DOMException("The model execution session has been destroyed.", "InvalidStateError");
}

export function inputTooLarge(requested, quota) {
  const error = new DOMException("The input is too large.", "QuotaExceededError");
  return Object.assign(error, { requested, quota });
}

export function truncated() {
  const message = "The response exceeded output limits and was truncated.";
  return new DOMException(message, "QuotaExceededError");
}

export function constraintRefused() {
  const message = "The request is invalid - the input or options could not be processed.";
  return new DOMException(message, "NotSupportedError");
}

export function crashed(cause) {
  return new DOMException(`Other generic failures occurred. ${cause.message}`, "UnknownError");
}

export function downloadFailed(url, cause) {
  // A query often holds a signature.
  const message = `Could not download ${url.replace(/[?#].*/, "")}: ${cause.replace(/\.$/, "")}.`;
  return new DOMException(message, "NetworkError");
}

export function unusable(name, cause) {
  return new DOMException(`${name} ${cause.replace(/\.$/, "")}.`, "NotSupportedError");
}
