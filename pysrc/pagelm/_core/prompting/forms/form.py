"""A schema and its examples, made ready to be filled in from any text."""

import datetime
import json
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from pagelm._core.schema import Schema
from pagelm._core.schema.values import Node, Path, walk, with_scalars
from pagelm._core.spans import Span

from ..profiles import Choosing
from ..worked_examples import WorkedExample
from .guide import Guide
from .habits import Habits
from .likeness import Lines
from .mentions import DateMention, Order, offered_dates, offered_numbers, shown_order
from .rules import Rules
from .shape import Shape


class Form:
    def __init__(
        self, schema: Schema, examples: Sequence[WorkedExample], languages: Sequence[str]
    ) -> None:
        self.guide = Guide(examples)
        self.habits = Habits(examples)
        self._shape = Shape(schema, self.guide)
        self.parts = self._shape.parts
        self.is_choice = self._shape.is_choice
        self._usual_order: Order = "month first" if languages[0] == "en-US" else "day first"
        self._known_order = shown_order(self._dates_of(examples))

    def spelled(self, example: WorkedExample) -> Any:
        """An example's value as the model is to write it, with dates as its text spells them."""

        def respell(value: Any, path: Path) -> Any:
            spans = self._shape.is_date(path) and example.places.get(path)
            return example.text[slice(*spans[0])] if spans else value

        return with_scalars(example.value, respell)

    def dates_in(self, text: str) -> list[DateMention]:
        return offered_dates(text, self._known_order, self._usual_order)

    def narrowed(self, text: str) -> Node:
        """For an engine that knows only JSON Schema: dates and amounts must be the text's own."""
        dates = [each.date.isoformat() for each in self.dates_in(text)]
        numbers = [json.loads(number) for _, number, _ in offered_numbers(text, whole=False)]

        def narrow(node: Any) -> Any:
            if isinstance(node, list):
                return [narrow(item) for item in node]
            if not isinstance(node, dict):
                return node
            if dates and node == {"type": "string", "format": "date"}:
                return {"enum": sorted(set(dates))}
            if numbers and node == {"type": "number"}:
                return {"enum": sorted(set(numbers))}
            return {key: each if key == "enum" else narrow(each) for key, each in node.items()}

        return dict(narrow(self._shape.root))

    def for_engine(self, text: str, choosing: Choosing) -> Node:
        layout = Lines(text)
        lists = self._lists(text, layout)
        line_weights = self.guide.line_weights(layout, choosing.likeness)
        rules = Rules(self._shape, choosing, line_weights, has_dates=bool(lists["dates"]))
        definitions = self._shape.definitions and {"$defs": rules.loosened(self._shape.definitions)}
        parts = [
            {
                "opening": part.opening,
                "schema": rules.loosened(part.schema) | definitions,
                "rule": rules.of(part.schema, part.path),
                **({"mostNull": choosing.most_null} if part.may_be_empty else {}),
            }
            for part in self.parts
        ]
        return {"text": text, "lists": lists, "parts": parts, "nextLine": choosing.next_line}

    def _lists(self, text: str, layout: Lines) -> dict[str, list[tuple[str, str, int]]]:
        """Each entry is a spelling, its value, and the line that it is on."""
        starts = [line.start for line in layout.spans]

        def listed(found: Iterable[tuple[str, str, Span]]) -> list[tuple[str, str, int]]:
            return sorted({(a, b, bisect_right(starts, span.start) - 1) for a, b, span in found})

        mentions = self.dates_in(text)
        days = [(each.date.isoformat(), each.date.isoformat(), each.span) for each in mentions]
        return {
            "dates": listed([*((m.spelling, m.date.isoformat(), m.span) for m in mentions), *days]),
            "days": listed(days),
            "numbers": listed(offered_numbers(text, whole=False)),
            "integers": listed(offered_numbers(text, whole=True)),
        }

    def _dates_of(self, examples: Sequence[WorkedExample]) -> Iterator[tuple[str, datetime.date]]:
        for example in examples:
            for path, value in walk(example.value):
                if (spans := example.places.get(path)) and self._shape.is_date(path):
                    yield example.text[slice(*spans[0])], datetime.date.fromisoformat(value)
