"""Classifies a text by its embedding, and leaves to the language model what that cannot decide."""

from collections.abc import Awaitable, Callable, Iterable
from functools import partial
from typing import Any, NamedTuple

from pagelm._core.errors import ContextOverflowError, InputError, UnavailableError
from pagelm._core.results import Classification, Reply
from pagelm._core.schema import as_json
from pagelm._core.schema.values import pointer
from pagelm._core.spans import Span
from pagelm._runtime.embedder import EmbedderHandle
from pagelm._runtime.prompts import Prompt, require_text

from .labels import (
    REFERENCE_TEXTS,
    ChoiceField,
    Labels,
    LabelVectors,
    Vector,
    choice_fields,
    read_labels,
    texts_to_embed,
)
from .labels.asking import ANSWER, TASK, question_about
from .pipeline import Extractor, Pipeline

_LABEL_SETS_KEPT = 32


class _Filled(NamedTuple):
    value: str | None
    confidence: float | None


class Classifier:
    def __init__(self, pipeline: Pipeline, embedder: EmbedderHandle) -> None:
        self._pipeline = pipeline
        self._embedder = embedder
        self._references: dict[str, Vector] = {}
        self._label_sets: dict[Labels, LabelVectors] = {}  # the latest used is last

    async def classify(
        self, text: str, source: Any, examples: Iterable[tuple[str, Any]] | None
    ) -> Classification[Any]:
        labels, text = read_labels(source, examples), Prompt(text).text

        def asking() -> Extractor:
            return self._pipeline.extractor(*question_about(labels), task=TASK)

        if not await self._embedder.is_loaded():
            return _as_said(labels, await self._ask_alone(asking(), text))
        [vector] = await self._embedder.embed([text])
        vectors = await self._vectors_of(labels)
        ranking = vectors.rank(vector)
        undecided = vectors.are_judgements or not ranking.related
        if undecided and (reply := await self._ask_if_loaded(asking(), text)):
            return _as_said(labels, reply)
        values = [label.value for label in labels]
        scores = dict(zip(values, ranking.chances, strict=True))
        return Classification(values[ranking.best], max(ranking.chances), scores, "embeddings")

    async def for_many(self, extractor: Extractor) -> Callable[[str], Awaitable[Reply]]:
        """Embeddings fill a record of choices. Only a language model can follow instructions."""
        await extractor.learn()
        examples = [(each.text, each.value) for each in extractor.examples]
        if not extractor.system and (fields := choice_fields(extractor.schema, examples)):
            return partial(self._fill, fields, extractor)
        return extractor.extract

    async def _fill(self, fields: list[ChoiceField], extractor: Extractor, text: str) -> Reply:
        """The language model fills only the fields left to it."""
        schema, text = extractor.schema, Prompt(text).text
        if not await self._embedder.is_loaded():
            return await self._ask_alone(extractor, text)
        [vector] = await self._embedder.embed([text])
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
        reply = await self._ask_if_loaded(extractor, text) if undecided else None
        if reply:
            said = as_json(schema, reply.output)
            for name in undecided:
                found[name] = _Filled(said.get(name), reply.confidence.get(pointer([name])))
        record = {k: v for field in fields for k, v in field.entry(found[field.name].value).items()}
        if not schema.is_valid(record):  # a rule ties its fields together
            return reply or await extractor.extract(text)
        confidence = {pointer([name]): found[name].confidence for name in record}
        return Reply("", schema.convert(record), confidence=confidence, read=(Span(0, len(text)),))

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

    async def _ask_alone(self, extractor: Extractor, text: str) -> Reply:
        try:
            return await extractor.extract(text)
        except UnavailableError:
            smaller = await self._embedder.probe()
            if smaller.availability in ("downloadable", "downloading"):
                raise UnavailableError(smaller.cause, advice=smaller.advice) from None
            raise

    async def _ask_if_loaded(self, extractor: Extractor, text: str) -> Reply | None:
        known = await (await self._pipeline.engine.choose()).examine(trial=True)
        if known.availability != "available" or known.is_echo:
            return None
        try:
            return await extractor.extract(text)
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
