"""What a server's errors mean. Their statuses say little, so a row goes first by the message."""

import json
import re
from collections.abc import Mapping
from typing import Any

from pagelm._core.errors import (
    BackendError,
    ContextOverflowError,
    ForVisitors,
    PagelmError,
    UnavailableError,
)
from pagelm._runtime.backend import CannotStartError, ConstraintRefusedError

_MOST_SHOWN = 300
_OVERFLOW = re.compile(r"context[ _](size|length|window)|context (the )?overflows", re.IGNORECASE)
_NO_TOOLS = re.compile(r"does not support tools|tools param requires", re.IGNORECASE)
_NO_MEMORY = re.compile(r"more system memory|out of memory|insufficient system", re.IGNORECASE)
_CONSTRAINT = re.compile(r"grammar|schema|response_format|structured output", re.IGNORECASE)
_TRANSIENT = (408, 409, 425, 429, 500, 502, 503, 504)


class NotServedError(UnavailableError):
    """The server has no such route, or no such model."""


def translate(url: str, status: int, text: str, sent: Mapping[str, Any]) -> PagelmError:
    """`sent` is the request's body. An error within a stream has the status 200."""
    details = _details(text)
    message = " ".join(str(details.get("message") or text).split())[:_MOST_SHOWN]
    if status == 200:
        status = code if isinstance(code := details.get("code"), int) else 500
    cause = f"The server at {url} answered {status}: {message.removesuffix('.') or 'no reason'}."
    if _OVERFLOW.search(message) or status == 413:
        requested, window = details.get("n_prompt_tokens"), details.get("n_ctx")
        if isinstance(requested, int) and isinstance(window, int):
            return ContextOverflowError.of(requested, window)
        advice = ForVisitors("Shorten the text, or give the model a larger window on the server.")
        return ContextOverflowError(cause, advice=advice)
    if "tools" in sent and _NO_TOOLS.search(message):
        return CannotStartError(cause)
    if "response_format" in sent and _CONSTRAINT.search(message):
        return ConstraintRefusedError(cause)
    if _NO_MEMORY.search(message):
        return UnavailableError(cause, advice=ForVisitors("Choose a smaller model."))
    if status in (401, 403):
        advice = ForVisitors("Check who it lets in.", programmer="Pass its key as api_key=.")
        return UnavailableError(cause, advice=advice)
    if status in (404, 405, 501) or 300 <= status < 400:
        advice = ForVisitors("Check the model's name and the address, which usually ends in /v1.")
        return NotServedError(cause, advice=advice)
    return BackendError(cause, transient=status in _TRANSIENT)


def _details(text: str) -> Mapping[str, Any]:
    try:
        body = json.loads(text)
    except (ValueError, RecursionError):
        return {}
    error = body.get("error", body) if isinstance(body, dict) else body
    return error if isinstance(error, dict) else {"message": error}
