"""Cuts a text into entries: stretches that a record is unlikely to run across.

Nothing here decides what a record is. Entries never overlap and leave nothing out.
"""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

from pagelm._core.spans import Span
from pagelm._documents.document import Document
from pagelm._documents.splitting import sentence_starts
from pagelm._documents.table_finder import Steps
from pagelm._documents.table_finder.lines import RULE, Line, lines_of, mark_page_furniture

from .listings import Listing, Row

_LONGEST_HEADING = 80
_LONGEST_ENTRY = 24  # lines
_LONGEST_LINE_OF_A_RECORD = 200
_MARKDOWN_HEADING = re.compile(r"#{1,6} ")
_LABEL = re.compile(r"\W{0,4}([^\W\d]++(?: [^\W\d]++){0,2})\**\s?[:：]")
_RANGE_OF_YEARS = re.compile(r"\b(?:19|20)\d\d ?(?:[-–—]|to) ?")
# These say nothing of the part that a line plays.
PLAIN_FORMS = {"", "a", " a"}


class Entry(NamedTuple):
    """`above` is what explains it: its heading, or its table's title, header and section."""

    span: Span
    above: tuple[Span, ...] = ()
    row: Row | None = None
    is_heading: bool = False
    form: str = ""  # of its first line
    # What it begins with, if nothing else sets it off. A record may then run on into it.
    mere_start: Literal["line", "sentence"] | None = None


def entries_in(text: str, listings: Sequence[Listing]) -> Steps[list[Entry]]:
    rows = sorted(((row, each) for each in listings for row in each.rows), key=lambda r: r[0].span)
    lines = []
    for line in lines_of(text, (), text.margins if isinstance(text, Document) else ()):
        lines.append(line)
        yield
    yield from mark_page_furniture(lines)
    marked = {span.start for span in text.headings} if isinstance(text, Document) else set()
    found: list[Entry] = []
    stretch: list[Line] = []
    index = 0
    for line in lines:
        while index < len(rows) and rows[index][0].span.end <= line.start:
            index += 1
        if index == len(rows) or line.start < rows[index][0].span.start:
            stretch.append(line)
        elif line.start == (row := rows[index][0]).span.start:
            found += yield from _outside_tables(text, stretch, marked)
            found.append(Entry(row.span, _above(*rows[index]), row))
            stretch = []
        yield
    found += yield from _outside_tables(text, stretch, marked)
    starts = [0, *(entry.span.start for entry in found[1:]), len(text)]
    return [e._replace(span=Span(*span)) for e, span in zip(found, pairwise(starts), strict=False)]


def _above(row: Row, listing: Listing) -> tuple[Span, ...]:
    headings = {line for heading in row.headings for line in heading.lines[:1]}
    header = listing.rows[0].span if listing.may_begin_with_header else listing.header
    return tuple(sorted(headings | ({header} if header else set())))


def _outside_tables(text: str, lines: list[Line], marked: set[int]) -> Steps[list[Entry]]:
    for before, line in pairwise(lines):
        line.opens_page |= before.is_margin
    body = [line for line in lines if not line.is_margin]
    forms = []
    for line in body:
        forms.append(_form(line))
        yield
    are_ruled = _are_ruled(body, forms)
    opens = [line.gap % 1 == RULE for line in body] if are_ruled else _openings(body, forms)
    headings = []
    for index, line in enumerate(body):
        is_marked = line.span.start in marked or bool(_MARKDOWN_HEADING.match(line.text))
        headings.append(is_marked or (not are_ruled and _looks_like_a_heading(body, index)))
        yield
    entries: list[Entry] = []
    heading: tuple[Span, ...] = ()
    lead: tuple[Span, ...] = ()
    first, seen = 0, Counter(line.wording for line in body)
    for end in range(1, len(body) + 1):
        is_heading = headings[end - 1]
        if is_heading or end == len(body) or opens[end] or headings[end]:
            span = Span(body[first].start, body[end - 1].span.end)
            heading = (span,) if is_heading else heading
            # The first line of a long run of lines may say what they are.
            if body[first].gap >= 1 or not first:
                is_rare = seen[body[first].wording] * 8 < len(body)
                lead = (body[first].span,) if is_rare and forms[first] in PLAIN_FORMS else ()
            above = () if is_heading else heading + lead
            is_plain = not (is_heading or body[first].gap) and forms[first] in PLAIN_FORMS
            entry = Entry(span, above, None, is_heading, forms[first])
            is_mere_line = is_plain and opens[first]
            entries.append(entry._replace(mere_start="line") if is_mere_line else entry)
            for start in sentence_starts(text, *span) if _is_prose(body[first:end]) else ():
                entries.append(entry._replace(span=Span(start, span.end), mere_start="sentence"))
            first = end
        yield
    return entries


def _form(line: Line) -> str:
    """Lines that play the same part have the same form, as "Name: Ann" and "Name: Bo" do."""
    if label := _LABEL.match(line.text):
        return f"{label[1].casefold()}:"
    if _RANGE_OF_YEARS.search(line.text[:_LONGEST_LINE_OF_A_RECORD]):
        return "years"
    first, *others = line.text.split()
    if len(others) == 1 and others[0][0].isdigit() and not first[0].isdigit():
        form = f"{first} 9"
    else:
        form = "9" if first[0].isdigit() else "a" if first[0].isalnum() else first[0]
    return " " * bool(line.indent) + form


def _are_ruled(lines: list[Line], forms: list[str]) -> bool:
    """Whether rules part the entries, and do not just underline their first lines."""
    after = [form for line, form in zip(lines, forms, strict=True) if line.gap % 1 == RULE]
    underline = (above.gap >= 1 for above, line in pairwise(lines[1:]) if line.gap % 1 == RULE)
    return len(after) > 1 and (not all(underline) or set(after) == {forms[0]} - PLAIN_FORMS)


def _openings(lines: list[Line], forms: list[str]) -> list[bool]:
    """For each line, whether an entry begins with it."""
    # The space at a page's end parts nothing, unless what follows begins as entries do.
    formed = list(zip(lines, forms, strict=True))
    firsts = Counter(form for line, form in formed if line.gap >= 1 and not line.opens_page)
    usual = max(firsts, key=firsts.__getitem__, default="")
    opens = [form == usual if line.opens_page else line.gap >= 1 for line, form in formed]
    edges = [0, *(index for index in range(1, len(lines)) if opens[index]), len(lines)]
    for start, end in pairwise(edges):
        if lines and not _is_prose(lines[start:end]):
            for index in _repeats(forms[start:end]):
                opens[start + index] = True
    return opens


def _repeats(forms: list[str]) -> list[int]:
    """Where records begin in a paragraph that has several: at the first form that recurs."""
    counts = Counter(forms)
    recurring = (form for form in forms if counts[form] > 1 and form not in PLAIN_FORMS)
    if form := next((each for each in recurring if each.strip()[0].isalnum()), None):
        # The few plain lines above the first of them, such as a name, are above each.
        above = forms[: forms.index(form)]
        lead = len(above) if len(above) <= 2 and {*above} == {"a"} and form[-1] != ":" else 0
        return [index - lead for index, each in enumerate(forms) if each == form]
    is_a_list = len(counts) == 1 and forms[0] not in PLAIN_FORMS
    if is_a_list or len(forms) > _LONGEST_ENTRY:
        return [index for index, each in enumerate(forms) if not each.startswith(" ")]
    return []


def _looks_like_a_heading(lines: list[Line], index: int) -> bool:
    line = lines[index]
    if len(line.text) > _LONGEST_HEADING or index + 1 == len(lines):
        return False
    stands_alone = line.gap >= 1 and lines[index + 1].gap >= 1 and line.text.count(" ") < 3
    is_shouted = line.text.isupper() and (line.gap >= 1 or not index) and line.text.count(" ") < 3
    return line.text.endswith(":") or ((stands_alone or is_shouted) and line.text[-1].isalpha())


def _is_prose(lines: list[Line]) -> bool:
    goes_on = sum(line.text[0].islower() for line in lines[1:])
    is_long = len(lines[0].text) > _LONGEST_LINE_OF_A_RECORD
    return is_long or goes_on * 4 > len(lines) or (len(lines) == 1 and ". " in lines[0].text)
