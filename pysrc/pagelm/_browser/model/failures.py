"""What the browser's errors mean. Names are reused, so a row goes by name and then by message."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from pagelm._core.errors import (
    BackendError,
    ContextOverflowError,
    ForVisitors,
    InputError,
    PagelmError,
    UnavailableError,
)
from pagelm._runtime.backend import (
    CannotStartError,
    ConstraintRefusedError,
    RefusedError,
    SessionLostError,
    TruncatedError,
)

Stage = Literal["start", "request"]


@dataclass(frozen=True)
class Failure:
    name: str
    message: str
    requested: int | None = None
    quota: int | None = None

    def __str__(self) -> str:
        return f"({self.name}: {self.message})"


_Meaning = Callable[[Failure], PagelmError]


def _explained(cause: str, failure: Failure) -> ForVisitors:
    return ForVisitors(cause, programmer=f"{cause} {failure}")


def _unavailable(cause: str, advice: str) -> _Meaning:
    return lambda failure: UnavailableError(_explained(cause, failure), advice=advice)


def _barred(cause: str, advice: str) -> _Meaning:
    """What no request can get round, so that the fallback must take over."""
    return lambda failure: CannotStartError(_explained(cause, failure), advice=advice)


def _transient(failure: Failure) -> PagelmError:
    return BackendError(f"The model failed {failure}.", transient=True)


def _permanent(failure: Failure) -> PagelmError:
    return BackendError(
        f"The model refused the request {failure}.", advice=ForVisitors("Change it and try again.")
    )


def _refused(failure: Failure) -> PagelmError:
    return RefusedError(
        f"The model would not answer {failure}.", advice=ForVisitors("Reword the prompt.")
    )


def _lost(failure: Failure) -> PagelmError:
    message = f"The browser destroyed the model's session {failure}."
    return SessionLostError(message, advice=ForVisitors("Try again."), transient=True)


def _no_room_for_answer(failure: Failure) -> PagelmError:
    return ContextOverflowError(
        "The model's answer did not fit in what was left of its window.",
        advice=ForVisitors("Ask for a shorter answer, or give it less to read."),
        requested=failure.requested,
        window=failure.quota,
    )


def _constraint(failure: Failure) -> PagelmError:
    return ConstraintRefusedError(f"The model refused the request or its constraint {failure}.")


def _network(failure: Failure) -> PagelmError:
    advice = ForVisitors("Check the connection and load it again.")
    return BackendError(f"The download failed: {failure.message}", advice=advice, transient=True)


# Each is a cause and its advice.
FRAME_FORBIDS = (
    "This frame has no permission to use the built-in model.",
    'The page that embeds it must set allow="language-model" on the iframe.',
)
_INELIGIBLE = (
    "This device is not eligible for the built-in model, or this browser has none.",
    "Pass fallback=True to run an open model in the page.",
)
_CANNOT_START = (
    "This device cannot start the model.",
    ForVisitors(
        "Restart the browser, or use another model.",
        programmer="Pass fallback=True to run an open model in the page.",
    ),
)
_LANGUAGE = (
    "The model does not support this language.",
    "Change get_model(languages=...), or pass fallback=True to run an open model in the page.",
)

# Name, a pattern for the message, the stage if it matters, and the meaning. The first match wins.
_TABLE: list[tuple[str, str, Stage | None, _Meaning]] = [
    ("InvalidStateError", "decoded", None, lambda f: InputError(f"Bad attachment {f}.")),
    ("InvalidStateError", "unable to create a session", None, _barred(*_CANNOT_START)),
    ("InvalidStateError", "", None, _lost),
    ("AbortError", "", None, _lost),
    ("QuotaExceededError", "output limit|truncated", None, lambda f: TruncatedError(f.message)),
    ("QuotaExceededError", "response size", None, _no_room_for_answer),
    ("QuotaExceededError", "", None, lambda f: ContextOverflowError.of(f.requested, f.quota)),
    ("UnknownError", "NonRetryable|InvalidRequest", None, _permanent),
    ("UnknownError", "", None, _transient),
    ("OperationError", "", None, _transient),
    ("TimeoutError", "", None, _transient),
    ("NetworkError", "", None, _network),
    ("NotSupportedError", "request is invalid|constraint|json schema", "request", _constraint),
    ("SyntaxError", "", "request", _constraint),
    ("NotSupportedError", "", "request", _refused),
    ("NotSupportedError", r"\blanguages?\b(?! ?model)", "start", _unavailable(*_LANGUAGE)),
    ("NotSupportedError", "eligible|unable to create", "start", _barred(*_INELIGIBLE)),
    ("NotSupportedError", "", "start", lambda failure: UnavailableError(failure.message)),
    (
        "NotAllowedError",
        "gesture|activation",
        None,
        _unavailable(
            "The download needs a user gesture.", "Call `await model.load()` from a click."
        ),
    ),
    (
        "NotAllowedError",
        "declined the download",
        None,
        _unavailable("The model was not downloaded.", "Call `await model.load()` to ask again."),
    ),
    ("NotAllowedError", "permissions? policy", None, _barred(*FRAME_FORBIDS)),
    (
        "NotAllowedError",
        "space",
        None,
        _barred(
            "There is too little disk space for the built-in model.", ForVisitors("Free some.")
        ),
    ),
    (
        "NotAllowedError",
        "policy",
        None,
        _barred("A policy turns the built-in model off.", "Pass fallback=True for an open one."),
    ),
    ("NotAllowedError", "", None, _barred(*_INELIGIBLE)),
    ("RangeError", "language", "start", _unavailable(*_LANGUAGE)),
    ("NotReadableError", "", None, _refused),
]


def translate(failure: Failure, stage: Stage) -> PagelmError:
    """Only the error's message names the browser's. Its `cause` may be shown to a visitor."""
    error = _meaning(failure, stage)(failure)
    said = error.cause.visitor if isinstance(error.cause, ForVisitors) else error.cause
    error.cause = said.replace(f"({failure.name}: ", "(")
    return error


def _meaning(failure: Failure, stage: Stage) -> _Meaning:
    for name, pattern, only_at, meaning in _TABLE:
        applies = name == failure.name and only_at in (None, stage)
        if applies and re.search(pattern, failure.message, re.IGNORECASE):
            return meaning
    return _permanent
