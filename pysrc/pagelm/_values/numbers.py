"""The numbers that a text mentions, however it spells them."""

import re
import unicodedata
from collections.abc import Iterator
from decimal import Decimal

from pagelm._core.spans import Span

from .cldr import cldr
from .currencies import currency_after, currency_before
from .date_spellings import numeric_dates_and_times
from .digits import TIGHT_SPACES, digit_readings, mark_shown_in
from .folding import ascii_forms
from .mentions import UNKNOWN, Conventions, NumberMention, Odds
from .myriads import myriads_in
from .number_words import numbers_in_words, unit_after
from .signs import sign_of

_Mentions = Iterator[NumberMention]

_NUMBER = re.compile(
    r"(?P<fraction>(?:\d{1,9} ?)?[¼-¾⅐-⅞])"
    r"|(?P<spaced>(?<![.,])[1-9]\d{0,2}(?: \d{3}(?!\d)){1,6}+(?:[.,]\d++)?+(?![.,]\d))"
    r"|(?P<euros>\d{1,6}€\d\d(?![\d€]|[.,]\d))"
    r"|(?:(?<![\w.,)])[.,](?=\d++(?![.,]\d)))?"
    rf"\d++(?:[.,'’]\d++|[{TIGHT_SPACES}]\d{{3}}(?!\d))*+(?:[eE][+-]?\d{{1,3}}\b)?"
)
_PLAIN = re.compile(r"[0-9]{1,30}(?:\.[0-9]{1,2})?")
_BETWEEN_SPACES, _BETWEEN_COMMAS = re.compile("[^ ]+"), re.compile("[^,]+")
_CENTS = re.compile(r"[.,]\d\d\Z")
_NOBODY_S_DECIMALS = re.compile(r"[1-9]\d{0,2},\d\d0")  # nobody writes twelve as 12,000
_TIMES = re.compile(r"(?:\b|\d)[xX]\Z")
_CODE_GOES_ON = re.compile(r"(?![xX]\d)[A-Za-z]{1,7}\d")
_ENDS_ITS_CELL = re.compile(r" ?%|-?\)?[^\S\n]*(?:[\n|]|\Z)|\t|  ")
_REST_OF_A_ROW = 80
# No amount is this large or small, and its digits would fill a prompt.
_MOST_DIGITS = 40


def find_numbers(
    text: str, conventions: Conventions = UNKNOWN, *, down_to: Odds = Odds.POSSIBLE
) -> list[NumberMention]:
    """Every number, in order. The digits of 14/03/2026, 12:30 and A12 are not numbers.

    What the text's own numbers show about 1,234 overrules `conventions`.
    """
    found = (
        mention
        for mention in _Reader(text, conventions).mentions()
        if mention.odds <= down_to and abs(mention.value.adjusted()) < _MOST_DIGITS
    )
    return sorted(found, key=lambda mention: (mention.span.start, mention.odds))


class _Reader:
    def __init__(self, text: str, conventions: Conventions) -> None:
        self._original = text
        self._text = ascii_forms(text)
        self._language = conventions.base_language
        self._mark = mark_shown_in(self._text) or conventions.decimal_mark

    def mentions(self) -> _Mentions:
        text = self._text
        taken: dict[int, Odds | None] = {}
        for span in numeric_dates_and_times(text):
            taken |= dict.fromkeys(range(*span))
            for year in re.finditer(r"\d{4}", text[slice(*span)]):
                place = Span(span.start + year.start(), span.start + year.end())
                yield NumberMention(place, Decimal(year[0]), odds=Odds.POSSIBLE)
        for value, span in () if text.isascii() else myriads_in(text):
            odds = Odds.POSSIBLE if span.start in taken else Odds.LIKELY
            yield from self._in_context([value], span, odds)
            # 3万5000 says neither 3 nor 5000.
            has_parts = re.fullmatch(r"[\d.,]+\D+|.* .*", text[slice(*span)])
            for position in range(*span):
                taken.setdefault(position, Odds.REMOTE if has_parts else None)
        position = 0
        while match := _NUMBER.search(text, position):
            position = match.end()
            if match.start() not in taken:
                yield from self._spelled(match)
            elif (least := taken[match.start()]) is not None:
                yield from self._digits(Span(*match.span()), least)
            elif match["spaced"]:  # the 30 of "12:30 150.00"
                position = text.index(" ", match.start())
        for value, span in numbers_in_words(text):
            yield from self._in_context([value], span, Odds.LIKELY)

    def _spelled(self, match: re.Match[str]) -> _Mentions:
        written, span = match[0], Span(*match.span())
        if match["fraction"]:
            part = Decimal(str(unicodedata.numeric(written[-1])))
            yield from self._in_context([int(written[:-1].strip() or 0) + part], span, Odds.LIKELY)
        elif match["euros"]:
            yield from self._in_context([Decimal(written.replace("€", "."))], span, Odds.LIKELY)
        elif match["spaced"]:
            yield from self._spaced(span)
        elif written[0] == ",":
            yield from self._after_a_comma(span)
        elif "," in written:
            yield from self._with_commas(span)
        else:
            yield from self._digits(span, Odds.LIKELY)

    def _spaced(self, span: Span) -> _Mentions:
        """41 210,50 is one number, and the 2 150.00 of a row may be a quantity and a price."""
        text, written = self._text, self._text[slice(*span)]
        head, *groups = written.split(" ")
        has_currency = currency_before(text, span.start) is not None
        if has_currency or any(group[0] == "0" for group in groups):
            whole, parts = Odds.LIKELY, Odds.REMOTE
        elif self._is_multiplied_out(span) or ("." in written and len(head) == len(groups) == 1):
            is_english = "." in written
            whole, parts = (
                (Odds.POSSIBLE, Odds.LIKELY) if is_english else (Odds.LIKELY, Odds.POSSIBLE)
            )
        elif "," in written or currency_after(text, span.end):
            whole, parts = Odds.LIKELY, Odds.REMOTE
        else:
            whole, parts = Odds.LIKELY, Odds.POSSIBLE
        yield from self._digits(span, whole)
        for part in _BETWEEN_SPACES.finditer(text, *span):
            yield from self._digits(Span(*part.span()), parts)
        if len(groups) > 1:  # a quantity, and a price of 1 150,00
            yield from self._digits(Span(span.start + len(head) + 1, span.end), max(parts, whole))

    def _is_multiplied_out(self, span: Span) -> bool:
        """Whether the line goes on with the product of the first group and the rest."""
        count, _, price = self._text[slice(*span)].partition(" ")
        product = int(count) * int(re.sub(r"\D", "", price)[:_MOST_DIGITS])
        rest = self._text[span.end : span.end + _REST_OF_A_ROW].partition("\n")[0]
        return str(product) in re.sub(r"\D", "", rest)

    def _after_a_comma(self, span: Span) -> _Mentions:
        """,89 € is 0.89. In "pears ,12 apples" the comma is only misplaced."""
        text = self._text
        is_amount = span.end - span.start <= len(",125") and (
            currency_before(text, span.start) is not None
            or currency_after(text, span.end)
            or _ENDS_ITS_CELL.match(text, span.end)
        )
        yield from self._digits(span, Odds.LIKELY if is_amount else Odds.REMOTE)
        if not is_amount:
            yield from self._digits(Span(span.start + 1, span.end), Odds.LIKELY)

    def _with_commas(self, span: Span) -> _Mentions:
        """A number, or a list as in 1,2,3 and Tea,2,350."""
        whole = list(self._digits(span, Odds.LIKELY))
        yield from whole
        is_among_cells = self._text[span.start - 1 : span.start] == ","
        # Between narrow digits, a wide comma more often parts two numbers.
        if not whole or is_among_cells or re.search("[0-9]，", self._original[slice(*span)]):
            for part in _BETWEEN_COMMAS.finditer(self._text, *span):
                yield from self._digits(Span(*part.span()), Odds.POSSIBLE if whole else Odds.LIKELY)

    def _digits(self, span: Span, odds: Odds) -> _Mentions:
        written = self._text[slice(*span)]
        if _PLAIN.fullmatch(written):  # most are, and it is much quicker
            yield from self._in_context([Decimal(written)], span, odds)
            return
        readings = digit_readings(written)
        if len(set(readings.values())) < 2:
            yield from self._in_context([*readings.values()][:1], span, odds)
            return
        mark = self._mark or ("." if _NOBODY_S_DECIMALS.fullmatch(written) else None)
        if self._text.startswith((",-", ",–"), span.end):  # 1.234,- has no cents
            mark = ","
        value = readings.pop(mark or ("," if self._has_a_decimal_comma(span) else "."))
        if mark:
            yield from self._in_context([value], span, odds)
        if not _NOBODY_S_DECIMALS.fullmatch(written) or mark == ",":
            values = [*readings.values()] if mark else [value, *readings.values()]
            yield from self._in_context(values, span, Odds.REMOTE if mark else odds)

    def _has_a_decimal_comma(self, span: Span) -> bool:
        """A guess. Money seldom has three decimals, so Rp 15.000 and €1,250 are thousands."""
        first, last = currency_before(self._text, span.start), currency_after(self._text, span.end)
        if first is None and last is None:
            return self._language in cldr()["decimal_comma_languages"]
        written = self._text[span.start if first is None else first : last or span.end]
        return "." in self._text[slice(*span)] and not re.search("[$£]", written)

    def _in_context(self, values: list[Decimal], span: Span, odds: Odds) -> _Mentions:
        """With their sign and unit. The first of `values` is the likeliest."""
        text = self._text
        has_cents = bool(_CENTS.search(text, *span))
        # With cents it is an amount, whatever the letters beside it.
        if not values or (not has_cents and self._is_in_a_code(span)):
            return
        scales = [(0, span, odds)]
        if unit := unit_after(text, span.end):
            is_money = unit.power > 0 and currency_before(text, span.start) is not None
            lesser = max(odds, Odds.POSSIBLE)
            plain, scaled = (lesser, odds) if unit.is_plain or is_money else (odds, lesser)
            scales = [(0, span, plain), (unit.power, Span(span.start, unit.end), scaled)]
        for power, place, its_odds in scales:
            sized = [_scaled(value, power) for value in values]
            negated = [value.copy_negate() for value in sized]
            if not (sign := sign_of(text, place, has_cents=has_cents)) or not sized[0]:
                yield NumberMention(place, sized[0], tuple(sized[1:]), its_odds)
            elif not sign.is_negative:
                yield NumberMention(place, sized[0], tuple(sized[1:]), its_odds)
                lesser = max(its_odds, Odds.POSSIBLE) if has_cents else Odds.REMOTE
                yield NumberMention(sign.span, negated[0], (*negated[1:], *sized), lesser)
            else:
                others = negated[1:] if sign.is_sure else negated[1:] + sized
                yield NumberMention(sign.span, negated[0], tuple(others), its_odds)
                # A refund of -$5 is often recorded as 5; a temperature of -5 never is.
                if has_cents or sign.span.start < span.start - 1 or not sign.is_sure:
                    yield NumberMention(place, sized[0], tuple(sized[1:]), Odds.REMOTE)

    def _is_in_a_code(self, span: Span) -> bool:
        text, (start, end) = self._text, span
        letter = text[start - 1 : start]
        if letter.isascii() and (letter.isalpha() or letter == "_"):
            is_a_count = _TIMES.search(text, max(start - 2, 0), start)
            if not is_a_count and currency_before(text, start) is None:
                return True
        return bool(_CODE_GOES_ON.match(text, end))


def _scaled(value: Decimal, power: int) -> Decimal:
    """Without an exponent, so that 1.2 million is shown as 1200000."""
    return Decimal(format(value.scaleb(power), "f")) if power else value
