"""What the decoder is asked about one text, and where each value may come from.

web/models/language/onnx/quoting.js says what a rule is, and follows it.
"""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from pagelm._core.prompting.profiles import Choosing
from pagelm._core.schema.values import Node, Path
from pagelm._core.spans import Span
from pagelm._values.currencies import currency_before

from ..fields import MOST_DEPTH, Field, Kind, Shape, item_of
from .moments import moments_for
from .text import Scan

# A recursive schema has no end of places.
_MOST_RULES = 2000
_STRING = {"type": "string"}
_DIGITS = "-.0123456789"


class Questions:
    def __init__(
        self, shape: Shape, choosing: Choosing, scan: Scan, passages: Sequence[Span]
    ) -> None:
        self._shape = shape
        self._choosing = choosing
        self._scan = scan
        self._passages = passages
        self._lists: dict[str, list[tuple[str, int, int]]] = {}
        self._rules = 0

    def request(self, fields: Sequence[Field], context: str) -> Node:
        text = self._scan.text
        return {
            "before": context,
            "passages": [
                {"text": text[start:end], "start": start} for start, end in self._passages
            ],
            "questions": [self._question(field) for field in fields],
            "lists": self._lists,
            "nextLine": self._choosing.next_line,
        }

    def _question(self, field: Field) -> Node:
        rule: Node
        if field.kind == "choice":
            schema, rule = {"enum": list(field.options)}, {}
        else:
            schema, rule = self._held(field.schema, field.path)
        definitions = self._shape.definitions
        return {
            "opening": " ".join(f"{{{json.dumps(n, ensure_ascii=False)}:" for n in field.path),
            "schema": schema | ({"$defs": definitions} if definitions else {}),
            "rule": rule,
            **({"mostNull": self._choosing.most_null} if field.may_be_empty else {}),
        }

    def _held(self, node: Node, path: Path) -> tuple[Node, Node]:
        """A grammar that lets values through as the text spells them, and the rule for it."""
        self._rules += 1
        if len(path) > MOST_DEPTH or self._rules > _MOST_RULES:
            return node, {}
        rule: Node = {}
        options = []
        for option in map(dict, self._shape.options(node)):
            option.pop("$defs", None)
            if "properties" in option:
                held = {n: self._held(each, (*path, n)) for n, each in option["properties"].items()}
                option["properties"] = {name: each for name, (each, _) in held.items()}
                rule["fields"] = {n: each for n, (_, each) in held.items()} | rule.get("fields", {})
            elif item := item_of(option):
                item, rule["items"] = self._held(item, (*path, 0))
                tuples = option.get("prefixItems", ())
                option |= {"prefixItems": [item] * len(tuples)} if tuples else {"items": item}
            elif option.get("type") != "null":
                option, scalar = self._scalar(option, path)
                rule |= scalar
            options.append(option)
        return options[0] if len(options) == 1 else {"anyOf": options}, rule

    def _scalar(self, node: Node, path: Path) -> tuple[Node, Node]:
        kind, choosing = self._shape.kind_at(path), self._choosing
        if kind == "text":
            return node, {"quote": True, "leave": choosing.leave_for_text}
        if kind == "date" and self._list(kind, self._mentions(kind)):
            return _STRING, {"among": kind, "leave": 0}
        if kind in ("number", "integer") and self._list(kind, self._mentions(kind)):
            leave = choosing.leave_for_number if kind == "number" else choosing.leave_for_integer
            return _STRING, {"among": kind, "leave": leave, "outside": _DIGITS}
        if moments := moments_for(node, self._scan):
            name = node.get("format") or node["pattern"]
            spelled = ((s, each.span) for each in moments for s in (each.spelling, each.value))
            if self._list(name, spelled):
                return _STRING, {"among": name, "leave": 0}
        return node, {}

    def _list(self, name: str, spelled: Iterable[tuple[str, Span]]) -> bool:
        """Adds a list to the request, once. False if the passages have nothing for it."""
        if name not in self._lists:
            listed = (
                (spelling, *span)
                for spelling, span in spelled
                if any(start <= span.start < end for start, end in self._passages)
            )
            self._lists[name] = list(dict.fromkeys(listed))
        return bool(self._lists[name])

    def _mentions(self, kind: Kind) -> Iterator[tuple[str, Span]]:
        for value, span, *_ in self._scan.mentions(kind):
            yield from ((spelling, span) for spelling in self._spellings(value, span))

    def _spellings(self, value: Any, span: Span) -> Iterator[str]:
        text = self._scan.text
        yield from (text[span.start : span.end], str(value))
        if isinstance(value, float):
            yield from (f"{value:.2f}",) if round(value, 2) == value else ()
            yield from (str(int(value)),) if value.is_integer() else ()
        if not isinstance(value, str) and (start := currency_before(text, span.start)) is not None:
            yield text[start : span.end]
