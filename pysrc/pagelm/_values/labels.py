"""How well the words around a place in a text name a field, as "Total" does before 12.50."""

import bisect
import functools
import re
from collections.abc import Iterable

from pagelm._core.schema.values import Path
from pagelm._core.spans import Span

from .terms import are_forms_of_one, terms

# Each word, with how much it says about the field.
Words = tuple[tuple[str, float], ...]

# The weights of a parent's name and of a description, beside that of the field's own name.
_PARENT, _DESCRIPTION = 0.6, 0.5
# How much less a word counts for each that lies between it and the value.
_FADING = 0.8
_AFTER, _HEADER, _HEADING = 0.7, 0.5, 0.6
# "Total tax" names a total less well than "Total" does.
_OTHER_WORD = 0.85
_REACH, _LINES_TO_A_HEADING = 80, 6
_LONGEST_LABEL, _LONGEST_ROW = 5, 400

_FILLERS = re.compile(
    r"a|an|the|of|in|on|at|is|are|was|be|it|its|that|which|what|this|as|by|for|and|or|with|if|"
    r"de|du|la|le|der|die|das|des"
)
_ALSO_SAID = {
    "number": ("no", "nr"),
    "start": ("from", "since", "begin"),
    "end": ("to", "until", "through"),
    "sender": ("from",),
    "recipient": ("to",),
}
_CAMEL_S_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
# A label goes back to the value, cell or sentence before it. That value may have its own words.
_LABEL_BEGINS = re.compile(
    r"\d[^\d,:]{1,30}?(?:, | and | or )|\d[^\w\s]*"
    r"|(?<=[a-z])[.!?;](?= [A-Z][a-z])|[。；]|(?:[|\t]|  )(?=.*[^\W\d])"
)
_RATE = re.compile(r" ?[\d.,]+ ?%")
_BOUND_PREFIX = re.compile(r"\b(sub|non|pre|un)[- ]", re.IGNORECASE)
_UNIT = re.compile(r"[^\d\n,.;:|\t()]{1,30}+(?=[\n,.;|\t()]|\Z)| ?[^\W\d]++(?! ?:)(?! [^\W\d]+:)")
_CELLS = [
    re.compile(cell) for cell in (r"[^|]+", r"[^\t]+", r"\S+(?: \S+)*", r"[^;]+", r"[^,]+", r"\S+")
]


def field_words(path: Path, titles: Iterable[str], descriptions: Iterable[str]) -> Words:
    *parents, name = [step for step in path if isinstance(step, str)] or [""]
    weighed: dict[str, float] = {}
    for texts, weight in ((descriptions, _DESCRIPTION), (parents, _PARENT), ([name, *titles], 1.0)):
        for word in _words(_CAMEL_S_HUMP.sub(" ", " ".join(texts))):
            weighed |= dict.fromkeys((word, *_ALSO_SAID.get(word, ())), weight)
    return tuple(weighed.items())


class Labels:
    def __init__(self, text: str) -> None:
        self._text = text
        self._starts = [0, *(match.end() for match in re.finditer("\n", text))]
        self._around: dict[Span, list[Words]] = {}

    def fit(self, words: Words, span: Span) -> float:
        """0 if nothing names the field, and about 1 for each word of its name beside the span."""
        if span not in self._around:
            self._around[span] = [label for label in self._labels(span) if label]
        beside = max((_fit(words, label) for label in self._around[span]), default=0.0)
        return beside + self._heading_fit(words, span)

    def stands_out(self, span: Span) -> int:
        """Whether it is set off as a value in its own right, in whatever words."""
        line = self._line(self._line_at(span.start))
        before = self._text[max(line.start, span.start - _REACH) : span.start]
        after = self._text[span.end : min(line.end, span.end + _REACH)]
        return (not re.search(r"\d", before + after)) + bool(re.search(r"[:=][^\w]*\Z", before))

    def _labels(self, span: Span) -> Iterable[Words]:
        number = self._line_at(span.start)
        line = self._line(number)
        before = self._text[max(line.start, span.start - _REACH) : span.start]
        label = _words(_LABEL_BEGINS.split(_RATE.sub("", before))[-1])
        if unit := _UNIT.match(self._text, span.end):
            yield _fading(_words(unit[0])[:3], _AFTER)
        # In "3 pears 2 plums" each word goes with the number before it.
        is_a_unit = unit and _words(unit[0]) and re.search(r"\d [a-z]+ \Z", before)
        weight = _AFTER * _FADING if is_a_unit else 1.0
        yield _fading(reversed(label), weight)
        if len(label) <= _LONGEST_LABEL:  # "Rent per month" has its main word first
            yield _fading(label, weight * _FADING)
        if header := self._header_over(span, number):
            yield _fading(_words(header), _HEADER)

    def _header_over(self, span: Span, number: int) -> str | None:
        """The head of its column, or the line above if it has its own line."""
        row, above = self._line(number), self._lines_without_digits[number]
        if above is None or max(row.end - row.start, above.end - above.start) > _LONGEST_ROW:
            return None
        if not _words(self._text[row.start : span.start]) and above.end + 1 == row.start:
            is_alone = not re.search(r"\d", self._text[row.start : span.start])
            if is_alone and not re.search(r"\w", self._text[span.end : row.end]):
                return self._text[slice(*above)]
        for pattern in _CELLS:
            heads = [each for each in pattern.findall(self._text, *above) if each.strip()]
            cells = [each for each in pattern.finditer(self._text, *row) if each[0].strip()]
            # Where only spaces part the cells, a row's first may have several words.
            is_aligned = len(cells) == len(heads) or (pattern is _CELLS[-1] and len(heads) > 2)
            if len(heads) > 1 and len(cells) >= len(heads) and is_aligned:
                pairs = zip(reversed(heads), reversed(cells), strict=False)
                return next((h for h, c in pairs if c.start() <= span.start < c.end()), None)
        return None

    def _heading_fit(self, words: Words, span: Span) -> float:
        """A buyer's city stands some lines under "Buyer"."""
        if not (parents := [word for word, weight in words if weight == _PARENT]):
            return 0.0
        number = self._line_at(span.start)
        for distance in range(min(_LINES_TO_A_HEADING, number + 1)):
            start, end = self._line(number - distance)
            end = min(end, span.start)
            said = _words(self._text[max(start, end - _REACH) : end])
            if any(_likeness(parent, word) for parent in parents for word in said):
                return _HEADING * 0.9**distance
        return 0.0

    @functools.cached_property
    def _lines_without_digits(self) -> list[Span | None]:
        """For each line, the last before it that has only words, as a header has."""
        lines: list[Span | None] = [None]
        for line in map(self._line, range(len(self._starts))):
            written = self._text[slice(*line)]
            is_wordy = re.search(r"[^\W\d_]", written) and not re.search(r"\d", written)
            lines.append(line if is_wordy else lines[-1])
        return lines

    def _line_at(self, position: int) -> int:
        return bisect.bisect_right(self._starts, position) - 1

    def _line(self, number: int) -> Span:
        is_last = number + 1 == len(self._starts)
        return Span(
            self._starts[number], len(self._text) if is_last else self._starts[number + 1] - 1
        )


@functools.lru_cache(maxsize=4096)
def _words(text: str) -> tuple[str, ...]:
    joined = _BOUND_PREFIX.sub(r"\1", text)
    return tuple(word for word in terms(joined) if not _FILLERS.fullmatch(word))


def _fading(words: Iterable[str], weight: float) -> Words:
    return tuple((word, weight * _FADING**index) for index, word in enumerate(words))


@functools.lru_cache(maxsize=4096)
def _fit(words: Words, label: Words) -> float:
    fit, others = 0.0, 0
    for said, nearness in label:
        best = max((weight * _likeness(word, said) for word, weight in words), default=0.0)
        fit += best * nearness
        others += not best
    return fit * _OTHER_WORD ** min(others, 2)


@functools.lru_cache(maxsize=16384)
def _likeness(word: str, said: str) -> float:
    if word == said:
        return 1.0
    if not (word.isalpha() and said.isalpha()):
        return 0.0
    short, long = sorted((word, said), key=len)
    if are_forms_of_one(word, said):
        return 0.9
    # "Tel" and "phone" are in "telephone", and "Betrag" is in "Rechnungsbetrag".
    if (len(short) > 2 and long.startswith(short)) or (len(short) > 4 and short in long):
        return 0.5
    if 2 < len(short) < 5 and not re.search("[aeiou]", short[1:]) and short[0] == long[0]:
        return 0.8 * bool(re.fullmatch(".*".join(short), long))  # qty, amt
    stem = len(short) > 5 and short[:5] == long[:5]  # employer, employed
    return 0.6 * stem or 0.4 * (len(said) == 1 and word[0] == said and said.isascii())
