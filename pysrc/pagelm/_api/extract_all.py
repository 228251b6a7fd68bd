"""Extraction of every record from a long text."""

from contextlib import aclosing
from typing import Any

from pagelm._core.documents.merging import merge_records
from pagelm._core.prompting.request import TurnRequest
from pagelm._core.schema import Schema, list_schema, read_json
from pagelm._runtime.backend import OnProgress
from pagelm._runtime.engine import Engine, report_progress

from .pieces import Reader
from .prompts import require_text

# Records written out as JSON can be longer than the text that they come from.
_SHARE_OF_WINDOW = 0.35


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
