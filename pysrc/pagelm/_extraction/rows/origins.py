"""Where in a row a field's value may stand, and how it is read from there."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import cache, cached_property
from itertools import combinations, pairwise
from typing import Any, Literal, NamedTuple

from pagelm._core.spans import Span
from pagelm._documents.table_finder.shapes import kind_of
from pagelm._values import (
    Conventions,
    NumberMention,
    conventions_of_column,
    find_dates,
    find_numbers,
    read_date,
    read_integer,
    read_number,
    read_time,
)

from .fields import RowField
from .listings import Cell, Headings, Listing, Row, cell_at, has_number, span_of
from .wording import direction_of

# "either" is whichever of two columns is filled, and "side" is that column's name.
Way = Literal["cell", "first line", "all lines", "joined", "either", "side", "heading"]

_LABELLED = re.compile(r"[^\W\d][\w .#-]{0,24}: ")
_MARK = re.compile(r"(?<=[\d\s])(CR|DR|S|H)\Z", re.IGNORECASE)
_LONGEST_WITH_A_VALUE = 40
_MOST_FACTORS = 14  # columns, of which every three are tried


@dataclass(frozen=True)
class Origin:
    way: Way
    columns: tuple[int, ...]
    name: str = ""
    level: int = 0  # of a heading, among `Headings`
    negative: tuple[int, ...] = ()  # the columns whose numbers change their sign
    is_unsigned: bool = False


class Value(NamedTuple):
    """`plain` is JSON. It is a guess if the cell could as well mean something else."""

    plain: Any
    span: Span | None
    is_guess: bool = False


class Cells:
    """Reads a listing's cells, under the conventions that each column shows."""

    def __init__(self, text: str, listing: Listing, conventions: Conventions) -> None:
        self.text = text
        self.listing = listing
        self.known = conventions
        self._conventions: dict[tuple[int, ...], Conventions] = {}
        self._read = cache(self._reading)
        self._number = cache(self._number_in)

    def origins(self) -> Iterator[Origin]:
        listing = self.listing
        names = [name.text for name in listing.names]
        for index, name in enumerate(names):
            yield Origin("cell", (index,), name)
            if any(row.cells[index].lines[1:] for row in listing.sample):
                yield from (Origin(way, (index,), name) for way in ("first line", "all lines"))
            end = index
            while listing.kinds[end : end + 2] == ["text", "text"] and not listing.header:
                end += 1
                yield Origin("joined", tuple(range(index, end + 1)))
        for pair in listing.pairs:
            yield Origin("either", pair, negative=self._outgoing(pair))
            if listing.header:
                yield Origin("side", pair)
        seen: set[tuple[str, ...]] = set()
        for level in range(len(Headings._fields)):
            said = tuple(row.headings[level].text for row in listing.sample)
            if any(said) and said not in seen:
                seen.add(said)
                yield Origin("heading", (), level=level)

    def cell(self, origin: Origin, row: Row) -> Cell:
        if origin.way == "heading":
            return row.headings[origin.level]
        if origin.way == "joined":
            return cell_at(self.text, [at for i in origin.columns for at in row.cells[i].lines])
        column = self._column(origin, row)
        cell = row.cells[column]
        if origin.way == "side":
            return self.listing.names[column] if cell.text else cell
        if len(cell.lines) < 2 or origin.way == "all lines" or "\n" in cell.text:
            return cell
        if origin.way == "first line" or self.listing.kinds[column] == "date":
            return cell_at(self.text, cell.lines[:1])
        # A line with a label of its own, such as "Serial: 12", begins something else.
        labelled = (i for i, at in enumerate(cell.lines) if i and _LABELLED.match(self.text, *at))
        return cell_at(self.text, cell.lines[: next(labelled, None)])

    def value(self, field: RowField, origin: Origin, row: Row, cell: Cell) -> Value | None:
        """None if the cell is not one that the field can take."""
        if field.kind == "text":
            # The lines of the cell that are left out may as well belong to the value.
            lines = row.cells[origin.columns[0]].lines if len(origin.columns) == 1 else ()
            return Value(cell.text, span_of(self.text, cell), len(cell.lines) < len(lines))
        if not (read := self._read(field, origin, cell.text)):
            return None
        plain, is_guess = read
        if field.is_numeric and origin.is_unsigned:
            plain = abs(plain)
        elif field.is_numeric and origin.negative and self._column(origin, row) in origin.negative:
            plain = -abs(plain) if origin.way == "either" else -plain
        return Value(plain, span_of(self.text, cell), is_guess)

    def _reading(self, field: RowField, origin: Origin, text: str) -> tuple[Any, bool] | None:
        """A value as JSON, and whether it is a guess."""
        if field.kind == "choice":
            choice = field.choice_in(text)
            return None if choice is None else (choice, False)
        if field.kind == "time":
            return (time.isoformat(), False) if (time := read_time(text)) else None
        if field.kind == "date":
            conventions = self.conventions(origin)
            whole = read_date(text, conventions)
            dates = [whole] if whole else find_dates(text, conventions)
            return (dates[0].date.isoformat(), dates[0].is_guess) if len(dates) == 1 else None
        number = field.is_numeric and self._number(text, self.conventions(origin), field.kind)
        if not number:
            return None
        value = number.value
        if field.kind == "integer":
            return (int(value), number.is_guess) if value == int(value) else None
        return float(value) if "." in str(value) else int(value), number.is_guess

    def number_at(self, row: Row, column: int) -> Decimal | None:
        conventions = self.conventions(Origin("cell", (column,)))
        number = self._number(row.cells[column].text, conventions, "number")
        return number.value if number else None

    def conventions(self, origin: Origin) -> Conventions:
        """All columns of numbers write them alike, and each column of dates has its own order."""
        kinds = self.listing.kinds
        is_numeric = origin.columns and kinds[origin.columns[0]] in ("number", "dash")
        key = (-1,) if is_numeric else origin.columns or (-2, origin.level)
        if key not in self._conventions:
            rows = [*self.listing.sample, *self.listing.rows[-10:]]
            texts = [self.cell(origin, row).text for row in rows]
            if is_numeric:
                numbers = [index for index, kind in enumerate(kinds) if kind == "number"]
                texts = [row.cells[index].text for row in rows[::3] for index in numbers] + texts
            self._conventions[key] = conventions_of_column(dict.fromkeys(texts), self.known)
        return self._conventions[key]

    def _column(self, origin: Origin, row: Row) -> int:
        cells = row.cells
        return max(origin.columns, key=lambda at: (has_number(cells[at]), bool(cells[at].text)))

    def _number_in(self, text: str, conventions: Conventions, kind: str) -> NumberMention | None:
        if not text or len(text) > _LONGEST_WITH_A_VALUE:
            return None
        mark = _MARK.search(text)
        bare = text[: mark.start()].rstrip() if mark else text
        number = (read_integer if kind == "integer" else read_number)(bare, conventions)
        if not number and kind_of(text) != "date":  # as in "2 boxes" and "111.4**"
            found = find_numbers(text, conventions)
            number = found[0] if len(found) == 1 and found[0].span.start < 5 else None
        if number and mark and mark[1].upper() in self._negative_marks:
            return number._replace(value=-abs(number.value))
        return number

    @cached_property
    def _negative_marks(self) -> set[str]:
        """Where only credits are marked, they are what runs against the other amounts."""
        cells = (cell.text for row in self.listing.rows for cell in row.cells)
        marks = [text[-2:].upper() for text in cells if text[-1:] in "Rr" and _MARK.search(text)]
        are_few = "DR" not in marks and len(marks) < len(self.listing.rows)
        return {"DR", "S", *(["CR"] if are_few else [])}

    def _outgoing(self, pair: tuple[int, int]) -> tuple[int, ...]:
        """By the columns' names, or else by which of them lowers a running total."""
        left, right = (direction_of(self.listing.names[index].text) for index in pair)
        if left != right:
            return (pair[0] if left < right else pair[1],)
        lowered = [column for column in pair if self._moves_a_total(column, pair[1] + 1, -1)]
        raised = [column for column in pair if self._moves_a_total(column, pair[1] + 1, 1)]
        return tuple(lowered[:1] or [column for column in pair if raised and column not in raised])

    def _moves_a_total(self, column: int, total: int, sign: int) -> bool:
        if self.listing.kinds[total : total + 1] != ["number"]:
            return False
        steps = []
        for above, row in pairwise(self.listing.rows[:40]):
            before, after = self.number_at(above, total), self.number_at(row, total)
            if (amount := self.number_at(row, column)) and before is not None and after is not None:
                steps.append(after - before == sign * amount)
        return sum(steps) * 2 > len(steps)

    def standing(self, column: int) -> float:
        """Less for a column that counts the rows, gives rates or keeps a running total, and more
        for one of three that are a count, a price and their product."""
        listing = self.listing
        texts = [row.cells[column].text for row in listing.sample[:8] if row.cells[column].text]
        are_rates = "%" in listing.names[column].text or all(each.endswith("%") for each in texts)
        others = [at for at in range(column) if listing.kinds[at] == "number"][-2:]
        if column == listing.counter or are_rates:
            return -1
        if any(self._moves_a_total(at, column, sign) for at in others for sign in (-1, 1)):
            return -1
        return 0.3 * (column in self._factors)

    @cached_property
    def _factors(self) -> set[int]:
        kinds = self.listing.kinds[:_MOST_FACTORS]
        columns = [at for at, kind in enumerate(kinds) if kind == "number"]
        sample = self.listing.sample[:4]
        rows = [{at: self.number_at(row, at) or Decimal(0) for at in columns} for row in sample]
        return {
            column
            for one, other, product in combinations(columns, 3)
            if all(abs(r[one] * r[other] - r[product]) * 100 < abs(r[product]) for r in rows)
            for column in (one, other, product)
        }
