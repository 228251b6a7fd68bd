"""Which column is which field.

Every pair of a field and an origin gets a score from what the examples show, the names, the model's
answers for a few rows, and the kinds of the cells. The best pairs are taken first. The model is
never offered a list of columns, so their order cannot sway it.
"""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from pagelm._documents.table_finder import Steps
from pagelm._documents.table_finder.shapes import kind_of

from .fields import RowField
from .known_rows import PART, KnownRow, Precedent, signed, votes
from .origins import Cells, Origin

_ROWS_TRIED = 12
_READABLE = 0.6  # the share of a column's cells that must be of a field's kind
_NAMED = 0.5
_SOMEWHAT_NAMED = 0.2
_SAME_NAME = 0.95
_FROM_A_HEADING = 0.75
CLEAR = 0.85  # the confidence in a column that has no close rival


class Pairing(NamedTuple):
    """What speaks for one origin as one field's. Each is from 0 to 1, but `prior`."""

    field: RowField
    origin: Origin
    name: float
    prior: float
    taught: float = 0.0
    votes: float = 0.0

    @property
    def score(self) -> float:
        return 8 * self.taught + 4 * self.name**2 + 2 * self.votes + self.prior

    @property
    def takes(self) -> set[int]:
        """A column's name is no cell, and a choice may be read from a cell that is also copied."""
        is_copied = self.origin.way != "side" and self.field.kind != "choice"
        return set(self.origin.columns) if is_copied else set()

    @property
    def is_settled(self) -> bool:
        return self.taught > 0.5 or self.name >= _SAME_NAME


class Held(NamedTuple):
    origin: Origin
    confidence: float
    pairing: Pairing
    rivals: tuple[Origin, ...] = ()  # those that came close


@dataclass(frozen=True)
class ColumnMap:
    cells: Cells
    fields: Sequence[RowField]
    pairings: list[Pairing]
    held: dict[RowField, Held]

    @property
    def unheld(self) -> list[RowField]:
        return [field for field in self.fields if field not in self.held]

    @property
    def named(self) -> float:
        """How far the names, or the examples, say that this is the table of the records."""
        evidence = (max(each.pairing.name, each.pairing.taught) for each in self.held.values())
        return sum(evidence) / len(self.fields)

    @property
    def promise(self) -> float:
        """For choosing among tables, before any model has been asked."""
        listing, room = self.cells.listing, _assigned(self.pairings)
        suited = sum(1 if each.prior >= 0 else max(each.name, 0.3) for each in room)
        are_labels = any(cell.text.endswith(":") for cell in listing.rows[0].cells)
        size = 0.12 * math.log2(len(listing.rows)) + 0.15 * bool(listing.header)
        return 2 * self.named + 2 * suited / len(self.fields) + size - are_labels


def first_mapping(
    cells: Cells, fields: Sequence[RowField], precedents: Sequence[Precedent]
) -> Steps[ColumnMap]:
    """The mapping that follows from the names, the cells and the examples."""
    shown = [each.carried_to(cells.listing) for each in precedents]
    origins = list(cells.origins())
    standing: dict[tuple[int, ...], float] = {}
    for column, kind in enumerate(cells.listing.kinds):
        standing[column,] = cells.standing(column) if kind == "number" else 0
        yield
    pairings = []
    for field in fields:
        taught = [origin for each in shown for origin in each.get(field.name, ())]
        teachers = sum(field.name in each for each in shown)
        stated = [each.origins[field.name] for each in precedents if field.name in each.origins]
        if field.kind == "other" or sum(map(bool, stated)) * 2 < len(stated):
            continue
        for origin in origins:
            yield
            place = (origin.way, origin.columns, origin.level)
            same = Counter(each for each in taught if (each.way, each.columns, each.level) == place)
            name = field.likeness(origin.name)
            prior = _prior(cells, field, origin, is_named=name >= _NAMED or bool(same))
            if prior is None:
                continue
            prior += standing.get(origin.columns, 0) * (field.is_numeric or name < _NAMED)
            is_in_place = origin.columns == (fields.index(field),) and len(fields) == len(standing)
            if is_in_place and field.description and (name > _SOMEWHAT_NAMED or not origin.name):
                prior = max(prior, 0) + 0.2
            origin = same.most_common(1)[0][0] if same else _usual_signs(field, origin, fields)
            pairings.append(Pairing(field, origin, name, prior, same.total() / max(teachers, 1)))
    return ColumnMap(cells, fields, pairings, _held(pairings, []))


def with_answers(
    mapping: ColumnMap, known_rows: Sequence[KnownRow], *, are_exact: bool
) -> ColumnMap:
    """A small model's answers only point at columns. A large one's `are_exact`, signs and all."""
    cells, pairings = mapping.cells, []
    for each in mapping.pairings:
        field = each.field
        said = (record.get(field.name) for _, record in known_rows)
        stated = [value for value in said if value is not None]
        each = each._replace(votes=votes(cells, field, each.origin, known_rows))
        if are_exact and stated and not each.taught:
            is_pinned = each.is_settled or field.description == each.origin.name
            if each.votes <= PART and not is_pinned:
                continue
            if field.is_numeric and any(float(value) < 0 for value in stated):
                each = each._replace(origin=signed(cells, field, each.origin, known_rows))
        pairings.append(each)
    return replace(mapping, pairings=pairings, held=_held(pairings, _shared(pairings, known_rows)))


def with_headings(mapping: ColumnMap, known_rows: Sequence[KnownRow]) -> ColumnMap:
    held = dict(mapping.held)
    for each in mapping.pairings:
        is_open = each.origin.way == "heading" and each.field not in held
        if is_open and votes(mapping.cells, each.field, each.origin, known_rows) > PART:
            held[each.field] = Held(each.origin, _FROM_A_HEADING, each)
    return replace(mapping, held=held)


def _prior(cells: Cells, field: RowField, origin: Origin, *, is_named: bool) -> float | None:
    """How well the origin's cells suit the field. None if they cannot be its values."""
    listing = cells.listing
    rows = listing.sample[:: len(listing.sample) // _ROWS_TRIED + 1]
    filled = [(row, cell) for row in rows if (cell := cells.cell(origin, row)).text]
    filled = [(row, cell) for row, cell in filled if kind_of(cell.text) != "dash"]
    kind = listing.kinds[origin.columns[0]] if origin.columns and origin.way != "side" else "text"
    if field.is_numeric and (origin.way not in ("cell", "either") or kind == "date"):
        return None
    if not filled:
        return 0.0 if is_named or any(cells.cell(origin, r).text for r in listing.sample) else None
    if field.kind != "text" and not (is_named and field.kind == "choice"):
        read = sum(cells.value(field, origin, row, cell) is not None for row, cell in filled)
        if read < _READABLE * len(filled) and not (is_named and kind != "text" and read):
            return None
    is_paired = origin.way == "cell" and any(origin.columns[0] in pair for pair in listing.pairs)
    if field.kind == "text":
        words = sum(len(cell.text) for _, cell in filled) / len(filled)
        prior = min(words, 20) / 100 if kind == "text" else -0.3
    else:
        prior = -0.5 if field.is_numeric and kind == "text" else 0.0
        is_whole = all(re.fullmatch(r"\D*\d+\D*", cell.text) for _, cell in filled)
        prior += 0.2 if is_whole == (field.kind == "integer") and field.is_numeric else 0
    rare = 1 - len(filled) / len(rows)
    lesser_way = origin.way not in ("cell", "either") and field.kind != "choice"
    return prior - 0.5 * lesser_way - 0.5 * is_paired - 0.1 * rare * (prior > 0.1)


def _usual_signs(field: RowField, origin: Origin, fields: Sequence[RowField]) -> Origin:
    """An amount that goes out is negative, unless the record has another way to say so."""
    is_told = not field.may_be_negative or any(each.is_direction for each in fields)
    return replace(origin, is_unsigned=True) if is_told and origin.way == "either" else origin


def _shared(pairings: Sequence[Pairing], known_rows: Sequence[KnownRow]) -> list[Origin]:
    """The origins of whose cells the model gave different parts to different fields."""
    parts: dict[Origin, set[str]] = {}
    for each in pairings:
        if each.field.kind == "text" and 0 < each.votes <= PART:
            said = (str(record.get(each.field.name)) for _, record in known_rows)
            parts.setdefault(each.origin, set()).add("\n".join(said))
    whole = {each.origin for each in pairings if each.votes > PART}
    return [origin for origin, said in parts.items() if len(said) > 1 and origin not in whole]


def _assigned(pairings: Sequence[Pairing]) -> list[Pairing]:
    """The best pairings, with each field and each cell once. Equals go in the order of the text."""
    chosen: dict[RowField, Pairing] = {}
    taken: set[int] = set()
    for each in sorted(pairings, key=lambda pairing: -round(pairing.score, 3)):
        if each.field not in chosen and (not each.takes & taken or each.taught > 0.5):
            chosen[each.field] = each
            taken |= each.takes
    return list(chosen.values())


def _held(pairings: Sequence[Pairing], shared: Sequence[Origin]) -> dict[RowField, Held]:
    def is_shown(each: Pairing) -> bool:
        if each.is_settled or each.name >= _NAMED or each.field.kind == "choice":
            return True
        return each.votes >= (PART if each.origin.columns else 1) and each.origin not in shared

    chosen = _assigned([each for each in pairings if is_shown(each)])
    # A field that must have a value takes a column of its kind that is left over.
    done, taken = {each.field for each in chosen}, {at for c in chosen for at in c.takes}
    has_words = any(each.field.kind == "text" and each.prior > 0 for each in chosen)
    has_names = any(each.origin.name for each in pairings)

    def is_stub(each: Pairing) -> bool:
        """The first column often has no name, and a long name may have been read in part."""
        is_first = has_names and each.origin.columns == (0,) and not each.origin.name
        return is_first or each.name > _SOMEWHAT_NAMED

    left = [
        each
        for each in pairings
        if each.field not in done and each.field.is_required and each.origin not in shared
        if each.origin.way in ("cell", "either") and not taken & each.takes
        if each.prior >= 0 and not (each.field.kind == "text" and has_words and not is_stub(each))
    ]
    chosen += _assigned(left)
    return {each.field: _weighed(each, pairings, chosen) for each in chosen}


def _weighed(pairing: Pairing, pairings: Sequence[Pairing], chosen: Sequence[Pairing]) -> Held:
    """Its confidence goes by how far it leads the origins that no surer field has taken."""
    if pairing.is_settled:
        return Held(pairing.origin, 0.98, pairing)
    surer = {at for c in chosen if c.score > pairing.score + 1 for at in c.origin.columns}
    leads = {
        each.origin: pairing.score - each.score
        for each in pairings
        if each.field is pairing.field and each.origin.way in ("cell", "either")
        if not set(each.origin.columns) & {*surer, *pairing.origin.columns}
    }
    lead = min(leads.values(), default=pairing.score + 1)
    confidence = 0.95 if lead >= 2.5 else CLEAR if lead >= 1 else 0.7 if lead >= 0.4 else 0.5
    return Held(pairing.origin, confidence, pairing, tuple(o for o in leads if leads[o] < 1))
