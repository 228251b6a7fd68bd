"""What is found in a text, and what is known beforehand about how the text writes it."""

import datetime
import enum
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal, NamedTuple

from pagelm._core.spans import Span

Order = Literal["day first", "month first", "year first"]
DecimalMark = Literal[".", ","]


@dataclass(frozen=True)
class Conventions:
    """What settles 1,234 and 03/04/25 where a text does not. None is "not known"."""

    # A tag such as "en-US". What only the language settles is a guess.
    language: str = "en"
    decimal_mark: DecimalMark | None = None
    order: Order | None = None
    # The first and last day that a date without a year is likely to be within, or near.
    period: tuple[datetime.date, datetime.date] | None = None

    @property
    def base_language(self) -> str:
        return self.language.partition("-")[0].lower()


UNKNOWN = Conventions()


class Odds(enum.IntEnum):
    """How good a reading is, beside the others of the same characters."""

    # Likely readings do not overlap.
    LIKELY = 0
    # 0.15 for "15%", and 2150 for "2 150.00". It is worth offering.
    POSSIBLE = 1
    # 5 for "-$5". It vouches for a value that came from elsewhere.
    REMOTE = 2


class NumberMention(NamedTuple):
    # With its sign, and so with a currency between the two.
    span: Span
    # With the decimals that the text has.
    value: Decimal
    # What else it may be, since nothing settles it: 1.234 for "1,234", and 12.5 for "(12.50)".
    others: tuple[Decimal, ...] = ()
    odds: Odds = Odds.LIKELY

    @property
    def is_guess(self) -> bool:
        return bool(self.others)


class DateMention(NamedTuple):
    span: Span
    date: datetime.date
    # The other days that the text could as well mean.
    others: tuple[datetime.date, ...] = ()
    # There are others, or the year is neither written nor plain from the text.
    is_guess: bool = False


class TimeMention(NamedTuple):
    span: Span
    time: datetime.time
