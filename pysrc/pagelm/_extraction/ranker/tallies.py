"""Counts how often each trait went with a field's value, and says what that makes of a new text.

Counts add up in any order, and one example's can be taken out again. So a further example costs
no training, the same examples give the same answers, and a wrong one is simply outvoted.
"""

import heapq
import math
import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import accumulate, chain, repeat
from typing import Any

from pagelm._core.spans import Span

from ..candidates import Candidate, Features, key_of
from ..fields import Field
from ..sources.text import CODE
from .traits import Traits, shape_of

# What one example adds to each counter.
Marks = dict[tuple[Hashable, ...], Sequence[Hashable]]

# The traits that are counted for each part that a token can have in a string.
_ROLES = {
    "first": (
        *("word", "shape", "gap before", "word before", "two before", "shapes before"),
        *("line", "look", "head above", "look above"),
    ),
    "last": (
        *("word", "shape", "gap after", "word after", "two after", "shapes after"),
        *("head", "look", "head below", "look below"),
    ),
    "inner": ("word", "shape", "ending", "head", "look"),
    "leading": ("word",),
    "trailing": ("word",),
}
_NEAR, _MOST_LINES, _LINE_TOKENS = 6, 6, 12
_EDGES_TRIED, _PROPOSED = 7, 12


def marks_of(traits: Traits, fields: Sequence[Field], record: Any) -> Marks:
    scan = traits.scan
    marks: Marks = {("examples",): [None]}
    for field in fields:
        values = field.values_in(record)
        marks[field.path, "filled"] = [bool(values)]
        marks[field.path, "value"] = keys = [key_of(value) for value in values]
        marks["value",] = [*marks.get(("value",), ()), *keys]
        if field.kind == "text":
            marks |= {("tokens", name): column for name, column in traits.of_tokens.items()}
            spans = [scan.places_of(value) for value in values]
            for name, measure in _measures(traits, [each[0] for each in spans if each]).items():
                marks[field.path, name] = measure
            for role, tokens in _roles(traits, chain.from_iterable(spans)).items():
                for name in _ROLES[role]:
                    marks[field.path, role, name] = [traits.of_tokens[name][at] for at in tokens]
        elif field.kind == "choice":
            marks["terms",] = marks[field.path, key_of(next(iter(values), None))] = [*scan.terms]
        elif field.kind in ("number", "integer", "date"):
            right = [
                at for at, (value, *_) in enumerate(scan.mentions(field.kind)) if value in values
            ]
            for name, column in traits.of_mentions(field.kind).items():
                marks[field.kind, name] = _flat(name, column)
                marks[field.path, "own", name] = _flat(name, [column[at] for at in right])
    return marks


def _flat(name: str, column: Sequence[Any]) -> Sequence[Hashable]:
    return list(chain.from_iterable(column)) if name.startswith("words") else column


def _roles(traits: Traits, spans: Iterable[Span]) -> dict[str, set[int]]:
    roles: dict[str, set[int]] = {role: set() for role in _ROLES}
    for span in spans:
        for role, tokens in _parts(traits, traits.tokens_of(span)).items():
            roles[role].update(tokens)
    return roles


def _parts(traits: Traits, tokens: range) -> dict[str, range]:
    return {
        "first": tokens[:1],
        "last": tokens[-1:],
        "inner": tokens,
        "leading": range(max(tokens.start - _NEAR, 0), tokens.start),
        "trailing": range(tokens.stop, min(tokens.stop + _NEAR, len(traits.starts))),
    }


def _measures(traits: Traits, spans: Sequence[Span]) -> dict[str, Sequence[Hashable]]:
    written = [traits.scan.text[start:end] for start, end in spans]
    return {
        "tokens": [len(traits.tokens_of(span)) for span in spans],
        "size": [round(2 * math.log2(len(each.split()) + 1)) for each in written],
        "lines": [each.count("\n") for each in written],
        "digits": [bool(re.search(r"\d", each)) for each in written],
        "code": [bool(CODE.search(each)) for each in written],
        "colon": [":" in each for each in written],
        "comma": ["," in each for each in written],
        "outline": [shape_of(" ".join(each.split())) for each in written],
    }


class Tallies:
    def __init__(self) -> None:
        self._counters: defaultdict[Hashable, Counter[Hashable]] = defaultdict(Counter)
        self._totals: Counter[Hashable] = Counter()

    def copy(self) -> "Tallies":
        other = Tallies()
        other._counters.update((name, each.copy()) for name, each in self._counters.items())
        other._totals = self._totals.copy()
        return other

    def add(self, marks: Marks) -> None:
        for name, keys in marks.items():
            self._counters[name].update(keys)
            self._totals[name] += len(keys)

    def remove(self, marks: Marks) -> None:
        for name, keys in marks.items():
            self._counters[name].subtract(Counter(keys))
            self._totals[name] -= len(keys)

    def proposed_stretches(self, field: Field, traits: Traits) -> Iterator[Span]:
        """The stretches that begin and end most as the field's values do."""
        lengths = [n for n, count in self._counters[field.path, "tokens"].items() if count]
        if not (lengths and traits.starts):
            return
        longest = 2 * max(map(int, map(str, lengths))) + 2
        first, last, inner = (self._scores(field, traits, role) for role in list(_ROLES)[:3])
        tokens = range(len(first))
        pairs = set()
        for start in heapq.nlargest(_EDGES_TRIED, tokens, key=first.__getitem__):
            ends = heapq.nlargest(3, tokens[start : start + longest], key=last.__getitem__)
            pairs |= {(start, end) for end in ends}
        for end in heapq.nlargest(_EDGES_TRIED, tokens, key=last.__getitem__):
            earlier = tokens[max(end + 1 - longest, 0) : end + 1]
            pairs |= {(start, end) for start in heapq.nlargest(3, earlier, key=first.__getitem__)}

        sums = [0, *accumulate(inner)]

        def score(pair: tuple[int, int]) -> float:
            start, end = pair
            return first[start] + last[end] + 2 * (sums[end + 1] - sums[start]) / (end + 1 - start)

        spans = [
            (traits.starts[a], traits.ends[b])
            for a, b in heapq.nlargest(_PROPOSED, sorted(pairs), key=score)
        ]
        # Edges that no example has shown are mostly those of lines.
        lines = [traits.tokens_of(line) for line in traits.scan.lines]
        runs = [
            (line.start, other.stop - 1)
            for number, line in enumerate(lines)
            for other in lines[number : number + _MOST_LINES]
            if other.stop - line.start <= longest
        ]
        spans += (
            (traits.starts[a], traits.ends[b])
            for a, b in heapq.nlargest(_PROPOSED, runs, key=score)
        )
        yield from filter(None, (traits.scan.trimmed(*each) for each in dict.fromkeys(spans)))

    def features(
        self, field: Field, traits: Traits, candidates: Sequence[Candidate]
    ) -> Iterator[Features]:
        """What the examples say of each candidate."""
        count = self._totals["examples",]
        filled = self._counters[field.path, "filled"][True]
        mentions = traits.scan.mentions(field.kind) if field.kind not in ("text", "choice") else []
        numbers = {(value, span): at for at, (value, span, *_) in enumerate(mentions)}
        for each in candidates:
            times = self._counters[field.path, "value"][each.key]
            if field.kind == "choice":
                yield self._of_option(
                    field, traits, each, count - filled if each.value is None else times
                )
            elif each.value is None:
                yield {
                    "seldom filled": math.log((count - filled + 0.5) / (filled + 0.5)),
                    "empty and examples": math.log1p(filled),
                    "empty and long": math.log1p(len(traits.starts)),
                }
            elif not each.span:
                yield {"unproposed and examples": math.log1p(filled)}
            elif field.kind == "text":
                yield self._of_stretch(field, traits, each.span) | {
                    "known value": times > 0,
                    "known often": math.log1p(times),
                    "known otherwise": self._counters["value",][each.key] > times,
                }
            else:
                yield self._of_mention(field, traits, numbers[each.value, each.span])

    def _lifts(self, own: Hashable, all: Hashable, keys: Iterable[Hashable]) -> list[float]:
        """The log of how much likelier than usual each key makes a hit. An unseen one has 0."""
        hits, seen = self._counters[own].get, self._counters[all].get
        usual = (self._totals[own] + 0.5) / (self._totals[all] + 1)
        return [math.log((hits(key, 0) / usual + 1) / (seen(key, 0) + 1)) for key in keys]

    def _token_lifts(
        self, field: Field, role: str, name: str, keys: Iterable[Hashable]
    ) -> list[float]:
        return self._lifts((field.path, role, name), ("tokens", name), keys)

    def _scores(self, field: Field, traits: Traits, role: str) -> list[float]:
        """A quick sum for every token, of only the traits that have had a hit."""
        columns = []
        for name in _ROLES[role]:
            column = traits.of_tokens[name]
            hits = self._counters[field.path, role, name]
            keys = [key for key in hits.keys() & column if hits[key]]
            lifts = dict(zip(keys, self._token_lifts(field, role, name, keys), strict=True))
            columns.append(map(lifts.get, column, repeat(-1.0)))
        return list(map(sum, zip(*columns, strict=True)))

    def _of_stretch(self, field: Field, traits: Traits, span: Span) -> Features:
        features: Features = {}
        parts = _parts(traits, traits.tokens_of(span))

        def lifts(role: str, name: str, tokens: range) -> list[float]:
            keys = traits.of_tokens[name][tokens.start : tokens.stop]
            return self._token_lifts(field, role, name, keys)

        for role, names in _ROLES.items():
            for name in names:
                features |= _summed(f"{role} {name}", lifts(role, name, parts[role]))
        # A value that stops beside what looks like more of it has been cut short.
        for side, tokens in (("before", parts["leading"][-3:]), ("after", parts["trailing"][:3])):
            for name in ("word", "head"):
                features |= _summed(f"inner {name} {side}", lifts("inner", name, tokens))
        scan = traits.scan
        top, bottom = scan.line_at(span.start), scan.line_at(span.end - 1)
        sides = {"above": top - 1, "below": bottom + 1}
        if top < bottom:
            sides |= {"top": top, "bottom": bottom}
        for side, number in sides.items():
            if 0 <= number < len(scan.lines):
                line = traits.tokens_of(scan.lines[number])[:_LINE_TOKENS]
                features |= _summed(f"line {side}", lifts("inner", "word", line))
        for name, [measure] in _measures(traits, [span]).items():
            alike = self._counters[field.path, name][measure]
            features[f"usual {name}"] = math.log(
                (alike + 0.3) / (self._totals[field.path, name] + 1)
            )
        return features

    def _of_mention(self, field: Field, traits: Traits, number: int) -> Features:
        features: Features = {}
        for name, column in traits.of_mentions(field.kind).items():
            keys = _flat(name, column[number : number + 1])
            lifts = self._lifts((field.path, "own", name), (field.kind, name), keys)
            features |= _summed(f"own {name}", lifts)
        return features

    def _of_option(self, field: Field, traits: Traits, option: Candidate, times: int) -> Features:
        share = (times + 0.5) / (self._totals["examples",] + 1)
        hits, seen = self._counters[field.path, option.key], self._counters["terms",]
        known = sorted(term for term in traits.scan.terms if seen[term])
        lifts = [math.log((hits[term] / share + 2) / (seen[term] + 2)) for term in known]
        return {
            "usual option": math.log(share),
            "terms": sum(lifts) / math.sqrt(len(lifts) or 1),
            "best term": max(lifts, default=0),
        }


def _summed(name: str, lifts: Sequence[float]) -> Features:
    """What speaks for a candidate and what against, apart, since they do not weigh the same."""
    if len(lifts) == 1:
        return {name + (" for" if lifts[0] > 0 else " against"): lifts[0]}
    if not lifts:
        return {}
    return {
        f"{name} for": sum(each for each in lifts if each > 0) / len(lifts),
        f"{name} against": sum(each for each in lifts if each < 0) / len(lifts),
        f"{name} worst": min(lifts),
    }
