"""The numbers that a text mentions, however it spells them."""

import re
import unicodedata
from collections.abc import Iterator
from decimal import Decimal

from pagelm._core.spans import Span

from .folding import ascii_forms
from .myriads import myriads_in

_Mentions = Iterator[tuple[Decimal, Span]]

_TIGHT_SPACE = "\xa0\u2009\u202f"
_DIGITS = re.compile(
    rf"(?:(?<![\w.,])\.)?\d++(?:[.,'’]\d++|[{_TIGHT_SPACE}]\d{{3}}(?!\d))*+(?:[eE][+-]?\d{{1,3}}\b)?"
)
_SPACED = re.compile(r"(?<![\d.,])(?<!\d )\d{1,3}(?: \d{3})++(?:[.,]\d++)?(?!\d)")
_MAX_LENGTH = 100
_SCALES = {"thousand": 3, "million": 6, "billion": 9, "trillion": 12}
_OTHER_SCALES = {
    3: "k tsd mil тыс тысяч ألف آلاف אלף हज़ार हजार",
    5: "lakh lakhs lac lacs लाख",
    6: "m mn mio mln millions millionen millón millones milioni milhões miljoen млн مليون מיליון",
    7: "crore crores करोड़",
    9: "b bn mrd milliard milliards milliarde milliarden miliardi miljard млрд مليار מיליארד",
    12: "tn",
}
_POWERS = _SCALES | {word: n for n, words in _OTHER_SCALES.items() for word in words.split()}
_UNIT = re.compile(rf"\s?(%|(?:per ?cent|{'|'.join(_POWERS)})(?!\w))", re.IGNORECASE)
_CURRENCY = (
    r"[$€£¥₹]|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|NOK|SEK|DKK|SGD|HKD|MYR|AED|RMB|RM|Rp|Rs|kr"
)
_MINUS = re.compile(rf"(?<![\w)%-])[-−–]({_CURRENCY})?\Z")
_IN_A_WORD = re.compile(rf"(?:\b(?:{_CURRENCY}|x)|\dx)\Z|([A-Za-z_])\Z")

_FRACTION = re.compile(r"(?<![\d.,])(?:(\d{1,9}) ?)?([¼-¾⅐-⅞])")
# Ledgers put the minus last, and Japanese ones write a triangle for it.
_LEDGER_MINUS = re.compile(
    r"(?<![\w.,-])(?P<before>\d[\d,.]{0,20}[.,]\d\d)-(?!\S)|[▲△](?P<after>\d(?:[\d,.]{0,20}\d)?)"
)

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_WORDS = {word: value for value, word in enumerate(_SMALL.split())}
_WORDS |= {word: 20 + 10 * index for index, word in enumerate(_TENS.split())}
_ONES = "|".join(_SMALL.split()[1:10])
_BELOW_100 = (
    rf"(?:(?:{_TENS.replace(' ', '|')})(?:[- ](?:{_ONES})\b)?|{_SMALL.replace(' ', '|')})\b"
)
_BELOW_1000 = rf"(?:(?:a|{_BELOW_100}) hundred(?: (?:and )?{_BELOW_100})?|{_BELOW_100})"
_LARGE = rf"(?:a|{_BELOW_1000}) (?:dozen|{'|'.join(_SCALES)})"
_IN_WORDS = re.compile(
    rf"\b(?:{_LARGE}(?: {_LARGE}){{0,3}}(?: (?:and )?{_BELOW_1000})?|{_BELOW_1000})\b",
    re.IGNORECASE,
)


def numbers_in(text: str) -> _Mentions:
    """Each reading of each number: 1,234 is 1234 in London and 1.234 in Berlin."""
    original, text = text, ascii_forms(text)
    parts_of_myriads: set[int] = set()
    for value, span in myriads_in(text):
        yield from _in_context(text, {value}, span)
        if not re.fullmatch(r"[\d.,]+\D+|.* .*", text[span.start : span.end]):
            parts_of_myriads.update(range(*span))  # 3万5000 says neither 3 nor 5000
    for match in (*_DIGITS.finditer(text), *_SPACED.finditer(text)):
        if match.start() in parts_of_myriads:
            continue
        values = readings(match[0])
        yield from _in_context(text, values, Span(*match.span()))
        is_among_cells = text[match.start() - 1 : match.start()] == ","
        # Between narrow digits, a wide comma more often parts two numbers.
        is_listed = is_among_cells or re.search("[0-9]，", original[slice(*match.span())])
        if "," not in match[0] or (values and not is_listed):
            continue
        for part in re.finditer(r"[^,]+", match[0]):  # a list, as in 1,2,3 or Tea,2,350
            span = Span(match.start() + part.start(), match.start() + part.end())
            yield from _in_context(text, readings(part[0]), span)
    for match in _IN_WORDS.finditer(text):
        yield from _in_context(text, {Decimal(_from_words(match[0]))}, Span(*match.span()))


def rarer_numbers_in(text: str) -> _Mentions:
    """Readings that vouch for a value, but are not worth offering to a model."""
    text = ascii_forms(text)
    for match in _FRACTION.finditer(text):
        part = Decimal(str(unicodedata.numeric(match[2])))
        yield from _in_context(text, {int(match[1] or 0) + part}, Span(*match.span()))
    for match in _LEDGER_MINUS.finditer(text):
        for value in readings(match["before"] or match["after"]):
            yield value.copy_negate(), Span(*match.span())


def readings(digits: str) -> set[Decimal]:
    if len(digits) > _MAX_LENGTH:
        return set()
    digits = ascii_forms(digits)
    if digits.isdecimal():
        return {Decimal(digits)}
    if re.fullmatch(r"[1-9]\d{0,2},\d\d0", digits):  # nobody writes twelve as 12,000
        return {Decimal(digits.replace(",", ""))}
    values = set()
    for point, comma in (".,", ",."):
        grouping = f"[{comma}'’ {_TIGHT_SPACE}]"
        whole = rf"\d*|(?!0)\d{{1,3}}(?:{grouping}\d{{3}})+|\d\d?(?:,\d\d)+,\d{{3}}"
        if match := re.fullmatch(rf"({whole})(?:[{point}](\d+))?([eE][+-]?\d{{1,3}})?", digits):
            integer = re.sub(r"\D", "", match[1])
            values.add(Decimal(f"{integer or 0}.{match[2] or 0}{match[3] or ''}"))
    return values


def _in_context(text: str, values: set[Decimal], span: Span) -> _Mentions:
    start, end = span
    before = text[max(start - 5, 0) : start]
    glued = _IN_A_WORD.search(before)
    is_glued = (glued and glued[1]) or re.match(r"(?!x\d)[A-Za-z]+\d", text[end : end + 8])
    if is_glued and not re.search(r"\.\d\d\Z", text[start:end]):
        return  # part of a code, such as A12; but with cents it is an amount, whatever the currency
    signs = {1: start}
    if minus := _MINUS.search(before):
        # A refund of -$5 is often recorded as 5; a temperature of -5 never is.
        signs = (signs if minus[1] else {}) | {-1: start - len(minus[0])}
    elif re.search(rf"\((?:{_CURRENCY})?\Z", before) and text.startswith(")", end):
        signs[-1] = start  # as accountants write it
    powers = {0: end}
    if unit := _UNIT.match(text, end):
        word = unit[1].lower()
        power = _POWERS.get(word, -2)
        powers[power] = unit.end()
    for value in values:
        for sign, first in signs.items():
            for power, last in powers.items():
                scaled = value.scaleb(power) if power else value
                yield scaled.copy_negate() if sign < 0 else scaled, Span(first, last)


def _from_words(phrase: str) -> int:
    total = group = 0
    for word in re.split(r"[- ]", phrase.casefold()):
        if word == "hundred":
            group = (group or 1) * 100
        elif word == "dozen" or word in _SCALES:
            total += (group or 1) * (12 if word == "dozen" else 10 ** _SCALES[word])
            group = 0
        else:
            group += _WORDS.get(word, 0)
    return total + group
