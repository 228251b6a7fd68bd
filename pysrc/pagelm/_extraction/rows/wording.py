"""What the words at the edges of a table say: the names of its columns, and of its totals."""

import re
from functools import lru_cache

from pagelm._values.folding import name_key

_SHORTEST_STEM = 3
_MOST_WORDS_OF_A_TOTAL = 6
_LONGEST_TOTAL = 80

# These are matched without case and accents.
_TOTAL = re.compile(
    r"(?:sub|sous|zwischen|del|tussen)?-?(?:tota+l[aeiost]*|sum[ma]?[ae]?|soma)|gesamt\w*|totaal\w+"
    r"|\b\w+summe|endbetrag|razem|ogolem|yhteensa|celkem|osszesen|toplam|jumlah|итого|всего|συνολο"
    r"|[合小总總][计計]|합계|소계|balance|saldo|solde|kontostand|ubertrag|forward",
    re.IGNORECASE,
)
_BESIDE_A_TOTAL = re.compile(
    r"sub|grand|page|net|gross|opening|closing|previous|starting|beginning|ending|new|brought"
    r"|carried|due|amount|b|c|f|alter|neuer|ancien|nouveau|anterior|ht|ttc|general|[ie][nx]cl|vat"
)
_OUT = re.compile(
    r"out|withdraw\w*|debit\w*|debet|dr|expenses?|soll|\w*ausgang|belastung\w*|af|cargos?|uscite"
)
_IN = re.compile(
    r"in|deposit\w*|credit\w*|cr|income|haben|\w*eingang|gutschrift\w*|bij|abonos?|entrate"
)


@lru_cache(maxsize=1024)
def words_of(name: str) -> tuple[str, ...]:
    plain = " ".join(map(name_key, re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", name).split()))
    return tuple(re.findall(r"[^\W\d_]+|\d+|%", plain))


def likeness(one: str, other: str) -> float:
    """From 0 to 1: how much of two names is the same words, or their abbreviations."""
    ours, theirs = words_of(one), words_of(other)
    if not ours or not theirs:
        return 0.0
    if "".join(ours) == "".join(theirs):
        return 1.0
    shares = [
        sum(max(_word_likeness(word, each) for each in those) for word in these) / len(these)
        for these, those in ((ours, theirs), (theirs, ours))
    ]
    # All of a short name within a long one says more than half of each.
    return 0.6 * max(shares) + 0.35 * min(shares)


def _word_likeness(one: str, other: str) -> float:
    short, long = sorted((one, other), key=len)
    if short == long:
        return 1.0
    if len(short) < _SHORTEST_STEM or short.isdigit() or short[0] != long[0]:
        return 0.0
    letters = iter(long)
    is_contracted = not set(short[1:]) & set("aeiou") and all(each in letters for each in short)
    shares_a_stem = long.startswith(short[: max(5, len(short) - 2)])
    return 0.9 if shares_a_stem or is_contracted else 0.0


def names_a_total(label: str) -> bool:
    # Most labels are told apart at once, without being folded.
    if len(label) > _LONGEST_TOTAL or (label.isascii() and not _TOTAL.search(label)):
        return False
    words = words_of(label)
    is_short = len(words) <= _MOST_WORDS_OF_A_TOTAL
    return is_short and any(_TOTAL.fullmatch(word) for word in words)


def begins_as_a_total(label: str) -> bool:
    return names_a_total(label) and bool(_TOTAL.fullmatch(words_of(label)[0]))


def is_only_a_total(label: str) -> bool:
    """As "Closing balance" is, and "Total Energies" is not."""
    return names_a_total(label) and all(
        _TOTAL.fullmatch(word) or _BESIDE_A_TOTAL.fullmatch(word) for word in words_of(label)
    )


def direction_of(name: str) -> int:
    """-1 if a name says that amounts go out, 1 if it says that they come in, and otherwise 0."""
    if any(_OUT.fullmatch(word) for word in words_of(name)):
        return -1
    return int(any(_IN.fullmatch(word) for word in words_of(name)))
