"""Gathers what every source has to say about a field, as the slots that the ranker fills."""

import math
from collections.abc import Iterable
from dataclasses import replace

from pagelm._core.schema import Schema
from pagelm._core.spans import Span
from pagelm._runtime.waiting import Pacer

from .candidates import UNKNOWN, Candidate, Features, Slot, Stage, key_of, overlap
from .fields import QUOTED, Field
from .ranker.choosing import choose, score, shares
from .ranker.lesson import Lesson
from .ranker.traits import Traits
from .sources.moments import moments_for
from .sources.proposals import proposed
from .sources.sides import on_its_side
from .sources.votes import Opinion, Said, Vote

_STYLES = {"number": "mention", "integer": "mention", "date": "mention"}
_MOST_UNLISTED_ITEMS = 4
# The weights know only a small model's answers, and a prompted one is mostly a larger one.
_LEAD_OF_A_VOTE = 3.0
_LEAST_SHARE = 1e-5
_SCALED = ("learned", "written", "chance", "empty", "unknown")
# How many examples are left out in turn, to see how far the others can be trusted.
_TRIALS = 10


class Gatherer:
    def __init__(self, lesson: Lesson, traits: Traits, pause: Pacer) -> None:
        self._lesson = lesson
        self._traits = traits
        self._scan = traits.scan
        self._pause = pause

    async def slots(self, field: Field, stage: Stage, said: Said | None = None) -> list[Slot]:
        votes = said.votes if said else []
        if field not in self._lesson.fields:
            return [await self._weigh(self._as_written(field, vote)) for vote in votes]
        learned = []
        if stage != "model" and field.kind == "text":
            learned = list(self._lesson.tallies.proposed_stretches(field, self._traits))
        items = (
            self._items(votes, learned) if field.is_list else [(next(iter(votes), None), learned)]
        )
        lead = 1.0
        if stage == "examples and a vote":
            lead = _LEAD_OF_A_VOTE if self._lesson.is_trusted(field) else math.inf
        slots = []
        for number, (vote, spans) in enumerate(items):
            candidates = await self._candidates(field, vote, spans)
            if said:
                opinion = Opinion(vote, said.null_chance, field)
                for candidate in candidates:
                    await self._pause()
                    if candidate.value is not UNKNOWN:
                        candidate.opinion = opinion.of(candidate)
            if field.is_list:
                is_repeat = vote and key_of(vote.value) in [key_of(v.value) for v in votes[:number]]
                candidates[-2].features |= {"no item": 1, "repeated item": bool(is_repeat)}
            path = (*field.path, number) if field.is_list else field.path
            slots.append(
                await self._weigh(Slot(field, path, stage, self._style(field), candidates, lead))
            )
        return slots

    def _style(self, field: Field) -> str:
        if field.kind == "text" and self._scan.is_short:
            return "phrase"
        if field.kind == "text" and self._scan.is_prose:
            return "prose"
        return _STYLES.get(field.kind, field.kind)

    async def _candidates(
        self, field: Field, vote: Vote | None, learned: list[Span]
    ) -> list[Candidate]:
        """The last is the unknown one. The one before it is the empty one, if there is such."""
        found = []
        for candidate in proposed(field, self._scan, vote, learned):
            found += [candidate] if candidate else []
            await self._pause()
        node = field.schema.get("items", {}) if field.is_list else field.schema
        if field.kind in QUOTED and node.keys() - {"type", "$ref"} and field.kind != "date":
            found = await self._valid(
                found, Schema(node | {"$defs": self._lesson.shape.definitions})
            )
        if vote and (vote.value is not None or field.kind == "choice"):
            found = _with_the_vote(field, vote, found)
        if vote and vote.likelihood is not None and field.kind == "text":
            found = on_its_side(field, vote, found, self._scan)
        if field.may_be_empty or field.is_list:
            found.append(Candidate(None, features={"empty": 1}))
        return [*found, Candidate(UNKNOWN, features={"unknown": 1})]

    async def _valid(self, candidates: Iterable[Candidate], schema: Schema) -> list[Candidate]:
        valid = []
        for candidate in candidates:
            if schema.is_valid(candidate.value):
                valid.append(candidate)
            await self._pause()
        return valid

    def _items(
        self, votes: list[Vote], learned: list[Span]
    ) -> list[tuple[Vote | None, list[Span]]]:
        """An item for each vote, and for each stretch that only the examples propose."""
        items: list[tuple[Vote | None, list[Span]]] = [(vote, []) for vote in votes]
        for span in learned:
            key = key_of(self._scan.text[span.start : span.end])
            for vote, spans in items:
                near = vote.places if vote else spans[:1]
                if any(
                    overlap(span, at) or key == key_of(self._scan.text[slice(*at)]) for at in near
                ):
                    spans.append(span)
                    break
            else:
                items.append((None, [span]))
        return items[: len(votes) + _MOST_UNLISTED_ITEMS]

    async def _weigh(self, slot: Slot) -> Slot:
        """Gives each candidate the features of its slot's stage, and its score."""
        if slot.stage == "model":
            added: Iterable[Features] = [each.opinion for each in slot.candidates]
        else:
            added = self._lesson.tallies.features(slot.field, self._traits, slot.candidates)
        if slot.stage not in ("model", "tallies"):
            added = await self._beside_the_model(slot, added)
        for each, features in zip(slot.candidates, added, strict=True):
            each.features = each.features | features
            slot.scores.append(score(slot.stage, slot.style, each.features))
            await self._pause()
        return slot

    async def _beside_the_model(self, slot: Slot, tallied: Iterable[Features]) -> list[Features]:
        """The tallies' verdict and the model's, each also by how far the examples are trusted."""
        scores = []
        for each, features in zip(slot.candidates, tallied, strict=True):
            scores.append(score("tallies", slot.style, each.features | features))
            await self._pause()
        trust, count = self._lesson.trust[slot.field], math.log(len(self._lesson.studies))
        added = []
        for each, share in zip(slot.candidates, shares(scores), strict=True):
            heard = {"learned": math.log(share + _LEAST_SHARE)} | each.opinion
            for name in _SCALED:
                if value := heard.get(name, each.features.get(name)):
                    heard |= {
                        f"{name} and trust": value * trust,
                        f"{name} and count": value * count,
                    }
            added.append(heard)
        return added

    def _as_written(self, field: Field, vote: Vote) -> Slot:
        """A value that only the model can give. The ranker says how far to believe it."""
        inner = self._lesson.shape.field_at(vote.path)
        written = Candidate(vote.value, vote.places[0] if len(vote.places) == 1 else None)
        written.features = Opinion(vote, 0, replace(inner, kind="free")).of(Candidate(vote.value))
        if inner.kind in ("date", "number") and vote.places:
            mentions = self._scan.mentions(inner.kind)
            written.is_guess = any(guess for _, at, guess, _ in mentions if at == vote.places[0])
        for node in self._lesson.shape.values_at(vote.path):
            moments = moments_for(node, self._scan)
            written.is_guess |= any(each.is_guess for each in moments if each.value == vote.value)
        return Slot(
            field, vote.path, "model", "free", [written, Candidate(UNKNOWN, None, {"unknown": 1})]
        )


def _with_the_vote(field: Field, vote: Vote, found: list[Candidate]) -> list[Candidate]:
    """Marks the candidates that the model wrote, and adds its value if that is none of them."""
    is_prompted = vote.likelihood is None
    alike = [each for each in found if each.key == key_of(vote.value)]
    # Asked for what the text lacks, the decoder makes something up, such as "null".
    is_made_up = field.may_be_empty and not is_prompted and not vote.places
    if not (alike or is_made_up):
        alike = [Candidate(vote.value, next(iter(vote.places), None))]
        found = found + alike
    for each in alike:
        if is_prompted:
            each.value = vote.value
        each.is_as_written = each.value == vote.value
    return found


async def measure_trust(lesson: Lesson, pause: Pacer) -> None:
    """Leaves some examples out in turn, and sees how well the others foretell them."""
    right, tried = dict.fromkeys(lesson.fields, 0), dict.fromkeys(lesson.fields, 0)
    for study in lesson.studies[:_TRIALS] if len(lesson.studies) > 1 else ():
        marks = study.marks(lesson.fields)
        lesson.tallies.remove(marks)
        gatherer = Gatherer(lesson, study.traits, pause)
        slots = [slot for each in lesson.fields for slot in await gatherer.slots(each, "tallies")]
        lesson.tallies.add(marks)
        choices = choose(slots, study.scan, lesson.sharing)
        for field in lesson.fields:
            wanted = set(map(key_of, field.values_in(study.example.value)))
            chosen = (each.candidate for each in choices if each.slot.field is field)
            given = {each.key for each in chosen if each.value is not None}
            right[field] += len(wanted & given)
            tried[field] += max(len(wanted), len(given))
        await pause()
    lesson.trust = {
        field: math.log((right[field] + 0.5) / (tried[field] - right[field] + 1.5))
        for field in lesson.fields
    }
