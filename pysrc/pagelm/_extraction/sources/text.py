"""The text as a source: its numbers, dates and labelled phrases, and how a stretch is set off."""

import bisect
import math
import re
from collections import Counter
from collections.abc import Iterator
from decimal import Decimal
from functools import cached_property
from typing import Any

from pagelm._core.schema import read_json
from pagelm._core.spans import Span
from pagelm._values import Conventions, Odds, TextIndex, find_dates, find_numbers
from pagelm._values.labels import Labels
from pagelm._values.mentions import TimeMention
from pagelm._values.terms import are_forms_of_one, terms
from pagelm._values.times import find_times

from ..candidates import Candidate, Features
from ..excerpt import Excerpt
from ..fields import Field, Kind

_MOST_DIGITS = 20
_SHORT_TEXT, _FEWEST_LINES = 400, 4
_REACH, _WORDS_IN_PROSE = 60, 10
_EDGES = " \t\r\n,;:|"
CODE = re.compile(r"\d{6}|\d{2}- ?\d{4}|\d{3} \d{3,4} \d{3}|@")
_NUMBERED = re.compile(r"^(?=.*[^\W\d]{3})[^:]*\d[^:]*$")
_CODED = re.compile(r"[^\W\d]{3,}\W* \S*\d\S*")
_WITHIN_A_NUMBER = re.compile(r"(?<=\d[.,])\d{1,3}\b|(?<=\d)[.,]\d{1,3}\b")
_CLAUSE = re.compile(r"[^.!?;,\n]+")
_DENIAL = re.compile(r"(?i)\b(?:no|not|never|without|nobody|none|false|cannot)\b|n['’]t\b")
_GAP = re.compile(r"\S(?:[ \t]{2,}|\t| \| )\S")

# What a line has between a label's colon and the gaps of its columns.
_PHRASE = re.compile(r"(?:[^\s:|]|:(?=\S)| (?![ |]))++")
_OPENING_LINES, _MOST_NAMED = 2, 6

# A value with its place, whether it is a guess, and whether it is a less likely reading.
Mention = tuple[Any, Span, bool, bool]


class Scan:
    """An excerpt, read once for all fields. Its spans are those of `text`."""

    def __init__(self, excerpt: Excerpt, conventions: Conventions) -> None:
        self.excerpt = excerpt
        self.text = excerpt.text
        self.conventions = conventions
        self.lines = [Span(*line.span()) for line in re.finditer(r"\S(?:[^\r\n]*\S)?", self.text)]
        self.is_short = len(self.text) < _SHORT_TEXT and len(self.lines) < _FEWEST_LINES
        gaps = (self.text.count(" ", *e) for e in self.lines if not _GAP.search(self.text, *e))
        long = [count for count in gaps if count >= _WORDS_IN_PROSE]
        self.is_prose = 2 * sum(long) > len(self.text.split())
        self._starts = [line.start for line in self.lines]
        self._openings: dict[tuple[Field, int], Features] = {}
        self._endings: dict[int, Features] = {}

    @cached_property
    def index(self) -> TextIndex:
        return TextIndex(self.text)

    @cached_property
    def terms(self) -> frozenset[str]:
        return frozenset(terms(self.text))

    @cached_property
    def times(self) -> list[TimeMention]:
        return find_times(self.text)

    def line_at(self, position: int) -> int:
        return max(bisect.bisect_right(self._starts, position) - 1, 0)

    def mentions(self, kind: Kind) -> list[Mention]:
        if kind == "date":
            return self._dates
        if kind == "integer":
            return [(int(each[0]), *each[1:]) for each in self._numbers if each[0] == int(each[0])]
        return self._numbers

    def places_of(self, value: str | float) -> list[Span]:
        is_text = isinstance(value, str)
        if is_text and not re.fullmatch(r"\d{4}-\d\d-\d\d", str(value)):
            return self.index.spans(value) or self._repunctuated(str(value))
        mentions = self._dates if is_text else self._numbers
        return [span for each, span, *_ in mentions if each == value]

    def candidates(self, field: Field) -> Iterator[Candidate]:
        """All that the text offers for a choice, a number or a date."""
        if field.kind == "choice":
            for option in field.options:
                yield Candidate(option, None, self._of_option(field, option))
        elif field.kind in ("number", "integer", "date"):
            mentions = self.mentions(field.kind)
            times = Counter(value for value, *_ in mentions)
            for value, span, is_guess, is_unlikely in mentions:
                features = {"unlikely reading": is_unlikely, "times": math.log(times[value])}
                yield Candidate(value, span, features | self._of_mention(field, span), is_guess)

    def phrases(self, field: Field) -> Iterator[Span | None]:
        """Those that head the text or follow the field's name. It yields None between steps."""
        named = []
        for number, line in enumerate(self.lines if not self.is_short else ()):
            for match in _PHRASE.finditer(self.text, *line):
                span = self.trimmed(*match.span())
                if span and len(match[0]) < _SHORT_TEXT // 4:
                    named.append((self.label_fit(field, span), span))
                    yield span if number < _OPENING_LINES else None
        for fit, span in sorted(named, key=lambda each: -each[0])[:_MOST_NAMED]:
            yield span if fit else None

    def trimmed(self, start: int, end: int) -> Span | None:
        """A stretch without the marks that part it from its neighbours, if anything is left."""
        written = self.text[start:end]
        kept = re.sub(r"^[.-]\s|\s-$", "", written.strip(_EDGES)).strip(_EDGES)
        start += written.find(kept)
        span = Span(start, start + len(kept))
        cuts_a_number = any(_WITHIN_A_NUMBER.match(self.text, edge) for edge in span)
        return span if kept and not cuts_a_number and self.excerpt.in_whole(span) else None

    def stretch(self, field: Field, span: Span) -> Candidate:
        written = self.text[span.start : span.end]
        words = written.split()
        lines = written.splitlines()
        has_words = len(words) > 1 and any(map(str.isalpha, written))
        has_capitals = any(word[0].isupper() for word in words)
        features: Features = {
            "words": math.log(len(words)),
            "one word": len(words) == 1,
            "lines": len(lines) - 1,
            "blank line within": not all(map(str.strip, lines)),
            "label within": bool(re.search(r"[^\W\d] ?[:=]|: ", written)),
            "gap within": bool(_GAP.search(written)),
            "code within": has_words and bool(CODE.search(written)),
            "amount within": len(words) > 1 and bool(re.search(r"\d[.,]\d\d\b", written)),
            "open bracket": written.count("(") != written.count(")") or written.count('"') % 2,
            "ends in brackets": written.endswith(")"),
            "comma within": "," in written,
            "small first word": has_capitals and words[0].islower(),
            "small last word": has_capitals and words[-1].islower(),
            "small words": has_capitals * sum(map(str.islower, words)) / len(words),
            "number first": has_words and words[0][0].isdigit(),
            "no word": not any(map(str.isalnum, written)),
            "begins with its name": _names(field, words[0]),
            "begins with a label": _CODED.fullmatch(written) is not None,
            "ends with its name": _names(field, words[-1]),
        }
        if (field, span.start) not in self._openings:
            self._openings[field, span.start] = self._opening(field, span)
        if span.end not in self._endings:
            self._endings[span.end] = self._ending(span.end)
        edges = self._openings[field, span.start] | self._endings[span.end]
        return Candidate(" ".join(words), span, features | edges)

    def label_fit(self, field: Field, span: Span) -> float:
        return min(self._labels.fit(field.words, span), 2)

    def before(self, position: int) -> str:
        """The end of what its line has before `position`."""
        start = self.lines[self.line_at(position)].start
        return self.text[max(start, position - _REACH) : position]

    def after(self, position: int) -> str:
        end = self.lines[self.line_at(position - 1)].end
        return self.text[position : min(end, position + _REACH)]

    def line(self, number: int) -> str:
        return self.text[slice(*self.lines[number])] if 0 <= number < len(self.lines) else ""

    def _opening(self, field: Field, span: Span) -> Features:
        before, number = self.before(span.start), self.line_at(span.start)
        above = "" if before else self.line(number - 1)
        is_labelled = bool(re.search(r"[:=]\s*\Z", before or above))
        fit = self.label_fit(field, span)
        is_capital = not self.text[span.start].islower()
        return {
            "begins the text": not (before or number),
            "depth": math.log1p(number),
            "begins a line": not before,
            "begins a cell": bool(re.search(r"(?:  |\t|\| )\Z", before)),
            "after a comma": (before or above).rstrip().endswith(","),
            "after a capital word": is_capital and bool(re.search(r"\b[A-Z\d][\w.]* \Z", before)),
            "within a word": bool(re.search(r"\w[-/.]?\Z", before)),
            "in quotes": before.endswith(('"', "“")),
            "below a line with commas": "," in above,
            "below a line with a number": bool(_NUMBERED.search(above)) and not CODE.search(above),
            "below a code": bool(CODE.search(above)),
            "labelled": is_labelled,
            "labelled otherwise": is_labelled and not fit,
            "label": fit,
        }

    def _ending(self, end: int) -> Features:
        after = self.after(end)
        ends_line = not after.strip(" ,.")
        below = self.line(self.line_at(end - 1) + 1) if ends_line else ""
        return {
            "ends a line": ends_line,
            "ends a cell": bool(re.match(r"  |\t| \|", after)),
            "ends a sentence": "." in self.text[end - 1 : end + 1],
            "before a comma": after.lstrip().startswith(",") and not ends_line,
            "line goes on": after.strip() == ",",
            "before a colon": after.lstrip().startswith(":"),
            "before a bracket": after.lstrip().startswith("("),
            "before a capital word": bool(re.match(r",? [A-Z\d]", after)),
            "cuts a word": bool(re.match(r"[-/.]?\w", after)),
            "above a line with commas": "," in below and ":" not in below,
            "above a label": ":" in below,
            "above a line with a number": bool(_NUMBERED.search(below)) and not CODE.search(below),
            "above a code": bool(CODE.search(below)),
        }

    def _of_mention(self, field: Field, span: Span) -> Features:
        before, after = self.before(span.start), self.after(span.end)
        fit = self.label_fit(field, span)
        return {
            "label": fit,
            "labelled": fit > 0,
            "label of its own": fit >= 0.9,
            "label of another": not fit and bool(re.search(r"[^\W\d]{4}\D{0,8}\Z", before)),
            "label and depth": fit * span.start / len(self.text),
            "words before": math.log1p(len(re.findall(r"[^\W\d]{2,}", before))) * bool(fit),
            "numbers beside": math.log1p(len(re.findall(r"\d[\d.,]*", before + " " + after))),
            "ends a line": not re.search(r"\w{3}|\d", after),
            "rate": after.lstrip().startswith("%") or self.text[span.end - 1] == "%",
            "decimals": field.kind == "number"
            and bool(re.search(r"[.,]\d\d?\b", self.text[span.start : span.end])),
            "zero": not re.search(r"[^0.,\s]", self.text[span.start : span.end]),
        }

    def _of_option(self, field: Field, option: Any) -> Features:
        if isinstance(option, bool):
            name = [word for word, weight in field.words if weight == 1 and len(word) > 3]
            clauses = _CLAUSE.findall(self.text) if option and name else []
            named = [each for each in clauses if _has_any(name, frozenset(terms(each)))]
            is_denied = any(map(_DENIAL.search, named))
            return {
                "yes": option,
                "yes and denied": is_denied,
                "yes and named": bool(named) and not is_denied,
            }
        words = list(terms(option)) if isinstance(option, str) else []
        return {"in the text": bool(words) and all(_has_any([word], self.terms) for word in words)}

    def _repunctuated(self, value: str) -> list[Span]:
        """A person types "Acme Inc." for "ACME, INC", and a small model does too."""
        words = re.findall(r"[^\W\d_]\w*|\d+", value)
        if len(words) < 2 or words[0].isdigit():
            return []
        pattern = r"\b" + r"\W{0,3}".join(map(re.escape, words)) + r"\b"
        return [Span(*match.span()) for match in re.finditer(pattern, self.text, re.IGNORECASE)]

    @cached_property
    def _labels(self) -> Labels:
        return Labels(self.text)

    @cached_property
    def _numbers(self) -> list[Mention]:
        return [
            (_in_json(value), each.span, each.is_guess, bool(rank) or each.odds != Odds.LIKELY)
            for each in find_numbers(self.text, self.conventions)
            for rank, value in enumerate((each.value, *each.others))
            if abs(value.adjusted()) < _MOST_DIGITS
        ]

    @cached_property
    def _dates(self) -> list[Mention]:
        return [
            (date.isoformat(), each.span, each.is_guess, bool(rank))
            for each in find_dates(self.text, self.conventions)
            for rank, date in enumerate((each.date, *each.others))
        ]


def _in_json(number: Decimal) -> Any:
    return read_json(format(number, "f"))


def _has_any(words: list[str], said: frozenset[str]) -> bool:
    return any(are_forms_of_one(a, b) for a in words for b in said if b.startswith(a[:3]))


def _names(field: Field, word: str) -> bool:
    """As "Invoice" does before an invoice's number, of which it is no part."""
    return any(are_forms_of_one(own, term) for term in terms(word) for own, _ in field.words)
