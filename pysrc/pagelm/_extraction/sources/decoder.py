"""The open model as a source. Its decoder holds each value to the text, and gives the offsets.

Left to write a record, a small model garbles dates and fills every field. So it answers each field
as if that were the record's first, and one wrong value cannot lead to the next.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from pagelm._core.prompting.likelihoods import scalar_ends
from pagelm._core.prompting.request import Briefing
from pagelm._core.schema import read_json, read_partial
from pagelm._core.schema.values import Path, pointer, walk, with_scalars
from pagelm._core.spans import Span
from pagelm._runtime.backend_handle import BackendHandle
from pagelm._runtime.engine import Engine
from pagelm._runtime.quoting import Token, quote
from pagelm._runtime.report import Report
from pagelm._values import read_number

from ..fields import Field, Shape
from .moments import moments_for
from .questions import Questions
from .text import Scan
from .votes import Fork, Said, Vote

OnPartial = Callable[[Mapping[Field, Any]], None]


class Decoder:
    def __init__(
        self, engine: Engine, handle: BackendHandle, shape: Shape, briefing: Briefing
    ) -> None:
        assert handle.profile.choosing
        self._engine = engine
        self._handle = handle
        self._shape = shape
        self._choosing = handle.profile.choosing
        self._spec = briefing.applied_to(engine.settings.base_spec)
        self.fingerprint = self._spec.fingerprint(handle.identity)

    async def answer(
        self,
        scan: Scan,
        fields: Sequence[Field],
        passages: Sequence[Span],
        context: str,
        report: Report,
        on_partial: OnPartial,
    ) -> dict[Field, Said]:
        request = Questions(self._shape, self._choosing, scan, passages).request(fields, context)

        def show(answers: Sequence[Sequence[Token]]) -> None:
            begun = {}
            for field, tokens in zip(fields, answers, strict=True):
                if not field.may_be_empty and (partial := read_partial(_text(tokens))):
                    begun[field] = self._said(field, partial[0], tokens, scan).value
            on_partial(begun)

        watch = show if report.listener else None
        answers, nulls = await quote(self._engine, self._handle, self._spec, request, report, watch)
        return {
            field: replace(self._said(field, read_json(_text(tokens)), tokens, scan), null_chance=n)
            if tokens
            else Said(None, [], n)
            for field, tokens, n in zip(fields, answers, nulls, strict=True)
        }

    def _said(self, field: Field, written: Any, tokens: Sequence[Token], scan: Scan) -> Said:
        paths = {pointer(path): (path, value) for path, value in walk(written)}
        votes, index, position = {}, 0, 0
        for place, end in scalar_ends(_text(tokens)):
            first = index
            while position < end:
                index, position = index + 1, position + len(tokens[index].text)
            if place in paths:
                inner, value = paths[place]
                vote = votes[inner] = _vote((*field.path, *inner), value, tokens, first, index)
                vote.value = self._as_meant(vote, scan)
        meant = with_scalars(written, lambda value, at: votes[at].value if at in votes else value)
        return Said(meant, list(votes.values()))

    def _as_meant(self, vote: Vote, scan: Scan) -> Any:
        """Dates, times and numbers are written as strings, in the text's own spelling."""
        kind = self._shape.kind_at(vote.path)
        for node in self._shape.values_at(vote.path):
            for moment in moments_for(node, scan):
                if moment.spelling.split() == str(vote.value).split():
                    return moment.value
        if kind not in ("date", "number", "integer") or not isinstance(vote.value, str):
            return vote.value
        if readings := [each for each, at, *_ in scan.mentions(kind) if at in vote.places[:1]]:
            return readings[0]
        if kind == "date" or not (number := read_number(vote.value, scan.conventions)):
            return vote.value
        is_whole = kind == "integer" and number.value == int(number.value)
        return int(number.value) if is_whole else read_json(format(number.value, "f"))


def _text(tokens: Sequence[Token]) -> str:
    return "".join(token.text for token in tokens)


def _vote(path: Path, value: Any, tokens: Sequence[Token], first: int, end: int) -> Vote:
    """`tokens[first:end]` are the value's, with those that led up to it."""
    own, forks, chance = tokens[first:end], [], 1.0
    for index, token in enumerate(own):
        for fork in token.forks:
            places = tuple(Span(*place) for place in fork.get("places", ()))
            text = "" if places else _text(own[:index]) + fork["text"]
            hazard = fork["probability"]
            forks.append(Fork(chance * hazard, hazard, places, fork["ended"], text))
        chance *= token.probability
    places = tuple(dict.fromkeys(Span(*place) for each in own[-1:] for place in each.places))
    return Vote(path, value, places, chance, own[-1].probability if own else 1.0, forks)
