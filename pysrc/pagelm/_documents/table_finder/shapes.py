"""What a cell looks like, which is quick to tell. What it means is for `_values` to say."""

import re
from functools import lru_cache
from typing import Literal

from pagelm._values.currencies import without_currency
from pagelm._values.months import month_named

# A "dash" is what stands in a column of values where there is none.
Kind = Literal["text", "date", "number", "dash"]

# What may follow an amount to say on which side of an account it stands.
SIDE = r"(?:[CD][Rr]|[SH+-])"
_LONGEST_VALUE = 40
_MOST_WORDS_IN_A_VALUE = 4
_BESIDE = r"[^\s\d()*†‡+−–,-]{1,5}"
_NUMBER = re.compile(
    rf"[(<>~±+−–▲△-]?(?:(?P<before>{_BESIDE}?)\s*)??(?:[(+−–-] ?)?"
    r"(?P<digits>\d{1,3}(?:[ \xa0\u202f]\d{3})+(?:[.,]\d+)?|[.,]?\d+(?:[.,'’]\d+)*(?:[.,]-|\.)?)"
    rf"(?:\s*(?P<after>{_BESIDE}))??\)?(?:\s*{SIDE})?[*†‡]*"
    r"(?P<note> ?[(\[][\d.,%± –-]+[)\]])?"
)
_NAMED = r"\d\d?(?:st|nd|rd|th|\.)?[ /-]?(?P<a>[^\W\d]{3,12})\.?|(?P<b>[^\W\d]{3,12})\.? ?\d\d?"
_TIME = r"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[AaPp][Mm]|Z)?"
_DATE = re.compile(
    r"(?:(?:\d\d?|\d{4})(?P<mark>[./-])\d\d?(?P=mark)(?:\d{4}|\d\d)"
    r"|\d\d?/\d\d?|\d\d-\d\d|\d\d?\.\d\d?\.|(?:\d{4}[年년] ?)?\d\d?[月월] ?\d\d?[日일]"
    rf"|(?:(?:[A-Z][a-z]{{2,5}}day,?|[^\W\d]{{2,10}},) )??(?:{_NAMED})"
    rf"(?:,?[ /-](?:\d{{4}}|\d\d))?)(?:[ T]{_TIME})?|{_TIME}"
)
_DASH = re.compile(r"[-–—−.…:*†‡#]{1,3}|(?i:n[./]? ?[ad]\.?)|\([A-Z]{1,2}\)")
_CENTS = re.compile(r"[.,](?:\d\d|-)\Z")
_YEAR = re.compile(r"(?:19|20)\d\d\W{0,2}")
_WORD = re.compile(r"\S+")
_BETWEEN_CELLS = re.compile(r"\s{2,}|[\t|;]|(?<!\d),|,(?!\d)|,(?=\d+\.\d)")


def kind_of(cell: str) -> Kind:
    return _kind_of(cell) if len(cell) <= _LONGEST_VALUE else "text"


@lru_cache(maxsize=4096)
def _kind_of(cell: str) -> Kind:
    if _DASH.fullmatch(cell):
        return "dash"
    if date := _DATE.fullmatch(cell):
        month = date["a"] or date["b"]
        if not month or month_named(month):
            return "date"
    if not (number := _NUMBER.fullmatch(cell)) or without_currency(number["before"] or ""):
        return "text"
    unit = without_currency(number["after"] or "")
    return "number" if len(unit) <= 3 or unit.islower() else "text"


def is_currency(cell: str) -> bool:
    return len(cell) <= 5 and bool(cell) and not without_currency(cell)


def is_amount(cell: str) -> bool:
    """Whether it is a number that no name would hold, as "Store 24" holds one."""
    if kind_of(cell) != "number" or not (number := _NUMBER.fullmatch(cell)):
        return False
    has_currency = number["before"] or is_currency(number["after"] or "")
    return bool(has_currency or _CENTS.search(number["digits"]))


def is_year(cell: str) -> bool:
    return bool(_YEAR.fullmatch(cell))


def parts_by_shape(line: str) -> list[tuple[int, int]]:
    """Where the values at either end of a line are, and the text between them."""
    words = [match.span() for match in _WORD.finditer(line)]
    first, last = 0, len(words)
    leading, trailing = [], []
    while count := _words_of_value(line, words[first:last][-_MOST_WORDS_IN_A_VALUE:], at_end=True):
        trailing.append((words[last - count][0], words[last - 1][1]))
        last -= count
    while count := _words_of_value(line, words[first:last][:_MOST_WORDS_IN_A_VALUE], at_end=False):
        leading.append((words[first][0], words[first + count - 1][1]))
        first += count
    middle = [(words[first][0], words[last - 1][1])] if first < last else []
    return leading + middle + trailing[::-1]


def _words_of_value(line: str, words: list[tuple[int, int]], *, at_end: bool) -> int:
    for count in range(len(words), 0, -1):
        chosen = words[-count:] if at_end else words[:count]
        cell = line[chosen[0][0] : chosen[-1][1]]
        kind = kind_of(cell)
        # "Rent March 12" is more likely to end in a number than in a date.
        if kind == "date" and (cell[0].isdigit() or not at_end):
            return count
        if kind == "number" and (number := _NUMBER.fullmatch(cell)):
            # In "4,00 € 8,00 €" a sign follows each amount, and in "1 Tea" the word is no unit.
            takes_two = number["before"] and number["after"]
            if not takes_two and without_currency(number["after"] or "") in ("", "%", "x"):
                return count
    return 0


def shape_of(line: str) -> tuple[str, ...]:
    """The dates, amounts and words of a line, in their order. Whole numbers count as words."""
    shape: list[str] = []
    for cell in _BETWEEN_CELLS.split(line):
        for start, end in parts_by_shape(cell):
            part = cell[start:end]
            kind = "amount" if is_amount(part) else "date" if kind_of(part) == "date" else "text"
            if shape[-1:] != [kind]:
                shape.append(kind)
    return tuple(shape)
