"""Extraction from many texts."""

from collections.abc import AsyncGenerator, AsyncIterable, Awaitable, Callable, Iterable, Sized
from contextlib import AbstractContextManager, nullcontext

from pagelm._core.errors import UnavailableError
from pagelm._core.results import BatchResult, Reply

Texts = Iterable[str] | AsyncIterable[str]
Extract = Callable[[str], Awaitable[Reply]]


def _show_nothing(total: int | None) -> AbstractContextManager[Callable[[int, int], None]]:
    return nullcontext(lambda done, failed: None)


# `pagelm.notebook.connect()` puts the notebook's progress bar here.
show_progress = _show_nothing


async def extract_each(
    texts: Texts, prepare: Callable[[], Awaitable[Extract]]
) -> AsyncGenerator[BatchResult, None]:
    extract = await prepare()
    done = failed = 0
    with show_progress(len(texts) if isinstance(texts, Sized) else None) as advance:
        async for text in texts if isinstance(texts, AsyncIterable) else _one_by_one(texts):
            try:
                found = await extract(text)
            except UnavailableError:  # no fault of this item, and the same for all that follow
                raise
            except Exception as error:
                result, failed = BatchResult(done, error=error), failed + 1
            else:
                evidence = found.spans, found.confidence, text, found.read, found.unused
                result = BatchResult(done, found.output, None, *evidence)
            advance(done := done + 1, failed)
            yield result


async def _one_by_one(texts: Iterable[str]) -> AsyncGenerator[str, None]:
    for text in texts:
        yield text
