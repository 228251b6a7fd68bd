"""Gives each chunk of a block its column: by where it stands, or else by its order in its line."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import pairwise

from .blocks import Block
from .lines import Chunk, Line
from .shapes import Kind, is_amount
from .steps import Steps

_MOST_COLUMNS = 60
# The columns are worked out from so many lines, spread over the block.
_LINES_LOOKED_AT = 120
_WORDS_OF_PROSE = 4.5  # in a chunk, on average


@dataclass(eq=False)
class Column:
    left: float
    right: float
    chunks: list[Chunk] = field(default_factory=list)
    names: list[Chunk] = field(default_factory=list)
    kind: Kind = "text"

    def meets(self, chunk: Chunk) -> bool:
        return chunk.left < self.right and self.left < chunk.right

    def distance(self, chunk: Chunk) -> float:
        """Negative where they overlap."""
        return max(chunk.left, self.left) - min(chunk.right, self.right)

    def add(self, chunk: Chunk) -> None:
        self.left, self.right = min(self.left, chunk.left), max(self.right, chunk.right)
        self.chunks.append(chunk)


@dataclass(frozen=True)
class Placed:
    """A line's chunks by column. One that `spans` runs across columns, and is in the first."""

    line: Line
    cells: dict[int, list[Chunk]]
    spans: bool = False


@dataclass(frozen=True)
class Grid:
    block: Block
    columns: list[Column]
    body: list[Placed]
    below: list[Placed]
    is_aligned: bool


def placed(block: Block) -> Steps[Grid | None]:
    full = [line for line in block.body if len(line.chunks) > 1]
    full = full[:: len(full) // _LINES_LOOKED_AT + 1]
    rows = [line for line in full if line.has_values]
    sample = rows if len(rows) * 3 > len(full) else full
    if not sample or len(sample[0].chunks) > _MOST_COLUMNS:
        return None
    columns = None if _is_ragged(sample) else _aligned_columns(sample)
    yield
    if columns:
        _name(columns, block.header)
        columns = _merged(columns)
        if (prose := _prose_beside(columns, sample)) is not None:
            return (yield from _without(block, prose))
    is_aligned, columns = bool(columns), columns or _ordered_columns(sample, block.header)
    if len(columns) < 2 or all(map(_is_prose, columns)):
        return None
    found = []
    for line in block.body + block.below:
        found.append((_by_place if is_aligned else _by_order)(line, columns))
        yield
    return Grid(block, columns, found[: len(block.body)], found[len(block.body) :], is_aligned)


def _is_ragged(lines: list[Line]) -> bool:
    """Whether its cells were written one after another, with the same gap between them."""
    gaps = Counter(b.start - a.end for line in lines for a, b in pairwise(line.chunks))
    is_even = not lines[0].words and max(gaps.values()) >= 0.9 * gaps.total()
    places = {tuple(chunk.left for chunk in line.chunks) for line in lines}
    return lines[0].is_split_by_shape or (is_even and len(places) > 1)


def _aligned_columns(lines: list[Line]) -> list[Column] | None:
    """The commonest lines lay the columns down, so that one long cell cannot join two of them."""
    counts = Counter(len(line.chunks) for line in lines)
    columns: list[Column] = []
    across: list[tuple[Chunk, list[Column]]] = []
    for line in sorted(lines, key=lambda each: (-counts[len(each.chunks)], -len(each.chunks))):
        for chunk in line.chunks:
            met = [column for column in columns if column.meets(chunk)]
            if not met:
                columns.append(Column(chunk.left, chunk.right, [chunk]))
            elif len(met) == 1:
                met[0].add(chunk)
            else:
                across.append((chunk, met))
    columns.sort(key=lambda column: column.left)
    for column in columns:
        column.kind = _commonest_kind(column.chunks)
    over_values = sum(all(c.kind == "number" for c in met[1:]) for _, met in across)
    crowded = sum(len(_by_place(line, columns).cells) < 2 for line in lines)
    is_regular = not lines[0].words and max(counts.values()) * 2 > len(lines)
    return None if is_regular and (over_values + crowded) * 4 > len(lines) else columns


def _commonest_kind(chunks: Iterable[Chunk]) -> Kind:
    kinds = Counter(chunk.kind for chunk in chunks)
    value: Kind = "date" if kinds["date"] > kinds["number"] else "number"
    return value if kinds[value] and kinds["text"] * 2 < kinds.total() else "text"


def _name(columns: list[Column], header: list[Line]) -> None:
    """A name over several columns is a part of each one's. One over none adds an empty column."""
    for line in sorted(header, key=lambda each: -len(each.chunks)):
        is_first = not any(column.names for column in columns)
        if is_first and len(line.chunks) == len(columns) and _is_one_each(line.chunks, columns):
            for chunk, column in zip(line.chunks, columns, strict=True):
                column.names.append(chunk)
            continue
        chunks = [part for c in line.chunks for part in _cut(line, c, columns, is_name=True)]
        taken = {column for column in columns for chunk in chunks if column.meets(chunk)}
        for chunk in chunks:
            met = [column for column in columns if column.meets(chunk)] or [
                column for column in columns if any(chunk.meets(name) for name in column.names)
            ]
            if not met:
                nearest = min(columns, key=lambda column: column.distance(chunk))
                if is_first and nearest in taken:
                    nearest = Column(chunk.left, chunk.right, kind="number")
                    columns.append(nearest)
                met = [nearest]
                taken.add(nearest)
            for column in met:
                column.names.append(chunk)
        columns.sort(key=lambda column: column.left)
    for column in columns:
        column.names.sort(key=lambda chunk: chunk.start)


def _is_one_each(chunks: list[Chunk], columns: list[Column]) -> bool:
    return all(
        own.meets(chunk) or not any(column.meets(chunk) for column in columns)
        for chunk, own in zip(chunks, columns, strict=True)
    )


def _merged(columns: list[Column]) -> list[Column]:
    """Under a header, words that have no name of their own go on from the words to their left."""
    if not any(column.names for column in columns):
        return columns
    merged = columns[:1]
    for column in columns[1:]:
        last = merged[-1]
        is_rare = len(column.chunks) * 4 <= len(last.chunks)
        is_more = last.kind == "text" and (column.kind == "text" or is_rare)
        has_own_name = column.names and column.names != last.names
        if is_more and not has_own_name and (last.names or is_rare) and not _is_prose(column):
            last.right = column.right
            last.chunks += column.chunks
        else:
            merged.append(column)
    return merged


def _is_prose(column: Column) -> bool:
    words = sum(len(chunk.text.split()) for chunk in column.chunks)
    goes_on = sum(chunk.text[0].islower() for chunk in column.chunks)
    return words > _WORDS_OF_PROSE * len(column.chunks) and goes_on * 2 >= len(column.chunks)


def _prose_beside(columns: list[Column], lines: list[Line]) -> Column | None:
    """Sentences that run on from row to row are the page's other column, and not the table's."""
    full = [line for line in lines if len(line.chunks) >= max(len(columns) - 1, 3)]
    for column, end in ((columns[0], 0), (columns[-1], -1)):
        chunks = [line.chunks[end] for line in full if column.meets(line.chunks[end])]
        if len(chunks) > 2 and _is_prose(Column(0, 0, chunks)):
            return column
    return None


def _without(block: Block, prose: Column) -> Steps[Grid | None]:
    parts = (block.above, block.header, block.body, block.below)
    for line in (line for part in parts for line in part):
        line.chunks = [chunk for chunk in line.chunks if not prose.meets(chunk)] or line.chunks
    kept = ([line for line in part if not prose.meets(line.chunks[0])] for part in parts)
    return (yield from placed(Block(*kept)))


def _by_place(line: Line, columns: list[Column]) -> Placed:
    cells: dict[int, list[Chunk]] = {}
    spans = False
    if len(line.chunks) == 1 and is_amount(line.text.rpartition(" ")[2]):
        # A cell that is too long for its column leaves only single spaces.
        parts = line.parts_by_shape(*line.span)
        if columns[0].meets(parts[0]) and parts[-1].right > columns[-1].left:
            line.chunks = parts
    for whole in line.chunks:
        for chunk in _cut(line, whole, columns) if len(line.chunks) > 1 else [whole]:
            met = [index for index, column in enumerate(columns) if column.meets(chunk)]
            spans |= len(met) > 1
            if len(met) > 1:
                is_number = chunk.kind == "number"
                met = [i for i in met if (columns[i].kind == "number") == is_number] or met
            met = met or [min(range(len(columns)), key=lambda i: columns[i].distance(chunk))]
            cells.setdefault(met[0], []).append(chunk)
    return Placed(line, cells, spans)


def _cut(line: Line, chunk: Chunk, columns: list[Column], *, is_name: bool = False) -> list[Chunk]:
    """A chunk that runs into the next column is two, if that column's value begins at a space."""
    met = [column for column in columns if column.meets(chunk)]
    if len(met) < 2:
        return [chunk]
    for space in reversed(list(re.finditer(" ", chunk.text))):
        one = line.chunk(chunk.start, chunk.start + space.start())
        other = line.chunk(chunk.start + space.end(), chunk.end)
        is_parted = not met[-1].meets(one) and not met[-2].meets(other)
        is_flush = (
            min(abs(other.left - met[-1].left), abs(other.right - met[-1].right)) < line.em / 2
        )
        fits = other.kind == met[-1].kind != "text" or (one.kind == met[-2].kind != "text")
        is_pushed = chunk == line.chunks[-1] and met[-1] is columns[-1] and is_amount(other.text)
        is_two = is_parted and (is_flush or (fits and not is_name))
        if is_pushed and fits and len(line.chunks) > 1 and one.text:
            return [one, other]
        if one.text and other.text and is_two:
            return [*_cut(line, one, columns, is_name=is_name), other]
    return [chunk]


def _ordered_columns(lines: list[Line], header: list[Line]) -> list[Column]:
    """Values before the words, the words, and values after them: as many as lines often have."""
    parts = [_thirds(line) for line in lines]
    usual = [third for third in parts if third[1]] or parts
    columns = []
    for place in range(3):
        counts = Counter(len(third[place]) for third in usual)
        often = [count for count, times in counts.items() if times * 4 >= len(usual)]
        most = max(often or counts)
        runs = [third[place] for third in usual if len(third[place]) == most]
        found = [Column(0, 0, list(chunks)) for chunks in zip(*runs, strict=True)]
        if place != 1 and found and lines[0].is_split_by_shape:
            # A whole number beside the words is one of them, unless each row has one. Totals
            # under the rows need not.
            has_it = [len(third[place]) >= most for third in usual]
            is_regular = has_it == sorted(has_it, reverse=True) and has_it[:2] != [True, False]
            inner = 0 if place == 2 else -1
            if not is_regular and _is_whole(found[inner]):
                del found[inner]
        columns += found
    for column in columns:
        column.kind = _commonest_kind(column.chunks)
    for line in header[-1:]:
        spans = (word.span() for word in re.finditer(r"\S+", line.text))
        words = [line.chunk(line.start + start, line.start + end) for start, end in spans]
        names = line.chunks if len(line.chunks) > 1 and not line.is_split_by_shape else words
        for column, name in zip(columns, names if len(names) == len(columns) else (), strict=False):
            column.names.append(name)
    return columns


def _is_whole(column: Column) -> bool:
    return all(chunk.kind == "number" and not is_amount(chunk.text) for chunk in column.chunks)


def _thirds(line: Line) -> tuple[list[Chunk], list[Chunk], list[Chunk]]:
    words = [index for index, chunk in enumerate(line.chunks) if not chunk.is_value]
    first, end = (words[0], words[-1] + 1) if words else (0, 0)
    return line.chunks[:first], line.chunks[first:end], line.chunks[end:]


def _by_order(line: Line, columns: list[Column]) -> Placed:
    chunks = line.chunks
    if len(chunks) == len(columns) and not line.is_split_by_shape:
        return Placed(line, {index: [chunk] for index, chunk in enumerate(chunks)})
    texts = [index for index, column in enumerate(columns) if column.kind == "text"]
    if len(chunks) == 1 and not chunks[0].is_value and texts:
        return Placed(line, {texts[0]: chunks})
    first, last = (texts[0], texts[-1]) if texts else (0, -1)
    before, words, after = _thirds(line)
    is_dated = any(column.kind == "date" for column in columns)
    if len(chunks) == 1 or (chunks[0].kind == "date" and not is_dated):
        return Placed(line, {first: [line.chunk(*line.span)]}, spans=True)
    cells: dict[int, list[Chunk]] = {}
    leading = 0
    while leading < min(first, len(before)) and _suits(before[leading], columns[leading]):
        cells[leading] = [before[leading]]
        leading += 1
    free = list(range(last + 1, len(columns)))
    # Amounts fill their columns from the left, as a running total may be missing at the right.
    while after and (len(after) > len(free) or not any(_suits(after[0], columns[i]) for i in free)):
        words, after = [*words, after[0]], after[1:]
    for chunk in after:
        at = next((index for index in free if _suits(chunk, columns[index])), len(columns) - 1)
        cells.setdefault(at, []).append(chunk)
        free = [index for index in free if index > at]
    words = before[leading:] + words
    surplus = max(len(words) - (last + 1 - first), 0)
    for index, chunk in enumerate(words):
        cells.setdefault(first + max(index - surplus, 0), []).append(chunk)
    return Placed(line, cells)


def _suits(chunk: Chunk, column: Column) -> bool:
    is_alike = is_amount(chunk.text) in (is_amount(each.text) for each in column.chunks[:3])
    return chunk.kind == "dash" or (chunk.kind == column.kind and is_alike)
