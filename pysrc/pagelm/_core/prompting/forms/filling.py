"""Puts the parts that the engine has written together as one answer, in the schema's order."""

import json
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from pagelm._core.schema.values import Path, pointer, walk
from pagelm._values import TextIndex

from ..likelihoods import Calibration, Token, value_likelihoods
from ..profiles import Choosing
from .form import Form
from .judging import Judge, Offer, Verdict
from .likeness import Lines
from .phrases import whole_phrase
from .shape import Part

_STRING = re.compile(r'"(?:[^"\\]|\\.)+"')


@dataclass(frozen=True)
class PartWritten:
    """The engine's news of one part. `null_chance` is how much the model would rather have null."""

    part: int
    tokens: Sequence[Token]
    done: bool
    null_chance: float


@dataclass(eq=False)
class _Entry:
    part: Part
    tokens: list[Token] = field(default_factory=list)
    done: bool = False
    null_chance: float = 0

    @property
    def text(self) -> str:
        return "".join(text for text, _ in self.tokens)


class Filling:
    def __init__(self, form: Form, text: str, choosing: Choosing) -> None:
        self._entries = [_Entry(part) for part in form.parts]
        self._form = form
        self._text = text
        self._choosing = choosing
        self._source = TextIndex(text)
        self._widens = Lines(text).is_laid_out
        self._guesses = {str(each.date) for each in form.dates_in(text) if each.is_guess}
        self._judge = Judge(text, form.guide, form.habits, choosing.judging)
        self._verdicts: dict[Path, Verdict] = {}
        self._output = self._tokens()

    def take(self, news: PartWritten) -> list[Token]:
        """The tokens of the answer that `news` has settled."""
        entry = self._entries[news.part]
        entry.tokens += ((self._widened(entry.part, text), chance) for text, chance in news.tokens)
        entry.done, entry.null_chance = news.done, news.null_chance
        return list(iter(lambda: next(self._output, None), None))

    def confidence(self, tokens: Sequence[Token], calibration: Calibration) -> dict[str, float]:
        """For each value of the finished answer, by JSON Pointer, the chance that it is right."""
        likelihoods = value_likelihoods(tokens)
        chances = {place: calibration(each) for place, each in likelihoods.items()}
        chances |= {pointer(path): each.chance for path, each in self._verdicts.items()}
        for entry in self._entries:
            for inner, value in walk(json.loads(entry.text)):
                path = (*entry.part.path, *inner)
                if (place := pointer(path)) not in chances:
                    continue
                if self._form.is_choice(path):
                    chances[place] = self._choosing.choices(likelihoods[place])
                elif isinstance(value, str) and value[:10] in self._guesses:
                    # The model's certainty about 03/04/2025 says nothing of which is the month.
                    chances[place] /= 2
        return chances

    def _tokens(self) -> Iterator[Token | None]:
        """Yields None whenever it has to wait for the engine."""
        before: tuple[str | int, ...] | None = None
        for entry in self._entries:
            while entry.part.may_be_empty and not self._verdicts:
                if all(each.done for each in self._entries if each.part.may_be_empty):
                    self._settle()
                else:
                    yield None
            yield _between(before, entry.part.path), 1.0
            before, sent = entry.part.path, 0
            while sent < len(entry.tokens) or not entry.done:
                news, sent = entry.tokens[sent:], len(entry.tokens)
                yield from news
                if not news:
                    yield None
        yield "}" * len(before or ()), 1.0

    def _settle(self) -> None:
        entries = [entry for entry in self._entries if entry.part.may_be_empty]
        self._verdicts = self._judge.verdicts([self._offer(entry) for entry in entries])
        for entry in entries:
            if not self._verdicts[entry.part.path].is_filled:
                entry.tokens = [("null", 1.0)]

    def _offer(self, entry: _Entry) -> Offer:
        spans = self._source.spans(json.loads(entry.text)) if entry.text else []
        likelihood = math.prod(probability for _, probability in entry.tokens)
        return Offer(entry.part.path, spans, likelihood, entry.null_chance)

    def _widened(self, part: Part, token: str) -> str:
        """A quotation arrives whole, in one token."""
        if not (self._widens and part.schema == {"type": "string"} and _STRING.fullmatch(token)):
            return token
        spans = self._source.spans(json.loads(token))
        if len(spans) != 1 or (whole := whole_phrase(self._text, spans[0])) == spans[0]:
            return token
        return json.dumps(" ".join(self._text[slice(*whole)].split()), ensure_ascii=False)


def _between(before: Sequence[str | int] | None, path: Sequence[str | int]) -> str:
    """The JSON from the end of one value to the beginning of the next."""
    keys = [f"{json.dumps(name, ensure_ascii=False)}: " for name in path]
    if before is None:
        return "".join("{" + key for key in keys)
    shared = next(n for n, (a, b) in enumerate(zip(before, path, strict=False)) if a != b)
    return "}" * (len(before) - shared - 1) + ", " + "{".join(keys[shared:])
