"""A list of records inside a record, such as its items, is found as any other list is."""

import json
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from typing import Any

from pagelm._core.errors import ContextOverflowError, OutputError
from pagelm._core.events import Event, PartialOutput, TextDelta
from pagelm._core.results import Reply
from pagelm._core.schema import Schema, as_json
from pagelm._core.schema.values import Node, Path, pointer
from pagelm._core.spans import Span
from pagelm._runtime.prompts import Attachments, Prompt
from pagelm._runtime.report import Listener, Report

from ..examples import Examples, WorkedExample, pairs_of
from ..fields import Shape
from ..pipeline import Extractor, Pipeline
from .fields import described, options_of, with_fields
from .finder import RowFinder, RowSearch, with_documents
from .found import Gathered
from .unused import Places

# In characters. Up to these a model is trusted to write a whole list with the rest of its record.
_SHORT_FOR_A_SMALL_MODEL = 1500
_SHORT_FOR_A_LARGE_MODEL = 3000


def extractor_for(
    pipeline: Pipeline, schema: Any, system: str, examples: Examples | None
) -> Extractor:
    return _WithLists(pipeline, Schema(schema), system, pairs_of(examples), None)


class _WithLists(Extractor):
    async def extract(
        self,
        text: str,
        attachments: Attachments | None = None,
        context: str = "",
        listener: Listener | None = None,
    ) -> Reply:
        attachments = Prompt(text, attachments).attachments
        if attachments or not self._finders:
            return await super().extract(text, attachments, context, listener)
        is_small = (await self.pipeline.engine.ready()).profile.imitates
        is_long = len(text) > (_SHORT_FOR_A_SMALL_MODEL if is_small else _SHORT_FOR_A_LARGE_MODEL)
        try:
            if not is_long and not is_small:
                reply = await super().extract(text, None, context, listener)
                return await self._checked(reply, text)
            searches = await self._searches(text)
            if taken := {path: each for path, each in searches.items() if is_long or each.plans}:
                return await self._put_together(text, taken, context, Report(listener))
            return await super().extract(text, None, context, listener)
        except ContextOverflowError:
            searches = await self._searches(text)
            return await self._put_together(text, searches, context, Report(listener))

    async def _searches(self, text: str) -> dict[Path, RowSearch]:
        return {path: await each.search(text) for path, each in self._finders.items()}

    @cached_property
    def _finders(self) -> dict[Path, RowFinder]:
        shape, finders = Shape(self.schema), {}
        for path in (field.path for field in shape.fields if field.kind == "nested"):
            lists = shape.values_at(path)
            items = shape.values_at((*path, 0))
            if len(lists) == len(items) == 1 and "items" in lists[0] and "properties" in items[0]:
                node = self._described
                for step in path:
                    node = _option(node, "properties")["properties"][step]
                examples = [(e.text, _at(e.value, path) or []) for e in self._checked_examples]
                item = Schema(_option(node, "items")["items"])
                finders[path] = RowFinder(self.pipeline, item, self.system, examples)
        return finders

    @cached_property
    def _described(self) -> Node:
        return described(self.schema)

    @cached_property
    def _checked_examples(self) -> list[WorkedExample]:
        return with_documents(self._pairs, self.schema)

    async def _checked(self, reply: Reply, text: str) -> Reply:
        """A list that the model wrote only shows the columns, if its records are a table's rows."""
        try:
            record = as_json(self.schema, reply.output)
        except ValueError:  # The schema's own type has made something else of it.
            return reply
        lists, usage = {}, reply.usage
        for path, finder in self._finders.items():
            search = await finder.search(text, _at(record, path) or [])
            if search.plans:
                lists[path] = await _gathered(search)
                usage += search.asker.usage
        counted = replace(reply, usage=usage)
        try:
            return self._with_lists(text, counted, record, lists) if lists else reply
        except OutputError:  # A rule ties the list to the rest, and the model's list has met it.
            return reply

    async def _put_together(
        self, text: str, searches: dict[Path, RowSearch], context: str, report: Report
    ) -> Reply:
        lists = {path: await _gathered(search) for path, search in searches.items()}
        found = {path: each.records for path, each in lists.items()}

        def show(event: Event) -> None:
            if isinstance(event, PartialOutput):
                report.emit(PartialOutput(_with(event.value, found)))
            elif not isinstance(event, TextDelta):  # The text is given whole, at the end.
                report.emit(event)

        reply = Reply("", {}, backend=(await self.pipeline.engine.ready()).name)
        if rest := _without(self._described, lists):
            pairs = [(each.text, _pruned(each.value, rest)) for each in self._checked_examples]
            extractor = self.pipeline.extractor(rest, self.system, pairs)
            reply = await extractor.extract(text, None, context, report.listener and show)
        usage = sum((search.asker.usage for search in searches.values()), reply.usage)
        reply = replace(reply, usage=usage, read=(Span(0, len(text)),))
        reply = self._with_lists(text, reply, reply.output, lists)
        report.emit(TextDelta(reply.text))
        report.emit(PartialOutput(json.loads(reply.text)))
        return reply

    def _with_lists(
        self, text: str, reply: Reply, record: Any, lists: dict[Path, Gathered]
    ) -> Reply:
        record = _with(record, {path: each.records for path, each in lists.items()})
        said = json.dumps(record, ensure_ascii=False)
        heads = tuple(f"{pointer(path)}/" for path in lists)
        spans = {at: each for at, each in reply.spans.items() if not at.startswith(heads)}
        confidence = {at: each for at, each in reply.confidence.items() if not at.startswith(heads)}
        for path, found in lists.items():
            spans |= {pointer(path) + at: span for at, span in found.spans.items()}
            confidence |= {pointer(path) + at: sure for at, sure in found.confidence.items()}
        # A line that gave another field its value, such as a tax or a fee, is not unused.
        taken = Places(text, filter(None, spans.values()))
        unused = {line for each in lists.values() for line in each.unused if not taken.touch(line)}
        reply = replace(reply, spans=spans, confidence=confidence, unused=tuple(sorted(unused)))
        return replace(reply, text=said, output=self.schema.parse(said))


async def _gathered(search: RowSearch) -> Gathered:
    gathered = Gathered()
    async for _ in search.records(gathered):
        pass
    return gathered


def _option(node: Node, keyword: str) -> Node:
    return next(option for option in options_of(node) if keyword in option)


def _at(value: Any, path: Path) -> Any:
    for step in path:
        value = value.get(step) if isinstance(value, dict) else None
    return value


def _with(record: Any, lists: dict[Path, Any]) -> Any:
    """A copy of `record` with a list at each path."""
    if () in lists:
        return lists[()]
    record = dict(record or {})
    for name in dict.fromkeys(path[0] for path in lists):
        inner = {path[1:]: each for path, each in lists.items() if path[0] == name}
        record[name] = _with(record.get(name), inner)
    return record


def _without(node: Node, paths: Iterable[Path]) -> Node | None:
    """What is left of a record's schema, if anything."""
    if () in (paths := list(paths)):
        return None
    members = {}
    for name, member in node["properties"].items():
        inner = [path[1:] for path in paths if path[0] == name]
        if (left := _without(member, inner) if inner else member) is not None:
            members[name] = left
    return with_fields(node | {"properties": members}, list(members)) if members else None


def _pruned(value: Any, node: Node) -> Any:
    if not isinstance(value, dict) or "properties" not in node:
        return value
    members = node["properties"]
    return {name: _pruned(each, members[name]) for name, each in value.items() if name in members}
