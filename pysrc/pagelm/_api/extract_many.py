"""Extraction from many texts, and from a long one."""

from collections.abc import AsyncGenerator, AsyncIterable, Iterable
from contextlib import aclosing
from typing import Any

from pagelm._core.documents.merging import merge_records
from pagelm._core.errors import UnavailableError
from pagelm._core.prompting.request import TurnRequest
from pagelm._core.results import BatchResult
from pagelm._core.schema import Schema, list_schema, read_json
from pagelm._runtime.backend import OnProgress
from pagelm._runtime.engine import Engine, report_progress

from .one_shot import ask
from .pieces import Reader
from .prompts import Prompt, require_text

# Records written out as JSON can be longer than the text that they come from.
_SHARE_OF_WINDOW = 0.35

Texts = Iterable[str] | AsyncIterable[str]


async def extract_each(
    engine: Engine, texts: Texts, schema: Schema, system: str
) -> AsyncGenerator[BatchResult, None]:
    request, index = TurnRequest(system, schema=schema, extracting=True), 0
    async for text in texts if isinstance(texts, AsyncIterable) else _one_by_one(texts):
        try:
            reply = await ask(engine, request, Prompt(text))
        except UnavailableError:  # no fault of this item, and the same for all that follow
            raise
        except Exception as error:
            yield BatchResult(index, error=error)
        else:
            yield BatchResult(index, reply.output)
        index += 1


async def extract_every(
    engine: Engine, text: str, item: Schema, system: str, on_progress: OnProgress | None
) -> list[Any]:
    found = []
    if require_text(text).strip():
        schema = list_schema(item)
        reader = Reader(
            engine,
            await engine.ready(),
            TurnRequest(system, schema=schema, extracting=True),
            _SHARE_OF_WINDOW,
            overlap=True,
        )
        async with aclosing(reader.read(text)) as pieces:
            async for piece in pieces:
                found.append((piece.start, piece.end, read_json(piece.reply.text)))
                if piece.end < len(text):
                    report_progress(on_progress, piece.end / len(text))
    records = [item.convert(record) for record in merge_records(found, text)]
    report_progress(on_progress, 1.0)
    return records


async def _one_by_one(texts: Iterable[str]) -> AsyncGenerator[str, None]:
    for text in texts:
        yield text
