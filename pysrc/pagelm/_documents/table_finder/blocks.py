"""Gathers the lines that stand in the same columns, and finds the header above them."""

from collections import deque
from dataclasses import dataclass

from .lines import Line
from .shapes import is_amount
from .steps import Steps

MOST_LINES_BETWEEN_ROWS = 14
_MOST_LINES_OF_PROSE = 3
_MOST_LINES_ABOVE_ROWS = 10
_MOST_LINES_OF_A_HEADER = 6
_LINES_LOOKED_AT = 200
_LONGEST_TITLE = 160
_WORDS_OF_PROSE = 9
_WORDS_OF_A_NAME = 4  # in one line of it


@dataclass
class Block:
    """`above` stands over the header, and `below` may still belong to the last row."""

    above: list[Line]
    header: list[Line]
    body: list[Line]
    below: list[Line]

    @property
    def has_values(self) -> bool:
        return any(line.has_values for line in self.body)

    @property
    def title(self) -> Line | None:
        return title_above(self.above, len(self.above))


def blocks_in(lines: list[Line]) -> Steps[list[Block]]:
    blocks, index, floor = [], 0, 0
    while index < len(lines):
        chain = yield from _chain(lines, index)
        for part in () if _are_labelled(lines, chain) else (yield from _parts(lines, chain)):
            if block := (yield from _block(lines, part, floor)):
                blocks.append(block)
                floor = part[-1] + 1 if block.has_values else floor
        index = max(chain, default=index) + 1
    # Lines of words alone may turn out to be the header of the values under them.
    return sorted(blocks, key=lambda block: not block.has_values)


def title_above(lines: list[Line], index: int) -> Line | None:
    line = lines[index - 1] if index else None
    is_title = line and not line.is_taken and len(line.wording) <= _LONGEST_TITLE
    return line if is_title else None


def _chain(lines: list[Line], first: int) -> Steps[list[int]]:
    """The indexes of the lines that line up with the one at `first`, or with those that do."""
    yield
    if lines[first].is_taken or lines[first].is_margin or len(lines[first].chunks) < 2:
        return []
    chain, fullest, latest = [first], lines[first], deque([lines[first]], maxlen=4)
    between = prose = 0
    for index in range(first + 1, len(lines)):
        line = lines[index]
        is_next = index == chain[-1] + 1
        if line.is_taken or between > MOST_LINES_BETWEEN_ROWS or prose > _MOST_LINES_OF_PROSE:
            break
        if line.is_margin and not _is_surely_a_row(line):
            continue
        if any(_lines_up(line, each, is_next=is_next) for each in (*latest, fullest)):
            chain.append(index)
            latest.append(line)
            fullest = max(fullest, line, key=lambda each: len(each.chunks))
            between = prose = 0
        elif len(chain) == 1 and len(line.chunks) > 1 and index > first + 2:
            break
        else:
            between += 1
            prose += sum(line.chunks[0].meets(chunk) for chunk in fullest.chunks) > 1 and (
                len(line.text.split()) >= _WORDS_OF_PROSE
            )
        yield
    return chain


def _are_labelled(lines: list[Line], chain: list[int]) -> bool:
    """Lines such as "Name: Ann", whose labels recur, are the fields of records and not rows."""
    firsts = [lines[index].chunks[0].text for index in chain[:_LINES_LOOKED_AT]]
    labels = [text for text in firsts if text.endswith(":")]
    return len(labels) * 2 > len(firsts) and len(set(labels)) < len(labels)


def _lines_up(line: Line, other: Line, *, is_next: bool) -> bool:
    ours, theirs = line.chunks, other.chunks
    if len(ours) < 2:
        return False
    if line.is_split_by_shape:
        ends = [(a.kind, b.kind) for a, b in ((ours[0], theirs[0]), (ours[-1], theirs[-1]))]
        return is_next or any(a == b != "text" for a, b in ends)
    if len(ours) == len(theirs) and (is_next or not line.words):
        is_alike = [chunk.kind for chunk in ours] == [chunk.kind for chunk in theirs]
        if (is_alike and line.has_values) or (is_next and not line.words):
            return True
    met = [[i for i, each in enumerate(theirs) if c.meets(each, line.em / 2)] for c in ours]
    pairs = len({found[0] for found in met if len(found) == 1})
    return pairs >= max(2, 0.6 * min(len(ours), len(theirs)))


def _parts(lines: list[Line], chain: list[int]) -> Steps[list[list[int]]]:
    """A chain is cut where a new header follows rows. The same header again is furniture."""
    parts: list[list[int]] = [[]]
    names: list[int] = []  # the lines without values since the last one with some
    known: set[str] = set()
    last_row: int | None = None
    chained = set(chain)
    for index in range(chain[0], chain[-1] + 1) if chain else ():
        line = lines[index]
        if index not in chained and (line.has_values or len(line.chunks) < 2 or line.is_margin):
            continue
        if not line.has_values:
            if last_row is not None and line.wording in known:
                line.is_margin = True
            else:
                names.append(index)
            continue
        heads = [at for at in names if _heads(lines[at], line)]
        if last_row is None:
            top = max(index - _MOST_LINES_ABOVE_ROWS, 0)
            known = {each.wording for each in lines[top:index] if _heads(each, line)}
        elif heads and _is_set_off(lines, last_row, heads[-1], known):
            parts[-1] += [at for at in names if at < heads[0] - _MOST_LINES_OF_A_HEADER]
            names = [at for at in names if at >= heads[0] - _MOST_LINES_OF_A_HEADER]
            parts.append([])
            known = {lines[at].wording for at in heads}
        parts[-1] += [*names, index]
        names, last_row = [], index
        yield
    parts[-1] += names
    return [part for part in parts if part]


def _heads(line: Line, row: Line) -> bool:
    """Whether `line` has names for the columns of `row`, its values among them."""
    if line.has_values or _is_prose(line, row):
        return False
    if len(line.chunks) < max(2, len(row.chunks) / 3):
        return False
    values = [chunk for chunk in row.chunks if chunk.is_value]
    return len(line.chunks) >= len(row.chunks) or any(
        name.meets(value, line.em) for name in line.chunks for value in values
    )


def _has_columns_of_values(lines: list[Line]) -> bool:
    """A table of words may have a number here and there. Its first rows are then no header."""
    first = next((index for index, line in enumerate(lines) if line.has_values), len(lines))
    if first == len(lines) or first > _MOST_LINES_ABOVE_ROWS:
        return False
    count = len(lines[first].chunks)
    full = (line for line in lines if len(line.chunks) == count)
    valued = [line.has_values for line in full if not line.chunks[0].text[0].islower()]
    return sum(valued) * 2 >= len(valued) - 1


def _heads_one_column(line: Line, row: Line) -> bool:
    """Whether `line` is a name over the second of two columns, of which the first has none."""
    name = line.chunks[0]
    if len(line.chunks) > 1 or len(row.chunks) != 2 or name.text.count(" ") >= _WORDS_OF_PROSE:
        return False
    return name.left > (row.chunks[0].right + row.chunks[1].left) / 2


def _is_a_row_with_a_year(heads: list[Line], row: Line) -> bool:
    """Whether the second of two lines is, as a count of 2010 is under a full header."""
    are_full = len(heads) == 2 and all(len(line.chunks) == len(row.chunks) for line in heads)
    values = [sum(chunk.is_value for chunk in line.chunks) for line in heads]
    return are_full and values == [0, 1] and heads[1].chunks[0].text[0].isupper()


def _heads_of_shapes(lines: list[Line], rows: list[int]) -> list[int]:
    """Words with single spaces are a header if there is one for each column, or if they recur."""
    line = lines[max(rows[0] - 1, 0)]
    if ":" in line.text or any(map(str.isdigit, line.text)):
        return []
    words, counts = len(line.text.split()), [len(lines[at].chunks) for at in rows[:5]]
    recurs = any(each.text == line.text for each in lines[rows[0] : rows[-1]])
    return [rows[0] - 1] if words in counts or (recurs and words > min(counts) > 2) else []


def _is_prose(line: Line, row: Line) -> bool:
    long = (c for c in line.chunks if c.text[0].islower() and c.text.count(" ") >= _WORDS_OF_PROSE)
    return any(sum(chunk.meets(cell) for cell in row.chunks) > 1 for chunk in long)


def _is_set_off(lines: list[Line], row: int, header: int, known: set[str]) -> bool:
    words = sorted(lines[header].text.split())
    is_rearranged = any(sorted(each.split()) == words for each in known)
    return is_rearranged or header > row + 1 or lines[header].gap > max(lines[row].gap, 0) + 0.3


def _block(lines: list[Line], part: list[int], floor: int) -> Steps[Block | None]:
    rows = [index for index in part[:_LINES_LOOKED_AT] if lines[index].has_values]
    start = top = part[0]
    if not _has_columns_of_values([lines[index] for index in part[:_LINES_LOOKED_AT]]):
        top -= len(part) > 1 and start > floor and _heads_one_column(lines[start - 1], lines[start])
    else:
        floor = max(floor, rows[0] - _MOST_LINES_ABOVE_ROWS)
        row = max((lines[index] for index in rows[:5]), key=lambda line: len(line.chunks))
        heads = [at for at in range(floor, rows[0]) if _heads(lines[at], row)]
        over_rows = lines[rows[0] - 1]
        if row.is_split_by_shape:
            heads = _heads_of_shapes(lines, rows)
        elif not heads and rows[1:] and rows[0] > floor and _heads_one_column(over_rows, row):
            heads = [rows[0] - 1]
        elif _is_a_row_with_a_year([lines[at] for at in heads[-2:]], row):
            rows.insert(0, heads.pop())
        if heads := [at for at in heads if not lines[at].is_taken]:
            top, start = _header(lines, heads, floor, rows[0], row)
        elif len(rows) * 2 > len(part[:_LINES_LOOKED_AT]):
            # A labelled number above the rows, as of the document itself, is none of them.
            plain = [index for index in rows if not lines[index].chunks[0].text.endswith(":")]
            start = top = (plain if len(plain) * 2 > len(rows) else rows)[0]
    end = part[-1] + 1
    body = yield from _without_furniture(lines[start:end], lines[top:start])
    unparted = (line for line in body[:_LINES_LOOKED_AT] if len(line.chunks) == 1)
    if sum(is_amount(line.text.rpartition(" ")[2]) for line in unparted) >= max(len(part), 2):
        return None  # Only the totals have wide gaps.
    if not body or (top == start and len(part) < 2):
        return None
    above = lines[max(top - _MOST_LINES_OF_A_HEADER, 0) : top]
    under = lines[end : end + MOST_LINES_BETWEEN_ROWS]
    below = yield from _without_furniture(under, lines[top:start])
    return Block(above, lines[top:start], body, below)


def _without_furniture(lines: list[Line], header: list[Line]) -> Steps[list[Line]]:
    names, skipped = {line.wording for line in header}, set[str]()
    kept = []
    for line in lines:
        yield
        if line.wording in names or (line.is_margin and not _is_surely_a_row(line)):
            skipped.add(line.wording)
            continue
        if skipped:
            line.opens_page, line.follows_header = True, skipped <= names
            skipped = set()
        kept.append(line)
    return kept


def _is_surely_a_row(line: Line) -> bool:
    """Rows that differ only in their digits can pass for a page's foot."""
    return len(line.chunks) > 1 and any(is_amount(chunk.text) for chunk in line.chunks)


def _header(
    lines: list[Line], heads: list[int], floor: int, first_row: int, row: Line
) -> tuple[int, int]:
    """Its first line, and the line after its last. The rest of it is close to its fullest line."""
    main = max(heads, key=lambda at: (min(len(lines[at].chunks), len(row.chunks)), at))
    top, end = main, main + 1
    if row.is_split_by_shape:
        return top, end

    def continues(line: Line, gap: float) -> bool:
        first = line.chunks[0]
        is_over_first = first.left < row.chunks[0].right
        is_title = is_over_first and first.meets(row.chunks[1])
        if gap >= 0.6 or is_title or line.has_values or line.is_taken or _is_prose(line, row):
            return False
        return len(line.chunks) > 1 or not is_over_first or gap < -0.3 or first.text[0].islower()

    floor = max(floor, main - _MOST_LINES_OF_A_HEADER)
    while top > floor and continues(lines[top - 1], lines[top].gap):
        top -= 1
    while end < first_row and continues(lines[end], lines[end].gap):
        if _begins_a_row(lines[end], lines[end + 1], lines[first_row]):
            break
        end += 1
    return top, end


def _begins_a_row(line: Line, below: Line, row: Line) -> bool:
    """Whether a line under a header is nearer to the first row, or begins a sentence of it."""
    is_alone = len(line.chunks) == 1
    goes_on = any(cell.meets(line.chunks[0]) and cell.text[0].islower() for cell in row.chunks)
    spaces = max((c.text.count(" ") for c in line.chunks if c.text[0].isupper()), default=0)
    is_nearer = line.gap > below.gap + 0.2
    return spaces > _WORDS_OF_A_NAME or (is_alone and (is_nearer or (goes_on and spaces > 1)))
