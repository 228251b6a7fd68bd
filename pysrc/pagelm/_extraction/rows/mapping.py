"""Which column is which field.

Every pair of a field and a source gets a score from what the examples show, the names, the model's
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

from .fields import Field
from .lessons import PART, Lesson, Precedent, signed, votes
from .sources import Cells, Source

_ROWS_TRIED = 12
_READABLE = 0.6  # the share of a column's cells that must be of a field's kind
_NAMED = 0.5
_SAME_NAME = 0.95


class Pairing(NamedTuple):
    """What speaks for one source as one field's. Each is from 0 to 1, but `prior`."""

    field: Field
    source: Source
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
        is_copied = self.source.way != "side" and self.field.kind != "choice"
        return set(self.source.columns) if is_copied else set()

    @property
    def is_settled(self) -> bool:
        return self.taught > 0.5 or self.name >= _SAME_NAME


class Held(NamedTuple):
    source: Source
    confidence: float
    pairing: Pairing


@dataclass(frozen=True)
class Mapping:
    cells: Cells
    fields: Sequence[Field]
    pairings: list[Pairing]
    held: dict[Field, Held]

    @property
    def unheld(self) -> list[Field]:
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
    cells: Cells, fields: Sequence[Field], precedents: Sequence[Precedent]
) -> Steps[Mapping]:
    """The mapping that follows from the names, the cells and the examples."""
    shown = [each.carried_to(cells.listing) for each in precedents]
    sources = list(cells.sources())
    incidental = {s for s in sources if s.way == "cell" and cells.is_incidental(s)}
    pairings = []
    for field in fields:
        taught = Counter(source for each in shown for source in each.get(field.name, ()))
        teachers = sum(field.name in each for each in shown)
        stated = [each.sources[field.name] for each in precedents if field.name in each.sources]
        if field.kind == "other" or sum(map(bool, stated)) * 2 < len(stated):
            continue
        for source in sources:
            yield
            is_same = (source.way, source.columns, source.level)
            same = Counter(
                {s: n for s, n in taught.items() if (s.way, s.columns, s.level) == is_same}
            )
            name = field.likeness(source.name)
            if (
                prior := _prior(cells, field, source, is_named=name >= _NAMED or bool(same))
            ) is None:
                continue
            prior -= source in incidental
            source = same.most_common(1)[0][0] if same else _usual_signs(field, source, fields)
            pairings.append(Pairing(field, source, name, prior, same.total() / max(teachers, 1)))
    return Mapping(cells, fields, pairings, _held(pairings, []))


def with_answers(mapping: Mapping, lessons: Sequence[Lesson], *, are_exact: bool) -> Mapping:
    """A small model's answers only point at columns. A large one's `are_exact`, signs and all."""
    cells, pairings = mapping.cells, []
    for each in mapping.pairings:
        field = each.field
        stated = [record[field.name] for _, record in lessons if record.get(field.name) is not None]
        each = each._replace(votes=votes(cells, field, each.source, lessons))
        if are_exact and stated and not each.taught:
            is_named_alone = (
                each.is_settled and field.likeness(field.description or field.name) > 0.9
            )
            if each.votes <= PART and not (is_named_alone or field.description == each.source.name):
                continue
            if field.is_numeric and any(float(value) < 0 for value in stated):
                each = each._replace(source=signed(cells, field, each.source, lessons))
        pairings.append(each)
    return replace(mapping, pairings=pairings, held=_held(pairings, _shared(pairings, lessons)))


def _prior(cells: Cells, field: Field, source: Source, *, is_named: bool) -> float | None:
    """How well the source's cells suit the field. None if they cannot be its values."""
    listing = cells.listing
    rows = listing.sample[:: len(listing.sample) // _ROWS_TRIED + 1]
    filled = [(row, cell) for row in rows if (cell := cells.cell(source, row)).text]
    filled = [(row, cell) for row, cell in filled if kind_of(cell.text) != "dash"]
    kind = listing.kinds[source.columns[0]] if source.columns else "text"
    if source.way == "side":
        kind = "text"
    if field.is_numeric and (source.way not in ("cell", "either") or kind == "date"):
        return None
    if not filled:
        return 0.0 if is_named or any(cells.cell(source, r).text for r in listing.sample) else None
    if field.kind != "text" and not (is_named and field.kind == "choice"):
        read = sum(cells.value(field, source, row, cell) is not None for row, cell in filled)
        if read < _READABLE * len(filled) and not (is_named and kind != "text" and read):
            return None
    is_paired = source.way == "cell" and any(source.columns[0] in pair for pair in listing.pairs)
    if field.kind == "text":
        words = sum(len(cell.text) for _, cell in filled) / len(filled)
        prior = min(words, 20) / 100 if kind == "text" else -0.3
    else:
        prior = -0.5 if field.is_numeric and kind == "text" else 0.0
        is_whole = all(re.fullmatch(r"\D*\d+\D*", cell.text) for _, cell in filled)
        prior += 0.2 if is_whole == (field.kind == "integer") and field.is_numeric else 0
    rare = 1 - len(filled) / len(rows)
    lesser_way = source.way not in ("cell", "either") and field.kind != "choice"
    return prior - 0.5 * lesser_way - 0.5 * is_paired - 0.1 * rare * (prior > 0.1)


def _usual_signs(field: Field, source: Source, fields: Sequence[Field]) -> Source:
    """An amount that goes out is negative, unless the record has another way to say so."""
    is_told = not field.may_be_negative or any(each.is_direction for each in fields)
    return replace(source, is_unsigned=True) if is_told and source.way == "either" else source


def _shared(pairings: Sequence[Pairing], lessons: Sequence[Lesson]) -> list[Source]:
    """The sources of whose cells the model gave different parts to different fields."""
    parts: dict[Source, set[str]] = {}
    for each in pairings:
        if each.field.kind == "text" and 0 < each.votes <= PART:
            said = (str(record.get(each.field.name)) for _, record in lessons)
            parts.setdefault(each.source, set()).add("\n".join(said))
    whole = {each.source for each in pairings if each.votes > PART}
    return [source for source, said in parts.items() if len(said) > 1 and source not in whole]


def _assigned(pairings: Sequence[Pairing]) -> list[Pairing]:
    """The best pairings, with each field and each cell once. Equals go in the order of the text."""
    chosen: dict[Field, Pairing] = {}
    taken: set[int] = set()
    for each in sorted(pairings, key=lambda pairing: -round(pairing.score, 3)):
        if each.field not in chosen and (not each.takes & taken or each.taught > 0.5):
            chosen[each.field] = each
            taken |= each.takes
    return list(chosen.values())


def _held(pairings: Sequence[Pairing], shared: Sequence[Source]) -> dict[Field, Held]:
    def is_shown(each: Pairing) -> bool:
        if each.is_settled or each.name >= _NAMED or each.field.kind == "choice":
            return True
        return each.votes >= (PART if each.source.columns else 1) and each.source not in shared

    chosen = _assigned([each for each in pairings if is_shown(each)])
    # A field that must have a value takes a column of its kind that is left over.
    done, taken = {each.field for each in chosen}, {at for c in chosen for at in c.takes}
    has_words = any(each.field.kind == "text" and each.prior > 0 for each in chosen)
    has_names = any(each.source.name for each in pairings)

    def is_stub(each: Pairing) -> bool:
        return has_names and each.source.columns == (0,) and not each.source.name

    left = [
        each
        for each in pairings
        if each.field not in done and each.field.is_required and each.source not in shared
        if each.source.way in ("cell", "either") and not taken & each.takes
        if each.prior >= 0 and not (each.field.kind == "text" and has_words and not is_stub(each))
    ]
    chosen += _assigned(left)
    return {
        each.field: Held(each.source, _confidence(each, pairings, chosen), each) for each in chosen
    }


def _confidence(pairing: Pairing, pairings: Sequence[Pairing], chosen: Sequence[Pairing]) -> float:
    """By how far it leads the sources that no surer field has taken."""
    if pairing.is_settled:
        return 0.98
    surer = {at for c in chosen if c.score > pairing.score + 1 for at in c.source.columns}
    rivals = [
        each.score
        for each in pairings
        if each.field is pairing.field and each.source.way in ("cell", "either")
        if not set(each.source.columns) & {*surer, *pairing.source.columns}
    ]
    lead = pairing.score - max(rivals, default=-1)
    return 0.95 if lead >= 2.5 else 0.85 if lead >= 1 else 0.7 if lead >= 0.4 else 0.5
