"""The labels and the examples that a caller gives, checked."""

import enum
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, get_args, get_origin

from pagelm._core.errors import InputError

MOST_LABELS = 200
MOST_EXAMPLES = 5000

_BETWEEN_WORDS = re.compile(r"[_\s]+|(?<=[^\W\d])-(?=[^\W\d])|(?<=[a-z]{2})(?=[A-Z][a-z])")
_WORD = re.compile(r"[A-Za-z]{2}|[^\x00-\x7f]")


@dataclass(frozen=True)
class Label:
    """`value` is the caller's own object, and `name` is what a language model answers for it."""

    value: Any
    name: str
    description: str = ""
    examples: tuple[str, ...] = ()

    @property
    def words(self) -> str:
        """Its name as a phrase. A code, such as "P1", has none."""
        return _phrase(self.name) if _WORD.search(self.name) else ""

    @property
    def wording(self) -> str:
        """All that is said about it. Failing that, and examples, its code."""
        said = ": ".join(filter(None, (self.words, self.description)))
        return said or ("" if self.examples else self.name)


Labels = tuple[Label, ...]


def read_labels(source: Any, examples: Iterable[tuple[str, Any]] | None = None) -> Labels:
    labels = [_label(value, description) for value, description in _entries(source)]
    if not 2 <= len(labels) <= MOST_LABELS:
        raise InputError(f"There must be from 2 to {MOST_LABELS} labels, not {len(labels)}.")
    seen: dict[str, Label] = {}
    for label in labels:
        if (first := seen.setdefault(_phrase(label.name), label)) is not label:
            raise InputError(
                f"The labels {first.name!r:.80} and {label.name!r:.80} are duplicates.",
                advice="Give each label words of its own.",
            )
    texts = _examples_by_name(labels, examples)
    return tuple(replace(label, examples=tuple(texts[label.name])) for label in labels)


def _entries(source: Any) -> Iterable[tuple[Any, Any]]:
    source = getattr(source, "__value__", source)  # what a `type` statement names
    if get_origin(source) is Literal:
        source = get_args(source)
    if isinstance(source, Mapping):
        return source.items()
    if isinstance(source, str | bytes) or get_origin(source) or not isinstance(source, Iterable):
        raise TypeError(
            "labels must be a list, a dict of descriptions, an Enum or a Literal, "
            f"not {source!r:.80}."
        )
    values = sorted(source, key=str) if isinstance(source, set | frozenset) else source
    return ((value, None) for value in values)


def _label(value: Any, description: Any) -> Label:
    if not isinstance(value, str | int | enum.Enum):
        raise TypeError(f"A label must be a str, an int or an Enum's member, not {value!r:.80}.")
    if not isinstance(description, str | None):
        raise TypeError(f"The description of {value!r:.80} must be a str, not {description!r:.80}.")
    name = str(value)
    if isinstance(value, enum.Enum):
        name = value.name.lower()
        if isinstance(value.value, str) and _phrase(value.value) != _phrase(name):
            description = description or value.value
    if not _phrase(name):
        raise InputError(f"The label {value!r} is empty.")
    return Label(value, name, (description or "").strip())


def _examples_by_name(labels: list[Label], examples: Any) -> dict[str, list[str]]:
    if isinstance(examples, str | bytes | Mapping):
        raise TypeError(f"examples must be (text, label) pairs, not a {type(examples).__name__}.")
    names = {label.value: label.name for label in labels}
    texts: dict[str, list[str]] = {label.name: [] for label in labels}
    for index, example in enumerate(examples or ()):
        match example:
            case (str(text), str() | int() | enum.Enum() as value):
                pass
            case _:
                raise TypeError(
                    f"examples[{index}] must be a (text, label) pair, not {example!r:.80}."
                )
        if index == MOST_EXAMPLES:
            raise InputError(f"There are more than {MOST_EXAMPLES:,} examples.")
        if not text.strip():
            raise InputError(f"The text of examples[{index}] is empty.")
        if value not in names:
            raise InputError(f"examples[{index}] has {value!r:.80}, which is not among the labels.")
        texts[names[value]].append(text)
    return texts


def _phrase(name: str) -> str:
    return _BETWEEN_WORDS.sub(" ", name).strip().lower()
