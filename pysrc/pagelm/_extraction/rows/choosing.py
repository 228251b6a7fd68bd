"""Which of a text's tables hold the records, and how."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from pagelm._core.errors import ContextOverflowError, OutputError
from pagelm._documents.table_finder import Steps
from pagelm._runtime.waiting import with_pauses

from .asking import Asker, RowAnswer
from .column_map import CLEAR, ColumnMap, first_mapping, with_answers, with_headings
from .known_rows import PART, KnownRow, aligned
from .listings import Row
from .origins import Cells
from .totals import Role, summaries

_ROWS_FOR_A_LARGE_MODEL = 6
_ROWS_FOR_A_SMALL_MODEL = 3
_ROWS_TO_CHOOSE_FROM = 30
_MOST_TABLES_TRIED = 3
_NAMED = 0.3


@dataclass(frozen=True)
class Plan:
    """`answers` are for the rows that the model has read already."""

    mapping: ColumnMap
    roles: dict[Row, Role]
    answers: dict[Row, RowAnswer]


async def plans_for(asker: Asker, tables: Sequence[Cells], given: list[Any] | None) -> list[Plan]:
    """Empty if the records stand in no table."""
    ranked = await with_pauses(_ranked(asker, tables))
    plans: list[Plan] = []
    tried = 0
    for mapping in ranked:
        if not _has_the_values(mapping) or (plans and not _is_like(mapping, plans[0].mapping)):
            continue
        if plan := await _plan(asker, mapping, given):
            plans.append(plan)
        elif (tried := tried + 1) == _MOST_TABLES_TRIED:
            break
    return plans


def _ranked(asker: Asker, tables: Sequence[Cells]) -> Steps[list[ColumnMap]]:
    promising = []
    for cells in tables:
        mapping = yield from first_mapping(cells, asker.fields, asker.precedents)
        promising.append((mapping.promise, mapping))
    return [mapping for _, mapping in sorted(promising, key=lambda each: -each[0])]


def _has_the_values(mapping: ColumnMap) -> bool:
    """A table with no column for any of the numbers and dates that a record must have is not it."""
    needed = {f for f in mapping.fields if f.is_required and (f.is_numeric or f.kind == "date")}
    return not needed or any(each.field in needed for each in mapping.pairings)


def _is_like(other: ColumnMap, first: ColumnMap) -> bool:
    """Whether a second table has more of the same records, under other names or none."""
    needed = [field for field in first.held if field.is_required]
    if not all(field in other.held for field in needed):
        return False
    kinds = [set(each.cells.listing.kinds) - {"dash"} for each in (other, first)]
    is_dated_alike = kinds[0] == kinds[1] == {"date", "text", "number"}
    is_named_alike = other.named >= max(first.named - 0.1, 0.5)
    return is_named_alike or (is_dated_alike and len(other.cells.listing.rows) > 1)


async def _plan(asker: Asker, mapping: ColumnMap, given: list[Any] | None = None) -> Plan | None:
    cells, listing = mapping.cells, mapping.cells.listing
    keeps_totals = any(each.keeps_totals for each in asker.precedents)
    roles = {} if keeps_totals else await with_pauses(summaries(listing, cells.number_at))
    rows = [row for row in listing.rows[: 2 * _ROWS_TO_CHOOSE_FROM] if row not in roles]
    if not rows:
        return None
    if mapping.held and all(each.pairing.taught > 0.5 for each in mapping.held.values()):
        return Plan(mapping, roles, {})
    may_be_header = listing.may_begin_with_header
    if asker.is_small and may_be_header:
        return await _under_first_row(asker, cells)
    asked = _telling(rows, mapping) if asker.is_small else rows[:_ROWS_FOR_A_LARGE_MODEL]
    try:
        if given is None:
            answers = await asker.about_rows(asker.fields, in_context=False).ask(cells, asked)
        else:
            asked, found = rows, aligned(cells, asker.fields, listing.rows, given)
            if len(found) < len(given):  # It has records that this table does not.
                return None
            answers = {row: RowAnswer(record, {}) for row, record in found if row not in roles}
    except (OutputError, ContextOverflowError):  # The names may be enough.
        answers = {}
    if may_be_header and answers and rows[0] not in answers:
        roles[asked.pop(0)] = "total"
    known_rows = [KnownRow(row, answer.record) for row, answer in answers.items()]
    mapping = with_answers(mapping, known_rows, are_exact=not asker.is_small)
    is_right = _convinces(mapping) if asker.is_small else len(answers) * 2 > len(asked)
    if not (mapping.held and is_right):
        return None
    if not asker.is_small:
        return Plan(mapping, roles, answers)
    return Plan(await _with_headings(asker, mapping, rows), roles, {})


async def _with_headings(asker: Asker, mapping: ColumnMap, rows: list[Row]) -> ColumnMap:
    """A small model has seen no heading yet. If it takes a field from one, so do all rows."""
    headed = (each.field for each in mapping.pairings if each.origin.way == "heading")
    if not (fields := [field for field in dict.fromkeys(headed) if field not in mapping.held]):
        return mapping
    sections = list({row.headings: row for row in rows}.values())
    asked = list(dict.fromkeys([*sections, *rows]))[:_ROWS_FOR_A_SMALL_MODEL]
    try:
        answers = await asker.about_rows(fields, in_context=True).ask(mapping.cells, asked)
    except (OutputError, ContextOverflowError):  # Each row is asked about in its turn.
        return mapping
    return with_headings(mapping, [KnownRow(row, each.record) for row, each in answers.items()])


async def _under_first_row(asker: Asker, cells: Cells) -> Plan | None:
    """A small model makes a record of anything. So the line is taken for a header, and shown."""
    first, *rows = cells.listing.rows
    listing = replace(cells.listing, names=first.cells, header=first.span, rows=rows)
    headed = Cells(cells.text, listing, cells.known)
    mapping = await with_pauses(first_mapping(headed, asker.fields, asker.precedents))
    plan = await _plan(asker, mapping)
    return plan and Plan(plan.mapping, plan.roles | {first: "doubtful"}, {})


def _telling(rows: list[Row], mapping: ColumnMap) -> list[Row]:
    """A value points at a column only where no other column has the same."""
    are_clear = all(each.confidence > CLEAR for each in mapping.held.values())
    rows = rows[:_ROWS_TO_CHOOSE_FROM]
    ranked = sorted(rows, key=lambda row: -len({cell.text for cell in row.cells} - {""}))
    return ranked[: 1 if are_clear and not mapping.unheld else _ROWS_FOR_A_SMALL_MODEL]


def _convinces(mapping: ColumnMap) -> bool:
    """Whether more speaks for the table than that a small model took values from it."""
    listing, text = mapping.cells.listing, mapping.cells.text
    copied = [field for field in mapping.fields if field.kind not in ("choice", "other")]
    missing = [field for field in copied if field.is_required and field not in mapping.held]
    is_most_of_the_text = 2 * sum(end - start for start, end in listing.extents) > len(text)
    if mapping.named >= _NAMED or is_most_of_the_text:
        return True
    has_values = any(field.kind != "text" for field in mapping.held)
    are_shown = all(each.pairing.votes > PART for each in mapping.held.values())
    return len(missing) * 3 <= len(copied) if has_values else not missing and are_shown
