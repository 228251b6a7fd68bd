"""Any model as a source: it is asked for the whole record, which is validated and repaired."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from pagelm._core.prompting.request import TurnRequest
from pagelm._core.results import Reply
from pagelm._core.schema import NullMeansUnstated, Schema
from pagelm._runtime.backend_handle import BackendHandle
from pagelm._runtime.engine import Engine
from pagelm._runtime.one_shot import ask
from pagelm._runtime.prompts import Attachments, Prompt
from pagelm._runtime.report import Listener

from ..examples import WorkedExample, that_fit
from ..fields import Field, Shape
from .moments import moments_for
from .text import Scan
from .votes import Said, Vote
from .wording import for_prompt

# Examples get about half of a window, at two characters a token.
_ASSUMED_WINDOW, _MOST_EXAMPLE_CHARACTERS = 4096, 8000


class Prompted:
    def __init__(
        self,
        engine: Engine,
        handle: BackendHandle,
        shape: Shape,
        system: str,
        examples: Sequence[WorkedExample],
    ) -> None:
        self._engine = engine
        self._handle = handle
        self._shape = shape
        self._schema = shape.schema if handle.profile.imitates else NullMeansUnstated(shape.schema)
        window = handle.capabilities.context_window or _ASSUMED_WINDOW
        fitting = {
            each.digest for each in that_fit(examples, min(window, _MOST_EXAMPLE_CHARACTERS))
        }
        shown = [each for each in examples if each.digest in fitting]
        briefing, self._wording = for_prompt(self._schema, system, shown, handle.profile)
        self.request = TurnRequest(schema=self._schema, briefing=briefing, predictable=True)

    async def answer(
        self,
        scan: Scan,
        context: str,
        attachments: Attachments | None,
        listener: Listener | None,
        *,
        repairs: int = 0,
    ) -> Reply:
        """`repairs` counts those that have been made, with this one."""
        profile = self._handle.profile
        # A model that can be held to the text is asked here only once that has failed.
        is_narrowed = profile.imitates and not profile.choosing
        narrowed = _narrowed(self._shape.root, scan) if is_narrowed else None
        request = replace(self.request, first_constraint=narrowed, repairs_made=repairs)
        text = self._wording(scan.text) if scan.text else ""
        prompt = Prompt(text, attachments, context=context)
        return await ask(self._engine, request, prompt, listener, self._handle)

    def said(self, reply: Reply, scan: Scan) -> dict[Field, Said]:
        """The record as it was written, before the schema's own type made something of it."""
        record = NullMeansUnstated(Schema(self._schema.json_schema)).parse(reply.text)
        answers = {}
        for field in self._shape.fields:
            values = field.values_in(record)
            votes = [
                Vote(field.path, value, tuple(scan.places_of(value)))
                if field.kind == "text"
                else Vote(field.path, value)
                for value in values
            ]
            answers[field] = Said(values if field.is_list else next(iter(values), None), votes)
        return answers


def _narrowed(node: Any, scan: Scan) -> Any:
    """A small model garbles dates, times and amounts, so its constraint lists the text's own."""
    if isinstance(node, list):
        return [_narrowed(item, scan) for item in node]
    if not isinstance(node, dict):
        return node
    if node in ({"type": "string", "format": "date"}, {"type": "number"}):
        values = {value for value, *_ in scan.mentions("date" if "format" in node else "number")}
        return {"enum": sorted(values)} if values else node
    if node.get("type") == "string" and (moments := moments_for(node, scan)):
        return {"enum": sorted({each.value for each in moments})}
    return {key: each if key == "enum" else _narrowed(each, scan) for key, each in node.items()}
