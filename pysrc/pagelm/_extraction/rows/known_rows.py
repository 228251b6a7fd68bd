"""What records that are known, from a model or from examples, show about the columns."""

import datetime
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from pagelm._documents.table_finder import Steps
from pagelm._documents.table_finder.shapes import kind_of
from pagelm._values import Conventions, conventions_of_examples
from pagelm._values.folding import folded, without_punctuation

from .fields import RowField
from .listings import Listing, Row, listings_in
from .origins import Cells, Origin
from .wording import is_only_a_total, words_of

PART = 0.5  # the agreement of a value that is a part of its cell
_MOST_ROWS_SKIPPED = 12
_MOST_RECORDS_OF_AN_EXAMPLE = 24
_MOSTLY = 0.7


class KnownRow(NamedTuple):
    row: Row
    record: dict[str, Any]  # as plain JSON


def agreement(cells: Cells, field: RowField, origin: Origin, row: Row, value: Any) -> float:
    """1 if the origin has `value`, whatever its sign, and `PART` if it has more besides."""
    cell = cells.cell(origin, row)
    if not cell.text or not (own := cells.value(field, origin, row, cell)):
        return 0.0
    if field.is_numeric:
        return float(abs(own.plain) == abs(float(value)))
    if field.kind == "date":  # A row alone may not show the order of its day and month.
        return float(sorted(own.plain.split("-")[1:]) == sorted(value.split("-")[1:]))
    if field.kind != "text":
        return float(own.plain == value)
    ours, theirs = (folded(each, without_punctuation) or each for each in (own.plain, str(value)))
    return 1.0 if ours == theirs else PART if len(theirs) > 1 and theirs in ours else 0.0


def votes(cells: Cells, field: RowField, origin: Origin, known_rows: Sequence[KnownRow]) -> float:
    stated = [each for each in known_rows if each.record.get(field.name) not in (None, "")]
    found = (agreement(cells, field, origin, row, record[field.name]) for row, record in stated)
    return sum(found) / max(len(stated), 1)


def signed(cells: Cells, field: RowField, origin: Origin, known_rows: Sequence[KnownRow]) -> Origin:
    """The origin with the signs that the known rows have."""
    if not field.is_numeric or not origin.columns:
        return origin

    def right(option: Origin) -> int:
        read = ((cells.value(field, option, r, cells.cell(option, r)), to) for r, to in known_rows)
        return sum(own is not None and own.plain == to.get(field.name) for own, to in read)

    flipped = replace(origin, negative=tuple(set(origin.columns) - set(origin.negative)))
    return max(origin, flipped, replace(origin, is_unsigned=True), key=right)


def aligned(
    cells: Cells, fields: Sequence[RowField], rows: Sequence[Row], records: Sequence[Any]
) -> list[KnownRow]:
    """Each record with the row that it is from. Both are in the order of the text."""
    origins = [origin for origin in cells.origins() if origin.way == "cell"]
    known_rows, first = [], 0

    def shared(row: Row, record: dict[str, Any]) -> float:
        stated = (f for f in fields if f.kind != "other" and record.get(f.name) not in (None, ""))
        return sum(
            max(agreement(cells, f, s, row, record[f.name]) for s in origins) for f in stated
        )

    for record in records:
        scores = []
        for row in rows[first : first + _MOST_ROWS_SKIPPED]:
            scores.append(shared(row, record))
            if scores[-1] >= min(len(fields), len(origins)):
                break
        if scores and max(scores) >= min(1, len(fields) / 2):
            first += scores.index(max(scores)) + 1
            known_rows.append(KnownRow(rows[first - 1], record))
    return known_rows


@dataclass(frozen=True)
class Precedent:
    """An example's table, and the origins that have each field. None has one that is composed."""

    cells: Cells
    known_rows: list[KnownRow]
    origins: dict[str, list[Origin]]

    @property
    def keeps_totals(self) -> bool:
        return any(is_only_a_total(cell.text) for row, _ in self.known_rows for cell in row.cells)

    def carried_to(self, listing: Listing) -> dict[str, list[Origin]]:
        """The same origins in another table, as far as it has such columns."""
        places = self._places_in(listing)
        found: dict[str, list[Origin]] = defaultdict(list)
        for name, origins in self.origins.items():
            for origin in origins if places else ():
                if all(column in places for column in origin.columns):
                    columns = tuple(places[column] for column in origin.columns)
                    negative = tuple(places[column] for column in origin.negative)
                    found[name].append(replace(origin, columns=columns, negative=negative))
        return found

    def _places_in(self, listing: Listing) -> dict[int, int]:
        own = self.cells.listing
        if own.header and listing.header:
            names = {words_of(name.text): index for index, name in enumerate(listing.names)}
            ours = (words_of(name.text) for name in own.names)
            return {index: names[name] for index, name in enumerate(ours) if name in names}
        # Without names, a row is known by the kinds of its cells.
        shape = _filled(self.known_rows[0].row)
        filled = map(_filled, listing.sample)
        alike = (each for each in filled if [*each.values()] == [*shape.values()])
        return dict(zip(shape, next(alike, {}), strict=False))


def precedent(
    text: str, records: Sequence[Any], fields: Sequence[RowField], known: Conventions
) -> Steps[Precedent | None]:
    if len(records) == 1 and "\n" not in text.strip():
        text = f"{text.strip()}\n" * 3  # A row alone shows no table.
    found = []
    for listing in (yield from listings_in(text, fields)):
        cells = Cells(text, listing, known)
        known_rows = aligned(cells, fields, listing.rows, records[:_MOST_RECORDS_OF_AN_EXAMPLE])
        yield
        origins = {}
        for field in fields:
            if field.kind != "other" and any(r.get(field.name) is not None for _, r in known_rows):
                shares = {each: votes(cells, field, each, known_rows) for each in cells.origins()}
                most = max(*shares.values(), _MOSTLY)
                held = (each for each, share in shares.items() if share == most)
                origins[field.name] = [signed(cells, field, each, known_rows) for each in held]
                yield
        found.append(Precedent(cells, known_rows, origins))
    return max(filter(_weight, found), key=_weight, default=None)


def conventions_in(
    precedents: Sequence[Precedent], fields: Sequence[RowField], known: Conventions
) -> Conventions:
    spelled = [
        (each.cells.cell(origin, row).text, _typed(field, record[field.name]))
        for each in precedents
        for field in fields
        if field.kind == "date" or field.is_numeric
        for origin in each.origins.get(field.name, [])[:1]
        for row, record in each.known_rows[:3]
        if record.get(field.name) is not None
    ]
    return conventions_of_examples(spelled, known)


def _typed(field: RowField, value: Any) -> datetime.date | float:
    return datetime.date.fromisoformat(value) if field.kind == "date" else float(value)


def _weight(found: Precedent) -> int:
    return len(found.known_rows) * sum(map(bool, found.origins.values()))


def _filled(row: Row) -> dict[int, str]:
    return {index: kind_of(cell.text) for index, cell in enumerate(row.cells) if cell.text}
