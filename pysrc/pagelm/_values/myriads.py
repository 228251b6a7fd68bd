"""Numbers as Chinese, Japanese and Korean write them: 3.5万, 1億2000万, 三百五十, 2천만."""

import re
from collections.abc import Iterator
from decimal import Decimal

from pagelm._core.spans import Span

# With the forms that invoices and cheques use.
_NUMERALS = str.maketrans(
    "〇零一二两兩三四五六七八九壹壱贰貳弐叁參肆伍陆陸柒捌玖", "001222345678911222334566789"
)
_POWERS = {
    unit: power
    for units, power in {
        "十拾십": 1,
        "百佰백": 2,
        "千仟천": 3,
        "万萬만": 4,
        "億亿억": 8,
        "兆조": 12,
    }.items()
    for unit in units
}
_UNIT = f"[{''.join(_POWERS)}]"
_HAN = f"[{''.join(map(chr, _NUMERALS))}]"
_COUNT = rf"(?:\d{{1,9}}+(?:,\d{{3}}){{0,3}}+(?:\.\d{{1,9}}+)?|{_HAN}{{1,4}}+)"
# A numeral or a unit by itself is as often a part of a word, as in 一般 and 千葉.
_NUMBER = re.compile(
    rf"(?<![\d.])(?:{_COUNT} ?{_UNIT}|[十百千](?={_HAN}|{_UNIT}))"
    rf"(?:(?:(?<=[만억조]) (?=\d))?{_COUNT}?{_UNIT}){{0,12}}+(?:(?:(?<=[만억조]) )?{_COUNT})?"
)


def myriads_in(text: str) -> Iterator[tuple[Decimal, Span]]:
    for match in _NUMBER.finditer(text):
        yield _value(match[0]), Span(*match.span())
        # In Chinese, 3万5 is short for 3万5千.
        if short := re.search(r"([百千万萬])([1-9一二三四五六七八九])\Z", match[0]):
            rest = _value(short[2]).scaleb(_POWERS[short[1]] - 1)
            yield _value(match[0][:-1]) + rest, Span(*match.span())
        # Korean spaces the parts of one number as it spaces two numbers.
        for gap in re.finditer(rf"(?<={_UNIT}) ", match[0]):
            yield _value(match[0][: gap.start()]), Span(match.start(), match.start() + gap.start())


def in_digits(numeral: str) -> int:
    """二〇二四 is 2024, and 二十五 is 25."""
    return int(_value(numeral))


def _value(spelled: str) -> Decimal:
    terms: list[tuple[int, Decimal]] = []
    plain = re.sub("[, ]", "", spelled).translate(_NUMERALS)
    for count, unit in re.findall(rf"(?=.)([\d.]*)({_UNIT}?)", plain):
        power = _POWERS.get(unit, 0)
        factor = Decimal(count or 0)
        is_implied = not count  # 十五 is one ten and five
        while terms and terms[-1][0] < power:  # the 万 of 2千5百万 multiplies both
            factor += terms.pop()[1]
        terms.append((power, (factor or Decimal(is_implied)).scaleb(power)))
    return sum((term for _, term in terms), Decimal(0))
