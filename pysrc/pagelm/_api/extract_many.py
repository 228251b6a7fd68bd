"""Extraction from many texts."""

from collections.abc import AsyncGenerator, AsyncIterable, Callable, Iterable, Sized
from contextlib import AbstractContextManager, nullcontext

from pagelm._core.errors import UnavailableError
from pagelm._core.prompting.request import TurnRequest
from pagelm._core.results import BatchResult
from pagelm._runtime.engine import Engine

from .extract import ask_with_evidence
from .prompts import Prompt

Texts = Iterable[str] | AsyncIterable[str]


def _show_nothing(total: int | None) -> AbstractContextManager[Callable[[int, int], None]]:
    return nullcontext(lambda done, failed: None)


# `pagelm.notebook.connect()` puts the notebook's progress bar here.
show_progress = _show_nothing


async def extract_each(
    engine: Engine, texts: Texts, request: TurnRequest
) -> AsyncGenerator[BatchResult, None]:
    done = failed = 0
    with show_progress(len(texts) if isinstance(texts, Sized) else None) as advance:
        async for text in texts if isinstance(texts, AsyncIterable) else _one_by_one(texts):
            try:
                reply = await ask_with_evidence(engine, request, Prompt(text))
            except UnavailableError:  # no fault of this item, and the same for all that follow
                raise
            except Exception as error:
                result, failed = BatchResult(done, error=error), failed + 1
            else:
                result = BatchResult(done, reply.output, None, reply.spans, reply.confidence, text)
            advance(done := done + 1, failed)
            yield result


async def _one_by_one(texts: Iterable[str]) -> AsyncGenerator[str, None]:
    for text in texts:
        yield text
