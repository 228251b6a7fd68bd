"""Fields with their examples, as they are saved under a name, exported and imported."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Self

import jiter

from pagelm import InputError, Schema, SchemaError
from pagelm._app.saved_state import BATCHES, database, stamped, unstamped

MAX_FILE_BYTES = 20 * 2**20
_FORMAT, _VERSION = "pagelm-fields", 1
_KEY = "field-sets"

Example = tuple[str, Any]


@dataclass(frozen=True)
class FieldSet:
    schema: Any
    examples: list[Example] = field(default_factory=list)

    def to_json(self) -> dict[str, Any]:
        examples = [{"text": text, "value": value} for text, value in self.examples]
        return {"schema": self.schema, "examples": examples}

    @classmethod
    def from_json(cls, fields: Any) -> Self:
        return cls(fields["schema"], [(each["text"], each["value"]) for each in fields["examples"]])


def exported(name: str, fields: FieldSet) -> str:
    content = {"format": _FORMAT, "version": _VERSION, "name": name, **fields.to_json()}
    return json.dumps(content, ensure_ascii=False, indent=2)


def imported(file_name: str, content: bytes) -> tuple[str, FieldSet]:
    """The name and the fields in an exported file."""
    try:
        found = jiter.from_json(content.removeprefix(b"\xef\xbb\xbf"), allow_inf_nan=False)
        json.dumps(found, allow_nan=False)
    except ValueError as error:
        raise InputError(f"{file_name} is not JSON ({error}).") from None
    if not isinstance(found, dict) or found.get("format") != _FORMAT:
        raise InputError(
            f"{file_name} is not a file of exported fields.",
            advice="To use a JSON Schema, paste it under “JSON Schema”.",
        )
    if found.get("version") != _VERSION:
        raise InputError(f"A newer pagelm exported {file_name}.")
    try:
        name, fields = str(found["name"]), FieldSet.from_json(found)
    except (KeyError, TypeError):
        raise InputError(f"{file_name} is damaged: a part of it is missing.") from None
    try:
        if not isinstance(fields.schema, dict | bool):
            raise SchemaError("They are not a JSON Schema.")
        schema = Schema(fields.schema)
    except SchemaError as error:
        raise InputError(f"The fields in {file_name} cannot be used. {error.cause}") from None
    for number, (text, value) in enumerate(fields.examples, 1):
        if not isinstance(text, str) or not text.strip():
            raise InputError(f"Example {number} in {file_name} has no text.")
        if problems := schema.problems(value):
            raise InputError(
                f"Example {number} in {file_name} does not fit the fields: {problems[0]}."
            )
    return name, fields


async def saved_sets() -> dict[str, FieldSet]:
    return _read(await database().get(BATCHES, _KEY))


async def save_set(name: str, fields: FieldSet) -> str:
    """Gives the name that it got. Other fields of the same name are not replaced."""
    if not (name := " ".join(name.split())):
        raise InputError("The fields need a name.")
    names = [name]

    def add(sets: dict[str, FieldSet]) -> None:
        while sets.setdefault(names[-1], fields) != fields:
            names.append(f"{name} ({len(names) + 1})")

    await _revise(add)
    return names[-1]


async def delete_set(name: str) -> None:
    await _revise(lambda sets: sets.pop(name, None))


async def _revise(change: Callable[[dict[str, FieldSet]], object]) -> None:
    def revise(text: str | None) -> str:
        change(sets := _read(text))
        return stamped({"sets": {name: each.to_json() for name, each in sets.items()}})

    await database().update(BATCHES, _KEY, revise)


def _read(text: str | None) -> dict[str, FieldSet]:
    sets = unstamped(text, "the saved fields")["sets"] if text else {}
    return {name: FieldSet.from_json(each) for name, each in sets.items()}
