"""A schema as parts that are asked for one by one, each with a rule for its values.

web/open-model/onnx/quoting.js says what a rule is.
"""

import datetime
import json
import math
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from pagelm._core.documents.evidence import Span, TextIndex, locate, quotable
from pagelm._core.schema import Schema, description_at
from pagelm._core.schema.values import Node, Path, pointer, walk, with_scalars

from ..profiles import Choosing
from ..worked_examples import WorkedExample
from .likeness import Lines, line_scores
from .mentions import Order, offered_dates, offered_numbers, shown_order

# A field that is named or described with one of these is composed by the model, and not quoted.
# Examples overrule the list. A field that it misses can still leave the text, less readily.
_COMPOSED = re.compile(
    r"\b(summar|abstract|gist|overview|headline|paraphras|translat|explan|explain|reason|rational"
    r"|categor|classif|label|tags?\b|topic|theme|sentiment|tone|mood|emotion|intent|priority"
    r"|urgency|severity|language\b|reply|response|answer|suggest|recommend|count\b|how many)"
)
_MOST_DEPTH = 8
_MOST_RULES = 2000
_SCALAR_KINDS = ("string", "number", "integer")


@dataclass(frozen=True)
class Part:
    """One value of the answer. `may_be_empty` ones are written without null, and judged after."""

    path: Path
    schema: Node
    may_be_empty: bool

    @property
    def is_scalar(self) -> bool:
        return self.schema.get("type") in _SCALAR_KINDS

    @property
    def opening(self) -> str:
        """How an answer would begin if this were its first field."""
        return " ".join(f"{{{json.dumps(name, ensure_ascii=False)}:" for name in self.path)


class Form:
    def __init__(
        self, schema: Schema, examples: Sequence[WorkedExample], languages: Sequence[str]
    ) -> None:
        self._schema = schema
        self._root = schema.constraint
        self._definitions = self._root.get("$defs", {})
        self._spans = [locate(each.value, each.text) for each in examples]
        self._examples = examples
        self._usual_order: Order = "month first" if languages[0] == "en-US" else "day first"
        self._known_order = shown_order(self._example_dates())
        self.parts = list(self._parts(self._root, ()))

    def spelled(self, index: int) -> Any:
        """An example's value as the model is to write it, with dates as its text spells them."""
        example, spans = self._examples[index], self._spans[index]

        def respell(value: Any, path: Path) -> Any:
            span = self._is_date(path) and spans.get(pointer(path))
            return example.text[slice(*span)] if span else value

        return with_scalars(example.value, respell)

    def guessed_dates(self, text: str) -> set[str]:
        mentions = offered_dates(text, self._known_order, self._usual_order)
        return {each.date.isoformat() for each in mentions if each.is_guess}

    def narrowed(self, text: str) -> Node:
        """For an engine that knows only JSON Schema: dates and amounts must be the text's own."""
        lists = self._lists(text)
        choices = {
            "date": list(dict.fromkeys(date for _, date, _ in lists["dates"])),
            "number": list(dict.fromkeys(json.loads(number) for _, number, _ in lists["numbers"])),
        }

        def narrow(node: Any) -> Any:
            if isinstance(node, list):
                return [narrow(item) for item in node]
            if not isinstance(node, dict):
                return node
            for kind, plain in (
                ("date", {"type": "string", "format": "date"}),
                ("number", {"type": "number"}),
            ):
                if node == plain and choices[kind]:
                    return {"enum": choices[kind]}
            return {key: each if key == "enum" else narrow(each) for key, each in node.items()}

        return dict(narrow(self._root))

    def for_engine(self, text: str, choosing: Choosing) -> Node:
        lists = self._lists(text)
        rules = _Rules(self, choosing, self.line_scores(text), has_dates=bool(lists["dates"]))
        definitions = {"$defs": rules.loosened(self._definitions)} if self._definitions else {}
        parts = [
            {
                "opening": part.opening,
                "schema": rules.loosened(part.schema) | definitions,
                "rule": rules.of(part.schema, part.path),
                **({"mostNull": choosing.most_null} if part.may_be_empty else {}),
            }
            for part in self.parts
        ]
        mid_phrase = choosing.mid_phrase if Lines(text).is_laid_out else 1
        weights = {"nextLine": choosing.next_line, "midPhrase": mid_phrase}
        return {"text": text, "lists": lists, "parts": parts, **weights}

    def options(self, node: Node) -> list[Node]:
        """What `node` allows, each with a single type."""
        found: list[Node] = []
        waiting, seen = [node], set()
        while waiting:
            each = waiting.pop(0)
            if "$ref" in each and each["$ref"] not in seen:
                seen.add(each["$ref"])
                waiting.append(self._definitions[each["$ref"].removeprefix("#/$defs/")])
            elif "anyOf" in each:
                waiting += each["anyOf"]
            elif isinstance(each.get("type"), list):
                found += ({"type": name} for name in each["type"])
            elif "$ref" not in each:
                found.append(each)
        return found

    def is_composed(self, path: Path) -> bool:
        """Whether the values at `path` are the model's own words, or its own count."""
        found = [
            span is not None
            for example, spans in zip(self._examples, self._spans, strict=True)
            for other, _ in walk(example.value)
            if _without_indexes(other) == _without_indexes(path)
            and (span := spans.get(pointer(other), False)) is not False
        ]
        if found:
            return 2 * sum(found) <= len(found)
        name = next((step for step in reversed(path) if isinstance(step, str)), "")
        words = (
            re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", name) + " " + description_at(self._schema, path)
        )
        return bool(_COMPOSED.search(words.lower()))

    def _parts(self, node: Node, path: Path) -> Iterator[Part]:
        options = self.options(node)
        if len(options) == 1 and len(path) < _MOST_DEPTH and _is_record(options[0]):
            for name, member in options[0]["properties"].items():
                yield from self._parts(member, (*path, name))
            return
        values = [option for option in options if option.get("type") != "null"]
        is_scalar = len(values) == 1 and values[0].get("type") in _SCALAR_KINDS
        if is_scalar and len(options) > 1 and path and not self.is_composed(path):
            yield Part(path, values[0], may_be_empty=True)
        else:
            schema = {key: each for key, each in node.items() if key not in ("$defs", "x-guidance")}
            yield Part(path, schema, may_be_empty=False)

    def _lists(self, text: str) -> dict[str, list[tuple[str, str, int]]]:
        """Each entry is a spelling, its value, and the line that it is on."""
        starts = [line.start for line in Lines(text).spans]

        def listed(found: Iterable[tuple[str, str, Span]]) -> list[tuple[str, str, int]]:
            return sorted({(a, b, bisect_right(starts, span.start) - 1) for a, b, span in found})

        mentions = offered_dates(text, self._known_order, self._usual_order)
        days = [(each.date.isoformat(), each.date.isoformat(), each.span) for each in mentions]
        return {
            "dates": listed([*((m.spelling, m.date.isoformat(), m.span) for m in mentions), *days]),
            "days": listed(days),
            "numbers": listed(offered_numbers(text, whole=False)),
            "integers": listed(offered_numbers(text, whole=True)),
        }

    def line_scores(self, text: str) -> dict[Path, list[float]]:
        layout = Lines(text)
        shown = [(each, Lines(each.text)) for each in self._examples]
        shown = [(each, lines) for each, lines in shown if lines.is_laid_out and layout.is_laid_out]
        tables = [layout.likeness(lines) for _, lines in shown]
        holding: dict[Path, list[set[int]]] = {}
        for number, (example, lines) in enumerate(shown):
            index = TextIndex(example.text)
            for path, value in quotable(example.value):
                each = holding.setdefault(_without_indexes(path), [set() for _ in shown])
                each[number] |= lines.lines_of(index.spans(value))
        return {path: line_scores(tables, lines) for path, lines in holding.items() if any(lines)}

    def _is_date(self, path: Path) -> bool:
        nodes = self.options(self._root)
        for step in path:
            inner = (
                node.get("items") if isinstance(step, int) else node.get("properties", {}).get(step)
                for node in nodes
            )
            nodes = [option for each in inner if each for option in self.options(each)]
        return any(node.get("format") == "date" for node in nodes)

    def _example_dates(self) -> Iterator[tuple[str, datetime.date]]:
        for example, spans in zip(self._examples, self._spans, strict=True):
            for path, value in walk(example.value):
                if self._is_date(path) and (span := spans.get(pointer(path))):
                    yield example.text[slice(*span)], datetime.date.fromisoformat(value)


class _Rules:
    """The rules for one text."""

    def __init__(
        self, form: Form, choosing: Choosing, scores: dict[Path, list[float]], *, has_dates: bool
    ) -> None:
        self._scores = scores
        self._form = form
        self._choosing = choosing
        self._has_dates = has_dates
        self._made = 0

    def loosened(self, node: Any) -> Any:
        """The grammar must let a date through as the text spells it."""
        if isinstance(node, list):
            return [self.loosened(item) for item in node]
        if not isinstance(node, dict):
            return node
        if self._has_dates and node.get("format") == "date":
            return {"type": "string"}
        return {key: each if key == "enum" else self.loosened(each) for key, each in node.items()}

    def of(self, node: Node, path: Path) -> Node:
        self._made += 1
        if len(path) > _MOST_DEPTH or self._made > _MOST_RULES:
            return {}
        rule: Node = {}
        options = [each for each in self._form.options(node) if each.get("type") != "null"]
        for option in options:
            for name, member in option.get("properties", {}).items():
                rule.setdefault("fields", {}).setdefault(name, self.of(member, (*path, name)))
            if "items" in option:
                rule.setdefault("items", self.of(option["items"], (*path, 0)))
        if len(options) == 1 and (scalar := self._scalar(options[0], path)):
            scores = self._scores.get(_without_indexes(path), ())
            rule |= scalar | {
                "lines": [math.exp(self._choosing.likeness * each) for each in scores]
            }
        return rule

    def _scalar(self, node: Node, path: Path) -> Node:
        kind, choosing = node.get("type"), self._choosing
        if node.get("format") in ("date", "date-time") and self._has_dates:
            is_day = node["format"] == "date"
            return {"among": "dates" if is_day else "days", "leave": 0, "open": not is_day}
        if kind not in _SCALAR_KINDS or node.get("format") in ("date", "date-time", "time"):
            return {}
        if self._form.is_composed(path):
            return {}
        if kind == "string":
            return {"quote": True, "leave": choosing.leave_for_text}
        leave = choosing.leave_for_number if kind == "number" else choosing.leave_for_integer
        return {"among": f"{kind}s", "leave": leave}


def _is_record(node: Node) -> bool:
    return bool(node.get("properties")) and not node.get("additionalProperties")


def _without_indexes(path: Path) -> Path:
    return tuple(step for step in path if isinstance(step, str))
