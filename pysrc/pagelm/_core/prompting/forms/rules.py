"""Where each value of one text's answer may come from.

web/models/language/onnx/quoting.js says what a rule is, and follows it.
"""

from typing import Any

from pagelm._core.schema.values import Node, Path

from ..profiles import Choosing
from .guide import field_of
from .shape import MOST_DEPTH, SCALAR_KINDS, Shape, item_of

# A recursive schema has no end of places.
_MOST_RULES = 2000


class Rules:
    def __init__(
        self,
        shape: Shape,
        choosing: Choosing,
        line_weights: dict[Path, list[float]],
        *,
        has_dates: bool,
    ) -> None:
        self._shape = shape
        self._choosing = choosing
        self._line_weights = line_weights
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
        if len(path) > MOST_DEPTH or self._made > _MOST_RULES:
            return {}
        rule: Node = {}
        options = [each for each in self._shape.options(node) if each.get("type") != "null"]
        for option in options:
            for name, member in option.get("properties", {}).items():
                rule.setdefault("fields", {}).setdefault(name, self.of(member, (*path, name)))
            if item := item_of(option):
                rule.setdefault("items", self.of(item, (*path, 0)))
        if len(options) == 1 and (scalar := self._scalar(options[0], path)):
            rule |= scalar | {"lines": self._line_weights.get(field_of(path), [])}
        return rule

    def _scalar(self, node: Node, path: Path) -> Node:
        kind, choosing = node.get("type"), self._choosing
        if node.get("format") in ("date", "date-time") and self._has_dates:
            is_day = node["format"] == "date"
            return {"among": "dates" if is_day else "days", "leave": 0, "open": not is_day}
        if kind not in SCALAR_KINDS or node.get("format") in ("date", "date-time", "time"):
            return {}
        if self._shape.is_composed(path):
            return {}
        if kind == "string":
            return {"quote": True, "leave": choosing.leave_for_text}
        leave = choosing.leave_for_number if kind == "number" else choosing.leave_for_integer
        return {"among": f"{kind}s", "leave": leave}
