"""The value that typed or selected text stands for."""

import datetime
import json
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import jiter

from pagelm import Schema
from pagelm._app.batch.row_result import Correction, corrected, pointer
from pagelm._app.batch.shape import described
from pagelm._app.batch.tables import cell_text
from pagelm._values import Typed, typed_date, typed_number


class NotCorrectedError(Exception):
    """The text gives no valid value, or it could mean any of `choices`."""

    def __init__(self, message: str, choices: list[Any] | None = None) -> None:
        super().__init__(message)
        self.choices = choices or []


@dataclass(frozen=True)
class FieldEditor:
    """One field of the record that `schema` describes, or all of it if `name` is None."""

    schema: Schema
    name: str | None

    @property
    def path(self) -> list[str | int]:
        return [] if self.name is None else [self.name]

    @property
    def choices(self) -> list[Any]:
        """The values to pick from, or none if the value is typed."""
        if "enum" in self._described:
            return list(self._described["enum"])
        if self._types - {"null"} == {"boolean"}:
            return [True, False, *[None] * ("null" in self._types)]
        return []

    @property
    def is_list_of_texts(self) -> bool:
        return "array" in self._types and self._described.get("items") == {"type": "string"}

    def spelled_out(self, value: Any) -> str:
        """For choosing between two readings."""
        if self._is_date:
            day = datetime.date.fromisoformat(value)
            return f"{day.day} {day:%B %Y}"
        return cell_text(value)

    def read(self, text: str, output: Any, *, selected: bool = False) -> Correction:
        """The correction of `output` that `text` asks for. Raises NotCorrectedError."""
        text = text.strip()
        if not text:
            empty = [*map(self._giving, (None, "", [])), Correction(path=self.path)]
            if fitting := [each for each in empty if not self.problems(each, output)]:
                return fitting[0]
            raise NotCorrectedError("This field needs a value.")
        literal = list(map(self._giving, self._literal(text, selected)))
        typed = self._typed(text)
        meant = [each for each in map(self._giving, typed.values) if each not in literal]
        valid = [each for each in literal if not self.problems(each, output)][:1]
        # What is typed as the box would show it is meant so. A text's "1.234" may be 1234.
        is_literal = bool(valid)
        if selected or not is_literal:
            valid += [each for each in meant if not self.problems(each, output)]
        if len(valid) > 1:
            raise NotCorrectedError("Which do you mean?", [each["value"] for each in valid])
        if not valid:
            raise NotCorrectedError(self._refusal([*meant, *literal][0], output))
        if not is_literal and self._needs_asking(typed, selected):
            raise NotCorrectedError("Do you mean this?", [valid[0]["value"]])
        return valid[0]

    def problems(self, correction: Correction, output: Any) -> list[str]:
        """Those of this field alone, so that a row can be filled in one field at a time."""
        path, missing = pointer(self.path), f"{self.name!r} is a required property"
        return [
            problem.message
            for problem in self.schema.problems(corrected(output, self.name, correction))
            if f"{problem.path}/".startswith(f"{path}/") or problem.message == missing
        ]

    def _giving(self, value: Any) -> Correction:
        return {"path": self.path, "value": value}

    def _literal(self, text: str, selected: bool) -> list[Any]:
        if self.is_list_of_texts:
            return [[line.strip() for line in text.splitlines() if line.strip()]]
        values: list[Any] = [" ".join(text.split()) if selected else text]
        if self._types - {"null"} != {"string"}:
            with suppress(ValueError):
                value = jiter.from_json(text.encode(), allow_inf_nan=False)
                json.dumps(value, allow_nan=False)
                if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
                    value = int(value)
                values.insert("string" in self._types, value)
        return values

    def _typed(self, text: str) -> Typed:
        if self._is_date:
            return typed_date(text)
        return typed_number(text) if self._is_number else Typed([])

    def _needs_asking(self, typed: Typed, selected: bool) -> bool:
        """Whether taking the one valid reading would drop a sign, or pass over a slip like 12O."""
        if self._is_number and len({value < 0 for value in typed.values}) > 1:
            return True
        if selected:  # It may well take in the words around the value.
            return bool(re.search("[A-Za-z0-9]", typed.before[-1:] + typed.after[:1]))
        return bool(typed.before.strip() or typed.after.strip())

    def _refusal(self, closest: Correction, output: Any) -> str:
        if self._is_date:
            return "This is not a date. Write one like 2026-03-31."
        if self._is_number and isinstance(closest["value"], str):
            return "This is not a number."
        return f"{self.problems(closest, output)[0]}."

    @property
    def _is_date(self) -> bool:
        return self._described.get("format") == "date"

    @property
    def _is_number(self) -> bool:
        return bool(self._types & {"number", "integer"}) and "string" not in self._types

    @property
    def _described(self) -> dict[str, Any]:
        return described(self.schema, self.name)

    @property
    def _types(self) -> set[str]:
        named = self._described.get("type", [])
        return {named} if isinstance(named, str) else set(named)
