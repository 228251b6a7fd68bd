"""A text's lines, each cut at its wide gaps into chunks that know where they stand."""

import bisect
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise, takewhile
from statistics import median

from pagelm._core.spans import Span

from ..structure import Word
from .shapes import SIDE, Kind, is_amount, is_currency, is_year, kind_of, parts_by_shape, shape_of
from .steps import Steps

# A longer line is a paragraph, or a row of a delimited table.
_LONGEST_LINE = 600
_WIDE_GAP = 1.6  # in characters
_LINE_SPACING = 1.2  # in heights of a word
_SIDE_BY_SIDE = -0.3  # a gap that is less than none
_MOST_LINES_OF_FURNITURE = 4
RULE = 0.5  # the gap that a line of dashes makes

# A quoted cell, as in a CSV file, may have line breaks in it.
QUOTED_CELL = r'(?<![^,;|\t\r\n])"(?:[^"]|""){0,4000}+"(?![^,;|\t\r\n])'
_LINE = re.compile(rf'((?:{QUOTED_CELL}|[^\r\n\f"]++|")*+)(\r\n?|[\n\f]|\Z)')
_RULE = re.compile(r"[\s|:+=_*─━═┼-]{3,}")
_GAP = re.compile(r"\s*(?:[.…·] ?){4,}\s*|\s{2,}|\t")
_BULLET = re.compile(r"[•◦▪■●○·*\ue000-\uf8ff–-]")
_SIDE = re.compile(SIDE)
_RANGE = re.compile(r"[-–—]|(?:to|bis|au|al?|tot)\b")
_HEADING = re.compile(r"[^\W\d]+(?: [^\W\d]+)?(?: \(\D+\))?:?")
_PAGE_NUMBER = re.compile(
    r"(?:\b(?:page|seite|p[aá]gina|strona|sid[ae]|blad|страница|sayfa)\b\W{0,2}\d+"
    r"(?: ?(?:/|[^\W\d]{1,3}) ?\d+)?(?:\W*$|\s{2,}|\s[-–—|(])|^\W*- ?\d+ ?-\W*$)",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Chunk:
    """Words that stand close together. `left` and `right` are in the units of its line."""

    start: int
    end: int
    left: float
    right: float
    text: str
    kind: Kind
    foot: float = 0.0  # how far down its page it stands

    @property
    def is_value(self) -> bool:
        return self.kind != "text"

    def meets(self, other: "Chunk", slack: float = 0) -> bool:
        """Whether one stands over the other, if only in part."""
        return self.left - slack < other.right and other.left - slack < self.right


@dataclass(eq=False, slots=True)
class Line:
    """A line that is not blank. With `words` it is measured in pages, and otherwise in columns."""

    start: int
    text: str
    words: Sequence[Word] = ()
    em: float = 1.0  # a character's width
    gap: float = 0.0  # the space above it, in lines
    chunks: list[Chunk] = field(default_factory=list)
    is_margin: bool = False
    opens_page: bool = False
    follows_header: bool = False  # a repeated one, with no page break before it
    is_taken: bool = False
    is_split_by_shape: bool = False

    @property
    def span(self) -> Span:
        return Span(self.start + self.indent, self.start + len(self.text))

    @property
    def indent(self) -> int:
        return len(self.text) - len(self.text.lstrip())

    @property
    def wording(self) -> str:
        return " ".join(self.text.split())

    @property
    def has_values(self) -> bool:
        """Years alone may be the names of columns."""
        return len(self.chunks) > 1 and any(c.is_value and not is_year(c.text) for c in self.chunks)

    def chunk(self, start: int, end: int) -> Chunk:
        text = self.text[start - self.start : end - self.start]
        if boxes := [w.box for w in self.words if w.span.start < end and w.span.end > start]:
            left, right = min(box.left for box in boxes), max(box.right for box in boxes)
            return Chunk(start, end, left, right, text, kind_of(text), boxes[0].bottom)
        before = self.text[: start - self.start]
        return Chunk(start, end, _width(before), _width(before + text), text, kind_of(text))

    def parts_by_shape(self, start: int, end: int) -> list[Chunk]:
        text = self.text[start - self.start : end - self.start]
        return [self.chunk(start + first, start + last) for first, last in parts_by_shape(text)]


def lines_of(text: str, words: Sequence[Word], margins: Sequence[Span]) -> Iterator[Line]:
    gap, opens_page, next_word = 0.0, False, 0
    above: Line | None = None
    for match in _LINE.finditer(text):
        content = match[1].rstrip()
        if not content or _RULE.fullmatch(content):
            gap += RULE if content else 1
        else:
            line = Line(match.start(), content, gap=gap, opens_page=opens_page)
            own = []
            while next_word < len(words) and (word := words[next_word]).span.start < match.end(1):
                own.append(word)
                next_word += 1
            if own:
                _measure(line, own, above)
            index = bisect.bisect_right(margins, line.span.start, key=lambda span: span.end)
            line.is_margin = index < len(margins) and margins[index].start < line.span.end
            line.chunks = _chunks(line)
            yield line
            above, gap, opens_page = line, 0.0, False
        opens_page |= match[2] == "\f"


def level(text: str, above: Line, line: Line) -> Line | None:
    """One line of two that stand side by side, as cells of different heights do when centred."""
    if line.gap > _SIDE_BY_SIDE or "\n" in above.text or above.is_margin or line.is_margin:
        return None
    if any(one.meets(other) for one in above.chunks for other in line.chunks):
        return None
    return replace(
        above,
        text=text[above.start : line.span.end],
        words=[*above.words, *line.words],
        chunks=sorted(above.chunks + line.chunks, key=lambda chunk: chunk.left),
    )


def split_by_shape(line: Line) -> None:
    """For a line whose cells are parted by single spaces, if at all."""
    chunks = line.parts_by_shape(*line.span) if len(line.text) <= _LONGEST_LINE else []
    is_telling = any(chunk.kind == "date" or is_amount(chunk.text) for chunk in chunks)
    is_sentence = line.text.endswith((".", "!", "?")) and chunks and chunks[-1].kind != "number"
    line.chunks = chunks if is_telling and not is_sentence else [line.chunk(*line.span)]
    line.is_split_by_shape = True


def mark_page_furniture(lines: list[Line]) -> Steps[None]:
    """A page's number is furniture, and so is what stands beside it and nowhere else."""
    breaks, everywhere, beside = [], Counter[str](), Counter[str]()
    for index, line in enumerate(lines):
        is_number = len(line.text) <= _LONGEST_LINE and bool(_PAGE_NUMBER.search(line.text))
        if is_number and not _has_amount(line):
            line.is_margin = True
            breaks.append(index)
            # So is a line on top of it, which nothing else is near.
            above = lines[max(index - 1, 0)]
            above.is_margin |= line.gap < 0.5 and above.gap >= 1 and not above.has_values
        elif line.opens_page:
            breaks.append(index)
        everywhere[line.wording] += 1
        yield
    reach = _MOST_LINES_OF_FURNITURE
    near: set[int] = set()
    for at in breaks:
        sides = (
            range(at - 1, max(at - reach, 0) - 1, -1),
            range(at, min(at + reach + 1, len(lines))),
        )
        around = [i for side in sides for i in takewhile(lambda i: not _has_amount(lines[i]), side)]
        beside.update({lines[index].wording for index in around})
        near.update(around)
    top = {line.wording for line in lines[:reach]}
    for index in near:
        wording = lines[index].wording
        on_each_page = max(2, len(breaks) - 1) <= everywhere[wording] <= len(breaks) + 1
        is_nowhere_else = beside[wording] + (wording in top) >= everywhere[wording]
        if on_each_page and is_nowhere_else and not lines[index].words:
            lines[index].is_margin = True
        yield
    # A section's heading, too, may stand at the top of page after page, but not of the first.
    first_page = {line.wording for line in lines[: min(breaks, default=0) + 1]}
    for line in lines:
        if line.is_margin and line.wording not in first_page and _HEADING.fullmatch(line.wording):
            line.is_margin = False


def _has_amount(line: Line) -> bool:
    return "amount" in shape_of(line.text[:_LONGEST_LINE])


def _measure(line: Line, words: list[Word], above: Line | None) -> None:
    line.words = words
    letters = sum(word.span.end - word.span.start for word in words)
    line.em = sum(word.box.right - word.box.left for word in words) / max(letters, 1)
    if above and above.words:
        line.opens_page = above.words[0].box.page != words[0].box.page
        height = max(word.box.bottom - word.box.top for word in (words[0], above.words[0]))
        foot, last_foot = (median(w.box.bottom for w in each) for each in (words, above.words))
        goes_down = height > 0 and foot > last_foot and not line.opens_page
        line.gap = (foot - last_foot) / height - _LINE_SPACING if goes_down else 1.0


def _chunks(line: Line) -> list[Chunk]:
    first, last = line.span
    if len(line.text) > _LONGEST_LINE:
        return [line.chunk(first, last)]
    gaps = {(line.start + m.start(), line.start + m.end()) for m in _GAP.finditer(line.text)}
    for one, other in pairwise(line.words):
        apart = max(other.box.left - one.box.right, one.box.left - other.box.right)
        if apart > _WIDE_GAP * line.em:
            gaps.add((one.span.end, other.span.start))
    chunks = []
    for start, end in [*sorted(gaps), (last, last)]:
        if start > first:
            chunks.append(line.chunk(first, start))
        first = max(first, end)
    if len(chunks) > 1:
        glued = _glued(line, _unjustified(line, chunks))
        chunks = [part for chunk in glued for part in _parted(line, chunk)]
    return sorted(chunks, key=lambda chunk: chunk.left) or [line.chunk(*line.span)]


def _unjustified(line: Line, chunks: list[Chunk]) -> list[Chunk]:
    """Small words at even distances are a line of prose whose spaces have been stretched."""
    found, first = [], 0
    gaps = [after.left - one.right for one, after in pairwise(chunks)]
    while first < len(chunks):
        last = first
        while line.words and last < len(gaps) and abs(gaps[last] - gaps[first]) < line.em / 10:
            last += 1
        run = chunks[first : last + 1]
        is_prose = len(run) > 3 and sum(each.text[0].islower() for each in run) * 2 >= len(run)
        found.append(line.chunk(run[0].start, run[-1].end) if is_prose else run[0])
        first += len(run) if is_prose else 1
    return found


def _glued(line: Line, chunks: list[Chunk]) -> list[Chunk]:
    """A bullet belongs to its item, and a currency to its amount, however far apart they stand."""
    signs_follow = _is_sign(chunks[-1])
    glued = chunks[:1]
    for chunk in chunks[1:]:
        last = glued[-1]
        if last.kind == "number":
            is_side = _SIDE.fullmatch(chunk.text) and chunk.left - last.right <= 3 * line.em
            belongs = bool(is_side or (signs_follow and _is_sign(chunk)))
        else:
            is_item = len(glued) == 1 and _BULLET.fullmatch(last.text) and not chunk.is_value
            belongs = bool(is_item or (_is_sign(last) and chunk.kind == "number"))
        glued[-1:] = [line.chunk(last.start, chunk.end)] if belongs else [last, chunk]
    return glued


def _is_sign(chunk: Chunk) -> bool:
    """A code, such as EUR, may well be a column of its own."""
    return is_currency(chunk.text) and not chunk.text.isalpha()


def _parted(line: Line, chunk: Chunk) -> list[Chunk]:
    """Narrow columns leave one space between values, and between a row's date and its text."""
    if chunk.is_value or " " not in chunk.text or not any(map(str.isdigit, chunk.text[:6])):
        return [chunk]
    parts = line.parts_by_shape(chunk.start, chunk.end)
    if all(part.is_value for part in parts):
        return [chunk] if any(_RANGE.match(part.text) for part in parts[1:]) else parts
    dates = next(index for index, part in enumerate(parts) if part.kind != "date")
    if dates and chunk.start == line.span.start and not _RANGE.match(parts[dates].text):
        return [*parts[:dates], line.chunk(parts[dates].start, chunk.end)]
    return [chunk]


def _width(text: str) -> int:
    if text.isascii():
        return len(text.expandtabs())
    wide = sum(unicodedata.east_asian_width(letter) in "WF" for letter in text)
    return len(text.expandtabs()) + wide - sum(map(bool, map(unicodedata.combining, text)))
