"""What Unicode's CLDR knows about how languages write months, days, hours and money.

Babel holds the CLDR in 30 MB. The site's build puts the part that is needed in `cldr.json`, beside
this file, and that is all that a page gets. Elsewhere it is read from Babel at its first use.
"""

import functools
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypedDict

from .folding import name_key

EXTRACT = Path(__file__).with_suffix(".json")
# Where two give a name to different months, as Polish and Croatian do, the earlier comes first.
_LOCALES = (
    "en es fr de pt it nl pl ru uk tr sv da nb fi cs sk hu ro el bg hr sr sr_Latn sl lt lv et ca "
    "gl is sq mk be he ar fa ur hi bn mr ta te th vi id ms fil sw af ka hy az kk zh ja ko "
    "ar_SY ar_MA de_AT es_PE zh_Hant"
)
_MIDDLE_HOURS = {"am": 5.5, "pm": 17.5}


class Extract(TypedDict):
    # Each name, with the month that it is in each language.
    months: dict[str, dict[str, int]]
    weekdays: list[str]
    # "pm", "abends" or "午後", with the hour in the middle of that part of the day.
    day_periods: dict[str, float]
    currencies: list[str]
    decimal_comma_languages: list[str]
    # In English, by tag in lower case.
    language_names: dict[str, str]


@functools.cache
def cldr() -> Extract:
    if not EXTRACT.exists():
        return from_babel()
    extract: Extract = json.loads(EXTRACT.read_bytes())
    return extract


def from_babel() -> Extract:
    from babel import Locale
    from babel.core import get_global

    in_use = {
        territory: [code for code, _, end, is_tender in listed if is_tender and not end]
        for territory, listed in get_global("territory_currencies").items()
    }
    currencies = {code for codes in in_use.values() for code in codes}
    months: dict[str, dict[str, int]] = {}
    weekdays: set[str] = set()
    comma_languages = set()
    day_periods: dict[str, float] = {}
    for locale in map(Locale.parse, _LOCALES.split()):
        for name, month in _months(locale):
            months.setdefault(name, {}).setdefault(locale.language, month)
        for width in ("wide", "abbreviated"):
            weekdays.update(map(name_key, locale.days["format"][width].values()))
        day_periods = dict(_day_periods(locale)) | day_periods
        home = get_global("likely_subtags").get(locale.language, "").rpartition("_")[2]
        currencies.update(locale.currency_symbols.get(code, code) for code in in_use.get(home, ()))
        if not locale.territory and locale.number_symbols["latn"]["decimal"] == ",":
            comma_languages.add(locale.language)
    return {
        "months": months,
        "weekdays": sorted(weekdays),
        "day_periods": day_periods,
        "currencies": sorted({each.strip(".\u200f") for each in currencies}),
        "decimal_comma_languages": sorted(comma_languages),
        "language_names": {
            code.replace("_", "-").lower(): name for code, name in Locale("en").languages.items()
        },
    }


def _months(locale: Any) -> Iterator[tuple[str, int]]:
    """Many languages decline a month's name in a date, and Catalan puts "de" before it."""
    for context in ("format", "stand-alone"):
        for width in ("wide", "abbreviated"):
            for month, name in locale.months[context][width].items():
                if not any(map(str.isdigit, name)):
                    bare = name.removeprefix("de ").removeprefix("d’")
                    yield name_key(bare), month


def _day_periods(locale: Any) -> Iterator[tuple[str, float]]:
    middles = {}
    for period, (rule, *_) in locale.day_period_rules.get(None, {}).items():
        if "from" in rule:
            first, end = rule["from"] / 3600, rule["before"] / 3600
            middles[period] = (first + ((end - first) % 24 - 1) / 2) % 24
    # A word that is also the language's "am" or "pm" covers that whole half of the day.
    for period, middle in (middles | _MIDDLE_HOURS).items():
        for width in ("wide", "abbreviated"):
            if name := locale.day_periods["format"][width].get(period):
                yield name_key(name), middle
