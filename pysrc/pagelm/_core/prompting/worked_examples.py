"""The (text, value) pairs that a caller gives an extraction to go by."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from pagelm._core.errors import InputError
from pagelm._core.schema import Schema, as_json
from pagelm._core.schema.values import Path
from pagelm._core.spans import Span
from pagelm._values import TextIndex, quotable

Examples = Iterable[tuple[str, Any]]


@dataclass(frozen=True)
class WorkedExample:
    text: str
    value: Any  # as plain JSON

    @cached_property
    def places(self) -> dict[Path, list[Span]]:
        """Everywhere that the text has each string and number of the value."""
        index = TextIndex(self.text)
        return {path: list(index.spans(each)) for path, each in quotable(self.value)}


def checked_examples(
    examples: Examples | None, schema: Schema, *, listed: bool = False
) -> tuple[WorkedExample, ...]:
    """A model repeats an example's mistakes, so each must be a valid answer.

    If the answer is `listed`, one record may stand for a list of one.
    """
    if isinstance(examples, str | bytes | dict):
        raise TypeError(f"examples must be (text, value) pairs, not a {type(examples).__name__}.")
    return tuple(_checked(each, index, schema, listed) for index, each in enumerate(examples or ()))


def _checked(example: object, index: int, schema: Schema, listed: bool) -> WorkedExample:
    match example:
        case (str(text), value):
            pass
        case _:
            raise TypeError(f"examples[{index}] must be a (text, value) pair, not {example!r:.80}.")
    if not text.strip():
        raise InputError(f"The text of examples[{index}] is empty.")
    try:
        plain = as_json(schema, [value] if listed and not isinstance(value, list) else value)
    except ValueError as error:
        raise InputError(f"The value of examples[{index}] is not JSON: {error}.") from None
    if problems := schema.problems(plain):
        reasons = "; ".join(map(str, problems[:5]))
        raise InputError(f"The value of examples[{index}] does not fit the schema: {reasons}")
    return WorkedExample(str(text), plain)
