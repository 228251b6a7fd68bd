"""Whether a number is negative: -5, -€ 5, CHF-5.00, (5.00), 5,00- and ▲5."""

import re
from typing import NamedTuple

from pagelm._core.spans import Span

from .currencies import currency_after, currency_before
from .digits import TIGHT_SPACES

_MINUS = "-−–‐‑‒"
_TRIANGLES = "▲△"  # Japanese ledgers write these for a minus
_ANY_NEARBY = re.compile(f"[{_MINUS}{_TRIANGLES}—()]|[CD][Rr]")
_REACH = 40
# A spreadsheet's accounting format puts the sign and the currency at the cell's left edge.
_FAR_CURRENCY = re.compile(rf"(?<!\S)[{_MINUS}][$£][^\S\n]+\Z")
_ENDS_A_RANGE = re.compile(rf"(?:[A-Za-z\d_)%À-ӿ{_MINUS}]|\d ?[$€£¥])\Z")
_TRAILING_MINUS = re.compile(rf"[{_MINUS}](?=[\s|;)]|\Z|[€$£](?! ?\d))")
_MINUS_BEFORE_A_CODE = re.compile(rf"(?<=[.,]\d\d)[{_MINUS}](?=[A-Z]{{3}}(?![\w-]| ?\d))")
_SPACED_MINUS = re.compile(rf" [{_MINUS}][^\S\n]*(?:\n|\Z)")
_CREDIT_OR_DEBIT = re.compile(r" ?[CD][Rr]\b")
_PROSE_GOES_ON = re.compile(r"[.,;:]|[^\S\n]?[a-z]")


class Sign(NamedTuple):
    # The number with its sign.
    span: Span
    is_negative: bool
    # False where the mark may be mere punctuation.
    is_sure: bool


def sign_of(text: str, span: Span, *, has_cents: bool) -> Sign | None:
    """What marks the digits at `span` as negative, or may do."""
    start, end = span
    if not _ANY_NEARBY.search(text, max(start - _REACH, 0), end + _REACH):
        return None
    first, last = currency_before(text, start), currency_after(text, end)
    if first is None and (far := _FAR_CURRENCY.search(text, max(start - _REACH, 0), start)):
        first = far.start() + 1
    is_money = has_cents or first is not None or last is not None
    if first is None and has_cents and (rand := re.search(r"\bR ?\Z", _before(text, start, 3))):
        first = start - len(rand[0])
    outer = Span(start if first is None else first, end if last is None else last)
    return (
        _leading(text, span, outer, is_money)
        or _bracketed(text, span, outer, is_money)
        or _trailing(text, span, outer, is_money)
    )


def _leading(text: str, span: Span, outer: Span, is_money: bool) -> Sign | None:
    mark = outer.start - 1
    if _is_among(text, mark, _TRIANGLES):
        return Sign(Span(mark, span.end), True, True)
    if _is_among(text, mark, "—") and is_money and not _before(text, mark, 1).strip():
        return Sign(Span(mark, span.end), True, False)  # A scan's minus is often read as this.
    if _is_among(text, mark, _MINUS):
        signed = Span(mark, span.end)
        if not _ENDS_A_RANGE.search(_before(text, mark, 3)):
            return Sign(signed, True, True)
        if _follows_its_currency(text, mark):
            # CHF-12.50 is an amount. TOP-10 and PHP-8 are not, though both are currencies.
            has_decimals = not text[slice(*span)].isdecimal()
            return Sign(signed, has_decimals, has_decimals)
    elif _is_among(text, mark, f" {TIGHT_SPACES}") and _is_among(text, mark - 1, _MINUS):
        signed, before = Span(mark - 1, span.end), _before(text, mark - 1, 3)
        if _follows_its_currency(text, mark - 1):
            return Sign(signed, True, True)  # € - 12,50
        if re.search(r"(?:[:=|\t] *|  )\Z", before) and is_money:
            return Sign(signed, True, False)
        if not before or (is_money and re.search(r"\D\s\Z", before)):
            return Sign(signed, False, False)  # a bullet, or "Coffee - $5"
    return None


def _bracketed(text: str, span: Span, outer: Span, is_money: bool) -> Sign | None:
    """As accountants write it. Prose has "five dollars ($5)", and forms have "(555)" and "(6%)"."""
    padding = _is_among(text, outer.start - 1, " ") and text.startswith(" )", outer.end)
    opening, closing = outer.start - 1 - padding, outer.end + padding
    if not (_is_among(text, opening, "(") and text.startswith(")", closing)):
        return None
    is_money = is_money or currency_before(text, opening) is not None
    written = text[slice(*span)]
    is_amount = (is_money and written[-1] != "%") or bool(re.search(r"[., ]\d+\Z", written))
    is_prose = _PROSE_GOES_ON.match(text, closing + 1)
    return Sign(Span(opening, closing + 1), is_amount and not is_prose, False)


def _trailing(text: str, span: Span, outer: Span, is_money: bool) -> Sign | None:
    if _is_among(text, outer.start - 1, _MINUS):
        return None  # -5- is a page's number
    if minus := _TRAILING_MINUS.match(text, span.end):
        is_amount = is_money or bool(re.search(r"\d[.,]\d{3}", text[slice(*span)]))
        return Sign(Span(span.start, minus.end()), is_amount, is_amount)
    if minus := _TRAILING_MINUS.match(text, outer.end):
        return Sign(Span(span.start, minus.end()), True, False)
    if (minus := _MINUS_BEFORE_A_CODE.match(text, span.end)) and currency_after(text, minus.end()):
        return Sign(Span(span.start, minus.end()), True, False)  # 12,50-EUR
    # Which of credit and debit is negative depends on whose account it is.
    mark = _SPACED_MINUS.match(text, outer.end) or _CREDIT_OR_DEBIT.match(text, outer.end)
    if mark and is_money:
        return Sign(Span(span.start, outer.end + len(mark[0].rstrip())), False, False)
    return None


def _follows_its_currency(text: str, position: int) -> bool:
    """In "5€-10€" the currency is that of the number before."""
    code = currency_before(text, position)
    return code is not None and not re.search(r"\d ?\Z", _before(text, code, 2))


def _is_among(text: str, position: int, marks: str) -> bool:
    return 0 <= position < len(text) and text[position] in marks


def _before(text: str, position: int, length: int) -> str:
    return text[max(position - length, 0) : position]
