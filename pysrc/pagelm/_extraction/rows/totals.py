"""Tells the rows that sum others up from the rows that are records."""

from collections.abc import Callable
from decimal import Decimal
from typing import Literal

from pagelm._documents.table_finder import Steps
from pagelm._documents.table_finder.shapes import kind_of

from .listings import MOST_ROWS_AFTER_A_TOTAL, Listing, Row
from .wording import begins_as_a_total, is_only_a_total, names_a_total

# A "doubtful" row reads like a total, and has all that a record has.
Role = Literal["total", "doubtful"]
NumberAt = Callable[[Row, int], Decimal | None]

_USUALLY = 0.6


def summaries(listing: Listing, number_at: NumberAt) -> Steps[dict[Row, Role]]:
    """The rows that are no records."""
    rows, roles = listing.rows, dict[Row, Role]()
    labels = []
    for row in rows:
        labels.append(row.labels)
        yield
    usual = _usual_columns(listing)
    may_end_in_a_total = not _is_complete(rows[-1], usual, listing)
    if "number" not in listing.kinds or not (any(labels) or may_end_in_a_total):
        return roles
    sums = _Sums(listing, number_at)
    run: list[Row] = []  # the rows since the last total
    follows_total = False
    for row, own in zip(rows, labels, strict=True):
        if row.opens_section:
            roles |= _after_a_total(run, usual, listing) if follows_total else {}
            follows_total = False
        # One row's number is too easily the same as the next one's.
        may_add_up = own and (len(run) != 1 or any(map(is_only_a_total, own)))
        adds_up = bool(may_add_up) and sums.are_in(row)
        role = own and _role(row, own, usual, listing, adds_up=adds_up)
        if not own and len(run) > 1 and not _is_complete(row, usual, listing) and sums.are_in(row):
            role = "total"
        if role:
            roles[row] = role
            if follows_total and not sums.are_in(row, of_run=True):
                roles |= dict.fromkeys(_after_a_total(run, usual, listing), "total")
            follows_total = bool(run) or follows_total
            sums.close_run()
            run = []
        else:
            run.append(row)
            sums.add(row)
        yield
    return roles | (_after_a_total(run, usual, listing) if follows_total else {})


def _usual_columns(listing: Listing) -> list[tuple[int, ...]]:
    """Those that most rows fill. Two of which a row fills either count as one."""
    paired = {index for pair in listing.pairs for index in pair}
    single = [(index,) for index in range(len(listing.names)) if index not in paired]
    return [
        columns
        for columns in (*single, *listing.pairs)
        if sum(_fills(row, columns) for row in listing.sample) >= _USUALLY * len(listing.sample)
        and columns != (listing.ditto,)
    ]


def _fills(row: Row, columns: tuple[int, ...]) -> bool:
    return any(row.cells[index].text for index in columns)


def _is_complete(row: Row, usual: list[tuple[int, ...]], listing: Listing) -> bool:
    labelled = (row.cells[i].text for i, kind in enumerate(listing.kinds) if kind != "text")
    return all(_fills(row, columns) for columns in usual) and not any(map(names_a_total, labelled))


def _role(
    row: Row, labels: list[str], usual: list[tuple[int, ...]], listing: Listing, *, adds_up: bool
) -> Role | None:
    """For a row that has a total's word, as a name such as "Total Energies" has too."""
    is_dated = any(kind_of(cell.text) == "date" for cell in row.cells)
    is_plain = any(map(is_only_a_total, labels))
    if not _is_complete(row, usual, listing):
        has_a_date = is_dated or listing.ditto is not None
        lacking = [columns for columns in usual if not _fills(row, columns)]
        may_be_a_record = has_a_date and len(usual) > 2 and [len(each) for each in lacking] == [1]
        return "doubtful" if may_be_a_record and not (is_plain or adds_up) else "total"
    if is_plain:
        return "total" if adds_up or len(usual) <= 2 else "doubtful"
    if is_dated:
        return "doubtful" if adds_up else None
    may_be_one = listing.ditto is not None or any(map(begins_as_a_total, labels))
    return "total" if adds_up else "doubtful" if may_be_one else None


def _after_a_total(
    run: list[Row], usual: list[tuple[int, ...]], listing: Listing
) -> dict[Row, Role]:
    """A few rows under a total, such as a tax, go with it, unless they are plainly records."""
    if len(run) > MOST_ROWS_AFTER_A_TOTAL:
        return {}
    has_many_columns = len(usual) + (listing.ditto is not None) > 2
    if not has_many_columns:
        return dict.fromkeys(run, "doubtful")
    if any(_is_complete(row, usual, listing) for row in run):
        return {}
    is_dated = listing.kinds[0] == "date"
    return {row: "doubtful" if is_dated and row.cells[0].text else "total" for row in run}


class _Sums:
    """Of each column of numbers: since the last total, and in all."""

    def __init__(self, listing: Listing, number_at: NumberAt) -> None:
        self._number_at = number_at
        columns = [index for index, kind in enumerate(listing.kinds) if kind == "number"]
        self._run = dict.fromkeys(columns, Decimal(0))
        self._all = dict(self._run)

    def add(self, row: Row) -> None:
        for column in self._run:
            number = self._number_at(row, column) or 0
            self._run[column] += number
            self._all[column] += number

    def close_run(self) -> None:
        self._run = dict.fromkeys(self._run, Decimal(0))

    def are_in(self, row: Row, *, of_run: bool = False) -> bool:
        """A count, such as 1 after 1, adds up too easily. So the last number must."""
        numbers = [(at, number) for at in self._run if (number := self._number_at(row, at))]
        sums = [self._run] if of_run else [self._run, self._all]
        return any(each[at] == number for at, number in numbers[-1:] for each in sums)
