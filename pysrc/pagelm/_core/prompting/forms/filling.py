"""Puts the parts that the engine has written together as one answer, in the schema's order."""

import json
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from pagelm._core.documents.evidence import Span, TextIndex

from ..likelihoods import Token
from ..profiles import Choosing
from .form import Form, Part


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
        self._guesses = {f'"{date}"' for date in form.guessed_dates(text)}
        self._choosing = choosing
        self._output = self._tokens()

    def take(self, news: PartWritten) -> list[Token]:
        """The tokens of the answer that `news` has settled."""
        entry = self._entries[news.part]
        entry.tokens += ((text, each * self._doubt(text)) for text, each in news.tokens)
        entry.done, entry.null_chance = news.done, news.null_chance
        return list(iter(lambda: next(self._output, None), None))

    def _tokens(self) -> Iterator[Token | None]:
        """Yields None whenever it has to wait for the engine."""
        before: tuple[str | int, ...] | None = None
        judged = False
        for entry in self._entries:
            while entry.part.may_be_empty and not judged:
                if judged := all(each.done for each in self._entries if each.part.is_scalar):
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
        source, taken = TextIndex(self._text), list[Span]()
        for entry in sorted(self._entries, key=self._strength, reverse=True):
            if not entry.part.is_scalar:
                continue
            value = json.loads(entry.text or "null")
            spans = [] if value is None else source.spans(value)
            free = [span for span in spans if not any(_overlap(span, each) for each in taken)]
            strength = self._strength(entry)
            if not entry.part.may_be_empty:
                continue
            if free and strength >= self._choosing.least_likelihood:
                taken.append(free[0])
                entry.tokens = [(entry.text, strength)]
            else:
                entry.tokens = [("null", 1 - strength / 2)]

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


def _overlap(one: Span, other: Span) -> bool:
    return one.start < other.end and other.start < one.end
