"""Extraction from one text, and the evidence for its values."""

from dataclasses import replace
from typing import Any

from pagelm._core.prompting.request import TurnRequest
from pagelm._core.prompting.worked_examples import Examples, checked_examples
from pagelm._core.results import Reply
from pagelm._core.schema import Schema, to_json
from pagelm._core.schema.values import pointer, walk
from pagelm._runtime.engine import Engine
from pagelm._runtime.one_shot import ask
from pagelm._runtime.prompts import Prompt
from pagelm._runtime.report import Listener
from pagelm._values import locate


def extraction_request(schema: Any, system: str, examples: Examples | None) -> TurnRequest:
    shape = Schema(schema)
    checked = checked_examples(examples, shape)
    return TurnRequest(system, schema=shape, extracting=True, examples=checked)


async def ask_with_evidence(
    engine: Engine, request: TurnRequest, prompt: Prompt, listener: Listener | None = None
) -> Reply:
    reply = await ask(engine, request, prompt, listener)
    try:
        plain = to_json(reply.output)
    except ValueError:  # the schema's own type has made something else of it
        return replace(reply, confidence={})
    scalars = (pointer(path) for path, item in walk(plain) if not isinstance(item, dict | list))
    return replace(
        reply,
        spans=locate(reply.output, prompt.text, schema=request.schema),
        confidence={path: reply.confidence.get(path) for path in scalars},
    )
