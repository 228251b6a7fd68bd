"""An extracted value as markup: its fields, their problems, and their evidence in the text."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from pagelm import Problem, Span
from pagelm.ui._base.evidence import Evidence, doubt_badge
from pagelm.ui._base.html import Html, as_text, button, join, tag
from pagelm.ui._base.schema_fields import pointer_to

ITEMS_AT_A_TIME = 200  # of one list
_ABSENT = object()


@dataclass
class RecordDisplay:
    """The `expected` fields show before they have a value."""

    value: Any = _ABSENT
    expected: Sequence[str] = ()
    problems: Sequence[Problem] = ()
    evidence: Evidence = field(default_factory=Evidence)
    page_of: Callable[[Span], int | None] | None = None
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
            return join(_scalar(value), self._evidence(path))
        if isinstance(value, dict):
            members = [(name, name, member) for name, member in value.items()]
        else:
            items = enumerate(value[: self.items_shown])
            members = [(str(i), f"#{i + 1}", item) for i, item in items]
        rows = [
            self._field(label, member, pointer_to(path, name)) for name, label, member in members
        ]
        more = len(value) - len(members)
        rest = tag("span.hint", f"{len(members):,} of {len(value):,} shown")
        label = f"Show {min(more, ITEMS_AT_A_TIME):,} more"
        further = button(label, "more", "link", data_repeats=True)
        return join(tag("dl", rows), more > 0 and tag("p.field", rest, further))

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

    def _evidence(self, path: str) -> Html | None:
        spans, confidence = self.evidence.spans, self.evidence.confidence
        own = Evidence(
            {path: spans[path]} if path in spans else {},
            {path: confidence[path]} if path in confidence else {},
        )
        link = None
        if (span := spans.get(path)) and not self.is_stale:
            page = self.page_of and self.page_of(span)
            about = f"Show {path[1:]} in the text" + (f", on page {page}" if page else "")
            link = button(
                f"Page {page}" if page else "Show", "show", "link", path, aria_label=about
            )
        doubt = doubt_badge(own)
        return tag("span.push.evidence", doubt, link) if doubt or link else None


def _nests(value: Any) -> bool:
    return isinstance(value, dict | list) and bool(value)


def _scalar(value: Any) -> Html:
    if value is _ABSENT:
        return tag("span.hint", "–")
    if value in (None, "", [], {}):
        return tag("span.hint", json.dumps(value))
    return tag("span.value", as_text(value), dir="auto")
