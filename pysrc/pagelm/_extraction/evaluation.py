"""Compares what was extracted with what is known to be right."""

import json
import math
import re
from collections import defaultdict
from collections.abc import Awaitable, Callable, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from html import escape
from typing import Any

from pagelm._core.errors import InputError, PagelmError, UnavailableError
from pagelm._core.results import Extraction
from pagelm._core.schema import Schema, as_json
from pagelm._core.schema.values import Path, identity, pointer, shortened
from pagelm._runtime.backend import OnProgress
from pagelm._runtime.engine import report_progress

from .examples import Examples, pairs_of
from .fields import Shape

Extract = Callable[..., Awaitable[Extraction[Any]]]

_LEVELS = (0.5, 0.7, 0.8, 0.9, 0.95)
_MISTAKES_SHOWN = 20


@dataclass(frozen=True)
class Mark:
    """The verdict on one value, or on one record of a list.

    Attributes:
        case: The case's place among the cases, from 0.
        field: The field's name, such as "total" or "sender.city".
        expected: The right value, or None if there is none.
        got: The extracted value, or None if there is none.
        confidence: How sure the extraction was of it.
        is_right: Whether the two are the same.
        error: Why the case gave no record, if it failed.

    Example:
        >>> mistake = pagelm.Mark(0, "total", 12.5, 20.0, 0.4, False)
    """

    case: int
    field: str
    expected: Any
    got: Any
    confidence: float | None
    is_right: bool
    error: str | None = None


@dataclass(frozen=True)
class Score:
    """How many of some values are right.

    Attributes:
        right: How many are right.
        total: How many there are.

    Example:
        >>> pagelm.Score(3, 4).accuracy
        0.75
    """

    right: int
    total: int

    @property
    def accuracy(self) -> float:
        """The share that is right, from 0 to 1. It is NaN if there are no values."""
        return self.right / self.total if self.total else math.nan

    def __str__(self) -> str:
        return f"{self.right} of {self.total}" + (f" ({self.accuracy:.0%})" if self.total else "")


@dataclass(frozen=True, repr=False)
class Report:
    """What `Model.evaluate()` found. It prints as tables, and a notebook shows it so.

    A value counts if the case or the answer has one, so a null that both have earns nothing.
    Strings are compared by their letters and digits, without case, and numbers exactly. Each item
    of a list counts by itself, in any order, and a record in a list must be wholly right.

    Attributes:
        marks: The verdict on every value that counts.

    Example:
        >>> print(await model.evaluate([(other_text, other_bill)], Bill))
    """

    marks: tuple[Mark, ...] = field(hash=False)

    @property
    def score(self) -> Score:
        """How many of all values are right."""
        return _score(self.marks)

    @property
    def accuracy(self) -> float:
        """The share of all values that is right, from 0 to 1."""
        return self.score.accuracy

    @property
    def fields(self) -> Mapping[str, Score]:
        """The score of each field, by its name."""
        marks = defaultdict(list)
        for mark in self.marks:
            marks[mark.field].append(mark)
        return {name: _score(each) for name, each in marks.items()}

    @property
    def mistakes(self) -> list[Mark]:
        """The values that are wrong, missing or extra, in the order of the cases."""
        return [mark for mark in self.marks if not mark.is_right]

    def above(self, confidence: float) -> Score:
        """Score only the extracted values that were at least so sure.

        Args:
            confidence: From 0 to 1.

        Example:
            >>> pagelm.Report(()).above(0.8).total
            0
        """
        given = (mark for mark in self.marks if mark.got is not None)
        return _score(m for m in given if m.confidence is not None and m.confidence >= confidence)

    def __repr__(self) -> str:
        tables = []
        for rows in self._tables():
            widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
            tables.append(
                "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
            )
        return "\n\n".join(tables)

    def _repr_html_(self) -> str:
        def row(cells: list[str], tag: str) -> str:
            # Outside <code>, Jupyter sets what stands between two dollar signs as a formula.
            opening = f'<{tag} style="text-align: left"><code>'
            return "<tr>" + "".join(f"{opening}{escape(c)}</code></{tag}>" for c in cells) + "</tr>"

        return "".join(
            f"<table>{row(head, 'th')}{''.join(row(each, 'td') for each in rows)}</table>"
            for head, *rows in self._tables()
        )

    def _tables(self) -> Iterator[list[list[str]]]:
        scores = [*self.fields.items(), ("All", self.score)]
        yield [["Field", "Right"], *([name, str(score)] for name, score in scores)]
        if self.above(0).total:
            yield [
                ["Confidence", "Right"],
                *([f"{n} or more", str(self.above(n))] for n in _LEVELS),
            ]
        if mistakes := self.mistakes:
            rows = [_shown(mark) for mark in mistakes[:_MISTAKES_SHOWN]]
            if more := len(mistakes) - len(rows):
                rows.append(["", f"and {more} more", "", "", ""])
            yield [["Case", "Field", "Expected", "Got", "Confidence"], *rows]


def _shown(mark: Mark) -> list[str]:
    expected, got = (json.dumps(each, ensure_ascii=False) for each in (mark.expected, mark.got))
    sure = "" if mark.confidence is None else f"{mark.confidence:.2f}"
    return [
        str(mark.case),
        mark.field,
        shortened(expected, 40),
        shortened(mark.error or got, 40),
        sure,
    ]


def _score(marks: Iterable[Mark]) -> Score:
    verdicts = [mark.is_right for mark in marks]
    return Score(sum(verdicts), len(verdicts))


async def evaluate(
    cases: Examples,
    schema: Schema,
    examples: Examples | None,
    extract_one: Extract,
    extract_every: Extract,
    on_progress: OnProgress | None,
) -> Report:
    pairs, shown = pairs_of(cases, "cases"), pairs_of(examples)
    if not pairs:
        raise InputError("There are no cases to evaluate.")
    takes_lists = any(node.get("type") == "array" for node in Shape(schema).values_at(()))
    labelled = [(text, _plain(schema, value, takes_lists)) for text, value in pairs]
    marks: list[Mark] = []
    for number, (text, expected) in enumerate(labelled):
        extract = extract_every if isinstance(expected, list) and not takes_lists else extract_one
        try:
            found = await extract(text, examples=[each for each in shown if each[0] != text])
        except (UnavailableError, InputError):  # no fault of this case
            raise
        except PagelmError as error:
            marks += marks_of(number, expected, None, {}, error.cause)
        else:
            got = _plain(schema, found.output, takes_lists)
            marks += marks_of(number, expected, got, found.confidence)
        report_progress(on_progress, (number + 1) / len(pairs))
    return Report(tuple(marks))


def _plain(schema: Schema, value: Any, takes_lists: bool) -> Any:
    try:
        if isinstance(value, list) and not takes_lists:
            return [as_json(schema, record) for record in value]
        return as_json(schema, value)
    except ValueError as error:
        raise InputError(f"The value of a case is not JSON: {error}.") from None


def marks_of(
    case: int,
    expected: Any,
    got: Any,
    confidence: Mapping[str, float | None],
    error: str | None = None,
) -> list[Mark]:
    """Both values are plain JSON. `got` is None if the case failed."""

    def mark(path: Path, wanted: Any, given: Any) -> Mark:
        name = ".".join(step for step in path if isinstance(step, str))
        at = pointer(path)
        within = [sure for key, sure in confidence.items() if f"{key}/".startswith(f"{at}/")]
        known = [sure for sure in within if sure is not None]
        sure = min(known) if known and (given is not None or at in confidence) else None
        is_right = comparable(wanted) == comparable(given)
        return Mark(
            case, name or ("rows" if path else "value"), wanted, given, sure, is_right, error
        )

    def compare(path: Path, wanted: Any, given: Any) -> Iterator[Mark]:
        if isinstance(wanted, list) or isinstance(given, list):
            missing = _items(wanted)
            keys, extra = list(map(comparable, missing)), []
            for index, item in enumerate(_items(given)):
                if (key := comparable(item)) in keys:
                    yield mark((*path, index), missing.pop(keys.index(key)), item)
                    keys.remove(key)
                else:
                    extra.append((index, item))
            # An item that is wrong is one mistake, and not both a missing and an extra one.
            for index, item in extra:
                yield mark((*path, index), missing.pop(0) if missing else None, item)
            yield from (mark((*path, -1), item, None) for item in missing)
        elif isinstance(wanted or given, dict) and isinstance(given or wanted, dict):
            wanted, given = wanted or {}, given or {}
            for name in wanted | given:
                yield from compare((*path, name), wanted.get(name), given.get(name))
        elif wanted is not None or given is not None:
            yield mark(path, wanted, given)

    return list(compare((), expected, got))


def _items(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list) else [] if value is None else [value]


def comparable(value: Any) -> Hashable:
    """Equal for values that count as the same."""
    if isinstance(value, dict):
        return frozenset((key, comparable(each)) for key, each in value.items() if each is not None)
    if isinstance(value, list):
        return ("list", *map(comparable, value))
    return re.sub(r"[\W_]", "", value).casefold() if isinstance(value, str) else identity(value)
