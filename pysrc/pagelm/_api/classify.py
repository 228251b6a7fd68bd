"""Sorts a text by its embedding, and leaves to the language model what that cannot decide."""

from collections.abc import Iterable
from functools import partial
from typing import Any, NamedTuple

from pagelm._core.errors import ContextOverflowError, InputError, UnavailableError
from pagelm._core.prompting.classification import ANSWER, classification_request
from pagelm._core.prompting.request import TurnRequest
from pagelm._core.results import Classification, Extraction, Reply
from pagelm._core.schema import as_json
from pagelm._core.schema.values import pointer
from pagelm._extraction.labels import (
    REFERENCE_TEXTS,
    ChoiceField,
    Labels,
    LabelVectors,
    Vector,
    choice_fields,
    read_labels,
    texts_to_embed,
)
from pagelm._runtime.embedder import EmbedderHandle
from pagelm._runtime.engine import Engine
from pagelm._runtime.prompts import Prompt, require_text

from .extract import ask_with_evidence
from .extract_many import Extractor

_LABEL_SETS_KEPT = 32


class _Filled(NamedTuple):
    value: str | None
    confidence: float | None


class Classifier:
    def __init__(self, engine: Engine, embedder: EmbedderHandle) -> None:
        self._engine = engine
        self._embedder = embedder
        self._references: dict[str, Vector] = {}
        self._label_sets: dict[Labels, LabelVectors] = {}  # the latest used is last

    async def classify(
        self, text: str, source: Any, examples: Iterable[tuple[str, Any]] | None
    ) -> Classification[Any]:
        labels, prompt = read_labels(source, examples), Prompt(text)
        if not await self._embedder.is_loaded():
            return _as_said(labels, await self._ask_alone(classification_request(labels), prompt))
        [vector] = await self._embedder.embed([text])
        vectors = await self._vectors_of(labels)
        ranking = vectors.rank(vector)
        undecided = vectors.are_judgements or not ranking.related
        if undecided and (
            reply := await self._ask_if_loaded(classification_request(labels), prompt)
        ):
            return _as_said(labels, reply)
        values = [label.value for label in labels]
        scores = dict(zip(values, ranking.chances, strict=True))
        return Classification(values[ranking.best], max(ranking.chances), scores, "embeddings")

    def extractor(self, request: TurnRequest) -> Extractor:
        """Sorting, for a record of choices. Only a language model can follow instructions."""
        assert request.schema
        examples = [(each.text, each.value) for each in request.examples]
        if not request.system and (fields := choice_fields(request.schema, examples)):
            return partial(self._fill, fields, request)
        return partial(self._extract, request)

    async def _extract(self, request: TurnRequest, prompt: Prompt) -> Extraction[Any]:
        return _evidence(await ask_with_evidence(self._engine, request, prompt), prompt)

    async def _fill(
        self, fields: list[ChoiceField], request: TurnRequest, prompt: Prompt
    ) -> Extraction[Any]:
        """The language model fills only the fields left to it."""
        schema = request.schema
        assert schema
        if not await self._embedder.is_loaded():
            return _evidence(await self._ask_alone(request, prompt), prompt)
        [vector] = await self._embedder.embed([prompt.text])
        found, undecided = {}, []
        for field in fields:
            vectors = await self._vectors_of(field.labels)
            ranking = vectors.rank(vector)
            is_unstated = not (ranking.related or vectors.are_judgements)
            if is_unstated and (field.may_be_null or field.may_be_missing):
                found[field.name] = _Filled(None, None)
            else:
                found[field.name] = _Filled(field.labels[ranking.best].value, max(ranking.chances))
            if vectors.are_judgements or not ranking.related:
                undecided.append(field.name)
        reply = await self._ask_if_loaded(request, prompt) if undecided else None
        if reply:
            said = as_json(schema, reply.output)
            for name in undecided:
                found[name] = _Filled(said.get(name), reply.confidence.get(pointer([name])))
        record = {k: v for field in fields for k, v in field.entry(found[field.name].value).items()}
        if not schema.is_valid(record):  # a rule ties its fields together
            return _evidence(reply, prompt) if reply else await self._extract(request, prompt)
        confidence = {pointer([name]): found[name].confidence for name in record}
        return Extraction(schema.convert(record), {}, confidence, prompt.text)

    async def _vectors_of(self, labels: Labels) -> LabelVectors:
        found = self._label_sets.pop(labels, None)
        if found is None:
            self._references = self._references or await self._embedded(list(REFERENCE_TEXTS))
            own = await self._embedded(texts_to_embed(labels))
            found = LabelVectors(labels, self._references | own)
        self._label_sets[labels] = found
        if len(self._label_sets) > _LABEL_SETS_KEPT:
            del self._label_sets[next(iter(self._label_sets))]
        return found

    async def _embedded(self, texts: list[str]) -> dict[str, Vector]:
        return dict(zip(texts, await self._embedder.embed(texts), strict=True))

    async def _ask_alone(self, request: TurnRequest, prompt: Prompt) -> Reply:
        try:
            return await ask_with_evidence(self._engine, request, prompt)
        except UnavailableError:
            smaller = await self._embedder.probe()
            if smaller.availability in ("downloadable", "downloading"):
                raise UnavailableError(smaller.cause, advice=smaller.advice) from None
            raise

    async def _ask_if_loaded(self, request: TurnRequest, prompt: Prompt) -> Reply | None:
        known = await (await self._engine.choose()).examine(trial=True)
        if known.availability != "available" or known.is_echo:
            return None
        try:
            return await ask_with_evidence(self._engine, request, prompt)
        except (ContextOverflowError, UnavailableError):  # the embeddings have read all of it
            return None


def checked_texts(texts: Iterable[str]) -> list[str]:
    if isinstance(texts, str | bytes):
        raise TypeError("embed() takes many texts. For one, pass [text].")
    checked = [require_text(text, f"texts[{index}]") for index, text in enumerate(texts)]
    for index, text in enumerate(checked):
        if not text.strip():
            raise InputError(f"texts[{index}] is empty, so it has no meaning to embed.")
    return checked


def _as_said(labels: Labels, reply: Reply) -> Classification[Any]:
    """A language model says how likely its own choice was, at most, and nothing of the others."""
    chosen = next(label for label in labels if label.name == reply.output[ANSWER])
    confidence = reply.confidence.get(pointer([ANSWER]))
    scores = {label.value: confidence if label is chosen else None for label in labels}
    return Classification(chosen.value, confidence, scores, "language model")


def _evidence(reply: Reply, prompt: Prompt) -> Extraction[Any]:
    return Extraction(reply.output, reply.spans, reply.confidence, prompt.text)
