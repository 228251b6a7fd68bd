"""Puts questions about a text to the open model's decoder, which answers with offsets.

It is no turn: nothing is said in the session, so the warm one serves every call as it is.
"""

import time
from collections.abc import AsyncGenerator, Callable, Mapping, Sequence
from contextlib import aclosing
from dataclasses import dataclass
from typing import Any, Protocol, cast

from pagelm._core.errors import OutputError, Problem
from pagelm._core.events import Retrying
from pagelm._core.prompting.fingerprint import SessionSpec
from pagelm._core.results import Timing, Usage

from .backend import TruncatedError, silent_for
from .backend_handle import BackendHandle
from .engine import Engine
from .report import Report
from .session_cache import CachedSession
from .waiting import deadline


@dataclass(frozen=True)
class Token:
    """`places` are those of the value that it ends, and `forks` the model's other choices."""

    text: str
    probability: float
    forks: Sequence[Mapping[str, Any]]
    places: Sequence[Sequence[int]] = ()


Answers = list[list[Token]]


class QuotingSession(Protocol):
    """The session of a model whose profile has `choosing`."""

    def quote(self, request: Mapping[str, Any]) -> AsyncGenerator[list[dict[str, Any]], None]:
        """Yields tokens, each with its `question`, and at last `read` and `nullChances`."""


async def quote(
    engine: Engine,
    handle: BackendHandle,
    spec: SessionSpec,
    request: Mapping[str, Any],
    report: Report,
    watch: Callable[[Answers], None] | None,
) -> tuple[Answers, list[float]]:
    """Each question's tokens, and how much the model would rather have answered it with null."""
    raise_if_disposed, attempts = engine.cache.disposal_check(), 0

    async def read(entry: CachedSession) -> tuple[Answers, list[float]]:
        nonlocal attempts
        raise_if_disposed()
        if attempts:
            report.emit(Retrying(attempts, 0, "The model failed, and is asked again."))
        attempts += 1
        handle.learn_window(spec, entry.session)
        answers: Answers = [[] for _ in request["questions"]]
        began, first, last = time.monotonic(), None, {}
        batches = cast(QuotingSession, entry.session).quote(request)
        async with deadline(engine.settings.timeout) as extend, aclosing(batches):
            async for batch in batches:
                extend()
                for item in batch:
                    first = first or time.monotonic()
                    if "question" in item:
                        answers[item.pop("question")].append(Token(**item))
                    else:
                        last = item
                if watch and any(item.get("text") for item in batch):
                    watch(answers)
        now = time.monotonic()
        engine.timings.append(Timing((first or now) - began, now - began, entry.cached))
        report.usage += Usage(last["read"], sum(map(len, answers)), 1)
        return answers, last["nullChances"]

    async def attempt() -> tuple[Answers, list[float]]:
        raise_if_disposed()
        fingerprint = spec.fingerprint(handle.identity)
        try:
            return await engine.cache.with_warm(
                fingerprint, lambda: handle.create(spec), read, keep=True
            )
        except TimeoutError:
            raise silent_for(engine.settings.timeout) from None
        except TruncatedError:
            cause = "it reached the model's limit on output"
            message = f"The model's answer was stopped: {cause}."
            raise OutputError(message, raw="", problems=[Problem("", cause)]) from None

    return await engine.retrying(attempt)
