"""The currency beside a number, which may stand between the number and its sign."""

import functools
import re

from .cldr import cldr

_SIGNS = "$¢-¥֏؋৳฿៛\u20a0-\u20c0﷼"
_TOKEN = rf"(?:\$\s?(?:US|CA)\b|[A-Z]{{0,3}}[{_SIGNS}]|S/|[^\W\d_]{{1,4}}\.?)"
_BEFORE = re.compile(rf"(?:(?<![^\W\d])|(?=[{_SIGNS}]))({_TOKEN})[^\S\n]{{0,3}}\Z")
_AFTER = re.compile(rf"[^\S\n]?([円元원]|{_TOKEN}(?![^\W\d_]))")
_IS_A_SIGN = re.compile(f"[{_SIGNS}]")
_DIRECTION_MARKS = re.compile("[\u061c\u200e\u200f]")
# In wide use, though the CLDR has other forms.
_ALSO = "Rs RS RP RMB Fr SFr TL KSh Kr lei руб грн 円 元 원 Euro euro euros EURO S/ eur usd gbp chf"
_LONGEST = 8


def currency_before(text: str, position: int) -> int | None:
    """Where the currency that ends at `position`, or a space earlier, begins."""
    match = _BEFORE.search(text, max(position - _LONGEST, 0), position)
    return match.start() if match and _is_currency(match[1]) else None


def currency_after(text: str, position: int) -> int | None:
    """Where the currency that begins at `position`, or a space later, ends."""
    match = _AFTER.match(text, position)
    return match.end() if match and _is_currency(match[1]) else None


def without_currency(text: str) -> str:
    """`text`, which stands beside a number, stripped. It is empty if it is only a currency."""
    text = _DIRECTION_MARKS.sub("", text).strip()
    return "" if re.fullmatch(_TOKEN, text) and (_is_currency(text) or text == "R") else text


def _is_currency(token: str) -> bool:
    return bool(_IS_A_SIGN.search(token)) or token.removesuffix(".") in _names()


@functools.cache
def _names() -> frozenset[str]:
    """Without single Latin letters, since R12 and K-12 are more often codes."""
    names = (*cldr()["currencies"], *_ALSO.split())
    return frozenset(name for name in names if len(name) > 1 or not name.isascii())
