"""An extracted value as markup: its fields, their problems, and their evidence in the text."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from pagelm import Problem, Span
from pagelm.ui._base.html import Html, as_text, badge, button, join, tag
from pagelm.ui._base.records import pointer_to

ITEM_LIMIT = 200  # of one list; "Copy JSON" gives them all
_ABSENT = object()


@dataclass
class RecordDisplay:
    """`spans` is what `locate` said. The `expected` fields show before they have a value."""

    value: Any = _ABSENT
    expected: Sequence[str] = ()
    problems: Sequence[Problem] = ()
    spans: Mapping[str, Span | None] = field(default_factory=dict)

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
            members = [(str(i), f"#{i + 1}", item) for i, item in enumerate(value[:ITEM_LIMIT])]
        rows = [
            self._field(label, member, pointer_to(path, name)) for name, label, member in members
        ]
        more = len(value) - len(members)
        return join(tag("dl", rows), more > 0 and tag("p.field.hint", f"and {more:,} more"))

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
        if path not in self.spans:
            return None
        if self.spans[path] is None:
            return tag("span.push", badge("Not in the text", "warn"))
        return button("Show", "show", "link.push", path, aria_label=f"Show {path[1:]} in the text")


def _nests(value: Any) -> bool:
    return isinstance(value, dict | list) and bool(value)


def _scalar(value: Any) -> Html:
    if value is _ABSENT:
        return tag("span.hint", "–")
    if value in (None, "", [], {}):
        return tag("span.hint", json.dumps(value))
    return tag("span.value", as_text(value), dir="auto")
