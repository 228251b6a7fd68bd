"""Describes the words, numbers and dates of a text by what can recur in another text."""

import bisect
import heapq
import re
from collections import defaultdict
from collections.abc import Hashable, Sequence
from functools import cached_property, lru_cache

from pagelm._core.spans import Span
from pagelm._values.terms import UNSPACED

from ..fields import Kind
from ..sources.text import Scan

# For each trait, its value for every token or every mention.
Columns = dict[str, Sequence[Hashable]]

_TOKEN = re.compile(rf"[{UNSPACED}]|[^\W{UNSPACED}]+(?:[-./'’][^\W{UNSPACED}]+)*|\S")
_LETTERS = re.compile(r"[^\W\d_]{2,}")
_ZEROS = str.maketrans("123456789", "0" * 9)
_LAST_LINE = 24


class Traits:
    def __init__(self, scan: Scan) -> None:
        self.scan = scan
        matches = list(_TOKEN.finditer(scan.text))
        self.starts = [match.start() for match in matches]
        self.ends = [match.end() for match in matches]
        self._spellings = [match[0] for match in matches]
        self._mentions: dict[Kind, Columns] = {}

    def tokens_of(self, span: Span) -> range:
        first = bisect.bisect_right(self.ends, span.start)
        return range(first, max(bisect.bisect_left(self.starts, span.end), first + 1))

    @cached_property
    def of_tokens(self) -> Columns:
        scan = self.scan
        words = [each.casefold().translate(_ZEROS) for each in self._spellings]
        shapes = [shape_of(each) for each in self._spellings]
        lines = [scan.line_at(start) for start in self.starts]
        gaps = [
            _gap(scan.text[end:start])
            for end, start in zip(self.ends, self.starts[1:], strict=False)
        ]
        left, right = ["\n", *gaps], [*gaps, "\n"]
        padded, outlines = ["", "", *words, "", ""], ["", *shapes, ""]
        heads = dict(zip(reversed(lines), reversed(words), strict=True))
        looks = {line: shape_of(scan.line(line)[:80])[:6] for line in heads}

        def together(*columns: Sequence[Hashable]) -> Sequence[Hashable]:
            return list(zip(*columns, strict=False))[: len(words)]

        def of_line(known: dict[int, str], offset: int) -> list[str]:
            return [known.get(line + offset, "") for line in lines]

        return {
            "word": words,
            "shape": shapes,
            "ending": [word[-3:] for word in words],
            "gap before": left[: len(words)],
            "gap after": right[: len(words)],
            "word before": together(padded[1:], left),
            "word after": together(padded[3:], right),
            "two before": together(padded, padded[1:]),
            "two after": together(padded[3:], padded[4:]),
            "shapes before": together(outlines, left, shapes),
            "shapes after": together(shapes, right, outlines[2:]),
            "line": together([min(line, _LAST_LINE) for line in lines], left),
            "head": of_line(heads, 0),
            "look": of_line(looks, 0),
            "head above": together(of_line(heads, -1), left),
            "head below": together(of_line(heads, 1), right),
            "look above": together(of_line(looks, -1), left),
            "look below": together(of_line(looks, 1), right),
        }

    def of_mentions(self, kind: Kind) -> Columns:
        """A trait whose name begins with "words" has several values for each mention."""
        if kind not in self._mentions:
            mentions = self.scan.mentions(kind)
            around = [self._around(span) for _, span, *_ in mentions]
            shapes = [shape_of(self.scan.text[slice(*span)]) for _, span, *_ in mentions]
            labels, alike = defaultdict(list), defaultdict(set)
            for (value, *_), traits, shape in zip(mentions, around, shapes, strict=True):
                labels[value].append(traits["two before"])
                alike[shape].add(value)
            largest = {shape: heapq.nlargest(4, each) for shape, each in alike.items()}
            rows = [
                traits
                | {
                    "shape": (shape, is_unlikely),
                    "times": min(len(labels[value]), 5),
                    "larger": sum(other > value for other in largest[shape]),
                    "order": min(index, 3),
                    "zero": not value,
                    "words anywhere": tuple(dict.fromkeys(labels[value][:8])),
                }
                for index, ((value, _, _, is_unlikely), traits, shape) in enumerate(
                    zip(mentions, around, shapes, strict=True)
                )
            ]
            self._mentions[kind] = {name: [row[name] for row in rows] for name in (rows or [{}])[0]}
        return self._mentions[kind]

    def _around(self, span: Span) -> dict[str, Hashable]:
        scan, line = self.scan, self.scan.line_at(span.start)
        before, after = scan.before(span.start), scan.after(span.end)
        left, right = _words(before), _words(after)
        above, below = _words(scan.line(line - 1)[-80:]), _words(scan.line(line + 1)[:80])
        return {
            "label": (left[-4:], bool(re.search(r"\d\s*\Z", before))),
            "word before": left[-1:],
            "two before": left[-2:],
            "head": left[:1],
            "after": (right[:1], bool(re.search(r"\d", after))),
            "head above": (above[:1], not left),
            "head below": below[:1],
            "between": (left[:1], below[:1]),
            "fifth": 5 * span.start // len(scan.text),
            "words before": left[-6:],
            "words after": right[:4],
            "words above": above[-6:],
            "words below": below[:6],
        }


@lru_cache(maxsize=8192)
def shape_of(text: str) -> str:
    """Each run of one kind of character as one: "Elm Road 12" is "Aa Aa 0"."""
    kinds = (
        "0" if c.isdigit() else "A" if c.isupper() else "a" if c.isalpha() else c for c in text
    )
    digits = min(len(text), 7) if text.isdigit() else ""
    return re.sub(r"(.)\1+", r"\1", "".join(kinds)) + str(digits)


@lru_cache(maxsize=1024)
def _words(text: str) -> tuple[str, ...]:
    return tuple(_LETTERS.findall(text.casefold()))


def _gap(blanks: str) -> str:
    return blanks if blanks in ("", " ") else "\n" if "\n" in blanks else "\t"
