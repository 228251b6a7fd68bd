"""The (text, value) pairs that a caller gives an extraction to go by."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from pagelm._core.errors import InputError
from pagelm._core.schema import Schema, as_json

Examples = Iterable[tuple[str, Any]]


@dataclass(frozen=True)
class WorkedExample:
    text: str
    value: Any  # as plain JSON

    @cached_property
    def digest(self) -> bytes:
        """Examples are sampled and ordered by this, so that their own order does not matter."""
        both = self.text + json.dumps(self.value, sort_keys=True)
        return hashlib.sha256(both.encode(errors="surrogatepass")).digest()

    def check(self, schema: Schema, index: int) -> None:
        """A model repeats an example's mistakes, so each must be a valid answer."""
        if problems := schema.problems(self.value):
            reasons = "; ".join(map(str, problems[:5]))
            raise InputError(f"The value of examples[{index}] does not fit the schema: {reasons}")


def pairs_of(examples: Examples | None, name: str = "examples") -> list[tuple[str, Any]]:
    if isinstance(examples, str | bytes | dict):
        raise TypeError(f"{name} must be (text, value) pairs, not a {type(examples).__name__}.")
    pairs = []
    for index, example in enumerate(examples or ()):
        match example:
            case (str(text), value):
                pairs.append((text, value))
            case _:
                raise TypeError(
                    f"{name}[{index}] must be a (text, value) pair, not {example!r:.80}."
                )
        if not text or text.isspace():
            raise InputError(f"The text of {name}[{index}] is empty.")
    return pairs


def worked_examples(
    examples: Examples | None, schema: Schema, *, listed: bool = False
) -> Iterator[WorkedExample]:
    """Not checked yet. If the answer is `listed`, one record may stand for a list of one."""
    for index, (text, value) in enumerate(pairs_of(examples)):
        try:
            plain = as_json(schema, [value] if listed and not isinstance(value, list) else value)
        except ValueError as error:
            raise InputError(f"The value of examples[{index}] is not JSON: {error}.") from None
        yield WorkedExample(str(text), plain)


def checked_examples(
    examples: Examples | None, schema: Schema, *, listed: bool = False
) -> tuple[WorkedExample, ...]:
    worked = tuple(worked_examples(examples, schema, listed=listed))
    for index, example in enumerate(worked):
        example.check(schema, index)
    return worked


def that_fit(examples: Sequence[WorkedExample], characters: int) -> list[WorkedExample]:
    """As many as a prompt has room for. One more example seldom changes which."""
    shown = []
    for example in sorted(examples, key=lambda each: each.digest):
        if (size := len(example.text) + len(json.dumps(example.value))) <= characters:
            shown.append(example)
            characters -= size
    return shown
