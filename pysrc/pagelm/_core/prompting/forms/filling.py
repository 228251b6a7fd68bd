"""Puts the parts that the engine has written together as one answer, in the schema's order."""

import json
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from pagelm._core.documents.evidence import Span, TextIndex
from pagelm._core.schema.values import Path

from ..likelihoods import Token
from ..profiles import Choosing
from .form import Form
from .guide import overlap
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

    @property
    def likelihood(self) -> float:
        return math.prod(probability for _, probability in self.tokens) if self.tokens else 0


class Filling:
    def __init__(self, form: Form, text: str, choosing: Choosing) -> None:
        self._entries = [_Entry(part) for part in form.parts]
        self._text = text
        self._source = TextIndex(text)
        self._widens = Lines(text).is_laid_out
        self._guide = form.guide
        self._guesses = {f'"{each.date}"' for each in form.dates_in(text) if each.is_guess}
        self._choosing = choosing
        self._output = self._tokens()

    def take(self, news: PartWritten) -> list[Token]:
        """The tokens of the answer that `news` has settled."""
        entry = self._entries[news.part]
        for text, probability in news.tokens:
            entry.tokens.append((self._widened(entry.part, text), probability * self._doubt(text)))
        entry.done, entry.null_chance = news.done, news.null_chance
        return list(iter(lambda: next(self._output, None), None))

    def _tokens(self) -> Iterator[Token | None]:
        """Yields None whenever it has to wait for the engine."""
        before: tuple[str | int, ...] | None = None
        judged = False
        for entry in self._entries:
            while entry.part.may_be_empty and not judged:
                if judged := all(each.done for each in self._entries if each.part.may_be_empty):
                    self._judge()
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

    def _judge(self) -> None:
        """A stretch of the text goes to the field that is surest of it. The others stay empty."""
        taken: dict[Path, Span] = {}
        open_entries = (entry for entry in self._entries if entry.part.may_be_empty)
        for entry in sorted(open_entries, key=self._strength, reverse=True):
            path, strength = entry.part.path, self._strength(entry)
            value = json.loads(entry.text or "null")
            barred = [at for other, at in taken.items() if not self._guide.may_share(path, other)]
            spans = [] if value is None else self._source.spans(value)
            free = [span for span in spans if not any(overlap(span, each) for each in barred)]
            if free and strength >= self._choosing.least_likelihood:
                taken[path] = free[0]
                entry.tokens = [(entry.text, strength)]
            else:
                entry.tokens = [("null", 1 - strength / 2)]

    def _widened(self, part: Part, token: str) -> str:
        """A quotation arrives whole, in one token."""
        if not (self._widens and part.schema == {"type": "string"} and _STRING.fullmatch(token)):
            return token
        spans = self._source.spans(json.loads(token))
        if len(spans) != 1 or (whole := whole_phrase(self._text, spans[0])) == spans[0]:
            return token
        return json.dumps(" ".join(self._text[slice(*whole)].split()), ensure_ascii=False)

    def _doubt(self, text: str) -> float:
        """The model's certainty about 03/04/2025 says nothing of which is the month."""
        return 0.5 if any(guess in text for guess in self._guesses) else 1

    def _strength(self, entry: _Entry) -> float:
        return float(
            entry.likelihood * max(1 - entry.null_chance, 0) ** self._choosing.null_exponent
        )


def _between(before: Sequence[str | int] | None, path: Sequence[str | int]) -> str:
    """The JSON from the end of one value to the beginning of the next."""
    keys = [f"{json.dumps(name, ensure_ascii=False)}: " for name in path]
    if before is None:
        return "".join("{" + key for key in keys)
    shared = next(n for n, (a, b) in enumerate(zip(before, path, strict=False)) if a != b)
    return "}" * (len(before) - shared - 1) + ", " + "{".join(keys[shared:])
