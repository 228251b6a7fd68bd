"""The names of the months, as they stand in a date."""

import functools
import re
from typing import NamedTuple

from .cldr import cldr
from .folding import name_key

# Letters, with the accents and vowel signs that `\w` leaves out, and the dots of Thai's ม.ค.
_LETTER = r"(?:[^\W\d_]|[\u0300-\u036f\u05f3\u0900-\u0963\u0970\u0980-\u0e4e]|(?<=[ก-๎])\.(?=[ก-ฮ]))"
# Any word, to be looked up: a pattern of every name would take long to compile and to run.
NAME = rf"(?P<name>(?:(?:كانون|تشرين) )?{_LETTER}{{2,20}}+)"
_NAME = re.compile(rf"\.?\s?{NAME}")
# In wide use, though the CLDR has other forms.
_ALSO = {"sept": {"en": 9}, "mrz": {"de": 3}, "maerz": {"de": 3}, "fev": {"fr": 2, "pt": 2}}
# Each is a month in one language, and a common word or name in another.
_ALSO_WORDS = "ag ago bal des dis gen led lip mac mart out pro sen set sie spa sub tem uno"


class MonthName(NamedTuple):
    by_language: dict[str, int]
    may_be_a_word: bool

    def months(self, language: str = "") -> list[int]:
        """Mostly one. "Listopada" is November in Polish and October in Croatian."""
        if language in self.by_language:
            return [self.by_language[language]]
        return [*dict.fromkeys(self.by_language.values())]


@functools.lru_cache(maxsize=4096)
def month_named(word: str) -> MonthName | None:
    key = name_key(word)
    if not (by_language := _ALSO.get(key, {}) | cldr()["months"].get(key, {})):
        return None
    if "en" in by_language:
        return MonthName({"en": by_language["en"]} | by_language, word == "may")
    return MonthName(by_language, word.lower() in _ALSO_WORDS.split())


def names_a_month(text: str, position: int) -> bool:
    word = _NAME.match(text, position)
    name = word and month_named(word["name"])
    return bool(name and not name.may_be_a_word)
