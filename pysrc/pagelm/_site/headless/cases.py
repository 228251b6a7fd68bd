"""The files that say what to extract: fields, and cases with their right answers."""

import itertools
import json
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pagelm import InputError, Schema, SchemaError
from pagelm._app.schema_editor.field_sets import FieldSet, imported
from pagelm._documents.decoding import decode_json

from .in_page import Json, Source
from .worker import file_source

# Any other JSON object is a schema too, but one that allows anything.
_KEYWORDS = ("type", "properties", "enum", "$ref", "allOf", "anyOf", "oneOf")


@dataclass(frozen=True)
class Case:
    """A line of a file of cases. docs/command.md has its keys."""

    line: int
    given: Json
    schema: Any
    file: Path | None

    @property
    def source(self) -> Source | None:
        if self.file:
            return file_source(self.file)
        return {"text": self.given["text"]} if "text" in self.given else None

    @property
    def id(self) -> str:
        return str(self.given.get("id", f"line {self.line}"))

    @property
    def kind(self) -> Literal["question", "tools", "rows", "record"]:
        """For rows, the schema is one row's."""
        if "question" in self.given or "tools" in self.given:
            return "question" if "question" in self.given else "tools"
        has_rows = isinstance(self.given["expected"], list) and not is_list(self.schema)
        return "rows" if has_rows else "record"


def is_list(schema: Any) -> bool:
    kinds = schema.get("type") if isinstance(schema, dict) else None
    return "array" in kinds if isinstance(kinds, list) else kinds == "array"


def read_fields(path: Path) -> FieldSet:
    """What the app exports, or a JSON Schema."""
    found = _parsed(text := _text_of(path), str(path))
    if isinstance(found, dict) and found.get("format") == "pagelm-fields":
        return imported(str(path), text.encode())[1]
    if not isinstance(found, dict) or found.keys().isdisjoint(_KEYWORDS):
        raise InputError(f"{path} is neither a JSON Schema nor fields that the app exported.")
    _check(found, str(path))
    return FieldSet(found)


def read_cases(path: Path, schema: Any) -> list[Case]:
    """`schema` is for the cases that have none."""
    cases, checked = [], set()
    for number, line in enumerate(_text_of(path).split("\n"), 1):
        if not line.strip():
            continue
        given = _parsed(line, place := f"Line {number} of {path}")
        if not isinstance(given, dict) or "expected" not in given:
            raise InputError(f'{place} is not an object with the key "expected".')
        sources = [given[key] for key in ("text", "file", "question") if key in given]
        if not sources or not all(isinstance(each, str) for each in sources):
            raise InputError(f'{place} needs a string as its "text", "file" or "question".')
        own = True if "tools" in given or "question" in given else given.get("schema", schema)
        if "tools" in given and not _is_call(given["expected"]):
            raise InputError(f'{place} must expect null, or a tool\'s "name" and "arguments".')
        if own is None:
            raise InputError(f'{place} has no "schema".', advice="Add one, or give --fields.")
        if (key := json.dumps(own)) not in checked:
            _check(own, place)
            checked.add(key)
        file = path.parent / given["file"] if "file" in given else None
        if file and not file.is_file():
            raise InputError(f"{place} names {file}, and there is no such file.")
        cases.append(Case(number, given, own, file))
    if not cases:
        raise InputError(f"{path} has no cases.")
    return cases


def drawn(examples: list[Case], schema: Any, count: int | None) -> list[Case]:
    """The first of this schema. An answer comes twice only after each has come once."""
    by_answer = defaultdict(list)
    for case in examples:
        if case.schema == schema:
            by_answer[json.dumps(case.given["expected"])].append(case)
    rounds = itertools.chain.from_iterable(itertools.zip_longest(*by_answer.values()))
    return [*filter(None, rounds)][:count]


def example_pairs(fields: list[tuple[str, Any]], cases: list[Case], *, many: bool) -> list[Any]:
    """As the page takes them. Where many records are sought, one is a list of one."""
    pairs: list[tuple[Source | None, Any]] = [({"text": text}, value) for text, value in fields]
    pairs += ((case.source, case.given["expected"]) for case in cases)
    return [(s, [value] if many and not isinstance(value, list) else value) for s, value in pairs]


def _is_call(expected: Any) -> bool:
    if not isinstance(expected, dict):
        return expected is None
    return "name" in expected and isinstance(expected.get("arguments", {}), dict)


def _text_of(path: Path) -> str:
    try:
        return decode_json(path.read_bytes())
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    except UnicodeError:
        raise InputError(f"{path} is not JSON in UTF-8.", advice="Save it as UTF-8.") from None


def _parsed(text: str, place: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{place} is not JSON ({error}).") from None


def _check(schema: Any, place: str) -> None:
    try:
        if not isinstance(schema, dict | bool):
            raise SchemaError("It is not a JSON Schema.")
        Schema(schema)
    except SchemaError as error:
        raise InputError(f"{place} has a schema that cannot be used. {error.cause}") from None
