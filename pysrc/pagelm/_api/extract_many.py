"""Extraction from many texts."""

from collections.abc import AsyncGenerator, AsyncIterable, Iterable

from pagelm._core.errors import UnavailableError
from pagelm._core.prompting.request import TurnRequest
from pagelm._core.results import BatchResult
from pagelm._runtime.engine import Engine

from .extract import ask_with_evidence
from .prompts import Prompt

Texts = Iterable[str] | AsyncIterable[str]


async def extract_each(
    engine: Engine, texts: Texts, request: TurnRequest
) -> AsyncGenerator[BatchResult, None]:
    index = 0
    async for text in texts if isinstance(texts, AsyncIterable) else _one_by_one(texts):
        try:
            reply = await ask_with_evidence(engine, request, Prompt(text))
        except UnavailableError:  # no fault of this item, and the same for all that follow
            raise
        except Exception as error:
            yield BatchResult(index, error=error)
        else:
            yield BatchResult(index, reply.output, None, reply.spans, reply.confidence)
        index += 1


async def _one_by_one(texts: Iterable[str]) -> AsyncGenerator[str, None]:
    for text in texts:
        yield text
