"""Numbers in English words, and the words that scale a number: 2 million, 15%, 99¢."""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

from pagelm._core.spans import Span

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
_CENTS = "¢|cents?|centimes?|centavos?|céntimos?|centesimi|pence"
_UNIT = re.compile(
    rf"\s?(?:%|(?:per ?cent|(?P<cents>{_CENTS})|cts?|c|p|{'|'.join(_POWERS)})(?!\w))",
    re.IGNORECASE,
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
_FIRST_WORDS = {*_WORDS, "a"}


class Unit(NamedTuple):
    power: int
    end: int
    # "5 million" is nothing else, while "5 m" may be metres and "15%" is mostly recorded as 15.
    is_plain: bool


def unit_after(text: str, position: int) -> Unit | None:
    if not (unit := _UNIT.match(text, position)):
        return None
    word = unit[0].strip().lower()
    is_plain = bool(unit["cents"]) or (word in _POWERS and len(word) > 2)
    return Unit(_POWERS.get(word, -2), unit.end(), is_plain)


def numbers_in_words(text: str) -> Iterator[tuple[Decimal, Span]]:
    end = 0
    for word in re.finditer(r"\b[A-Za-z]+\b", text):
        if word.start() < end or word[0].lower() not in _FIRST_WORDS:
            continue
        if match := _IN_WORDS.match(text, word.start()):
            end = match.end()
            yield Decimal(_from_words(match[0])), Span(*match.span())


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
