"""An extracted value as markup: its fields, their problems, and their evidence in the text."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from pagelm import Document, Problem
from pagelm._core.schema.fields import pointer_to
from pagelm._extraction.doubt import Evidence
from pagelm.ui._base.evidence import as_spelled, doubt_badge
from pagelm.ui._base.html import Html, as_text, button, join, table, tag

ITEMS_AT_A_TIME = 200  # of one list
_ABSENT = object()


@dataclass
class RecordDisplay:
    """The `expected` fields show before they have a value."""

    value: Any = _ABSENT
    expected: Sequence[str] = ()
    problems: Sequence[Problem] = ()
    evidence: Evidence = field(default_factory=Evidence)
    text: str = ""  # that the evidence is about
    is_stale: bool = False  # the text has changed, so the spans lead nowhere
    items_shown: int = ITEMS_AT_A_TIME

    @property
    def has_value(self) -> bool:
        return self.value is not _ABSENT

    def draw(self) -> Html:
        if not (self.has_value or self.expected or self.problems):
            return tag("p.placeholder", "The fields fill in here as the model writes them.")
        self._unplaced = list(self.problems)
        value = {} if self.value is _ABSENT else self.value
        if isinstance(value, dict):
            value = {**dict.fromkeys(self.expected, _ABSENT), **value}
        body = self._content(value, "")
        if not _nests(value):
            body = (
                tag("p.placeholder", "No records were found.")
                if value == []
                else tag("p.field", body)
            )
        return join(body, (tag("p.field.problem", str(each)) for each in self._unplaced))

    def _content(self, value: Any, path: str) -> Html:
        if not _nests(value):
            return join(self._scalar(value, path), self._evidence(path))
        if isinstance(value, dict):
            members = value.items()
            return tag("dl", (self._field(n, each, pointer_to(path, n)) for n, each in members))
        items = value[: self.items_shown]
        if not self.problems and all(map(_is_flat_record, items)):
            body = self._table(items, path)
        else:
            numbered = enumerate(items)
            body = tag(
                "dl", (self._field(f"#{n + 1}", each, f"{path}/{n}") for n, each in numbered)
            )
        more = len(value) - len(items)
        rest = tag("span.hint", f"{len(items):,} of {len(value):,} shown")
        label = f"Show {min(more, ITEMS_AT_A_TIME):,} more"
        further = button(label, "more", "link", data_repeats=True)
        return join(body, more > 0 and tag("p.field", rest, further))

    def _table(self, records: list[dict[str, Any]], path: str) -> Html:
        names = list({name: None for record in records for name in record})
        steps = [pointer_to("", name) for name in names]
        rows = (
            [n + 1, *(self._cell(record.get(name, _ABSENT), f"{path}/{n}{step}")
                      for name, step in zip(names, steps, strict=True))]
            for n, record in enumerate(records)
        )  # fmt: skip
        return table(path[1:] or "Records", ["#", *names], rows)

    def _cell(self, value: Any, path: str) -> Html:
        content, doubt = self._scalar(value, path), None
        if self.evidence.is_doubtful(path):
            doubt = self._own_evidence(path).reason_for_doubt
            content = join(content, tag("span.unseen", f" ({doubt})"))
        if self.evidence.spans.get(path) and not self.is_stale:
            content = button(content, "show", key=path)
        return tag("td.doubtful" if doubt else "td", content, data_path=path, title=doubt)

    def _field(self, label: str, value: Any, path: str) -> Html:
        # A field that is missing or unwanted is reported on its object.
        parent = path.rpartition("/")[0]
        naming = (f"{label!r} is a required property", f"the property {label!r} is not allowed")
        here = [
            p
            for p in self._unplaced
            if p.path == path or (p.path == parent and p.message in naming)
        ]
        content = self._content(value, path)
        here = [each for each in here if each in self._unplaced]
        self._unplaced = [each for each in self._unplaced if each not in here]
        problems = (tag("span.problem", each.message) for each in here)
        selector = "div.field.group" if _nests(value) else "div.field"
        return tag(selector, tag("dt", label), tag("dd", content, problems), data_path=path)

    def _scalar(self, value: Any, path: str) -> Html:
        if value is _ABSENT:
            return tag("span.hint", "–")
        if value in (None, "", [], {}):
            return tag("span.hint", json.dumps(value))
        span = self.evidence.spans.get(path)
        amount = span and as_spelled(value, self.text[span.start : span.end])
        return tag("span.value", amount or as_text(value), dir="auto")

    def _own_evidence(self, path: str) -> Evidence:
        spans, confidence = self.evidence.spans, self.evidence.confidence
        return Evidence(
            {path: spans[path]} if path in spans else {},
            {path: confidence[path]} if path in confidence else {},
        )

    def _evidence(self, path: str) -> Html | None:
        link = None
        if (span := self.evidence.spans.get(path)) and not self.is_stale:
            text = self.text
            page = (
                text.page_of(span) if isinstance(text, Document) and text.page_starts[1:] else None
            )
            about = f"Show {path[1:]} in the text" + (f", on page {page}" if page else "")
            link = button(
                f"Page {page}" if page else "Show", "show", "link", path, aria_label=about
            )
        doubt = doubt_badge(self._own_evidence(path))
        return tag("span.push.evidence", doubt, link) if doubt or link else None


def _nests(value: Any) -> bool:
    return isinstance(value, dict | list) and bool(value)


def _is_flat_record(value: Any) -> bool:
    return isinstance(value, dict) and bool(value) and not any(map(_nests, value.values()))
