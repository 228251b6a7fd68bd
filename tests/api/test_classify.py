"""classify(), embed(), and batches of choices. tests/browser has them on the real model."""

import asyncio
import enum
import math
from dataclasses import dataclass
from typing import Literal

import pytest

import pagelm
from pagelm.backends import Backend, Embedder, Likelihoods, TranscriptSession
from pagelm.testing import ScriptedEmbedder, ScriptedModel

LABELS = ["billing", "bug"]
MEANINGS = {"Charged twice": "billing", "It crashes": "bug"}


class Topic(enum.Enum):
    BILLING = enum.auto()
    BUG = enum.auto()


class Team(enum.Enum):
    ACCOUNTS = "billing and invoices"
    ENGINEERS = "bug reports"


@dataclass
class Ticket:
    topic: Topic
    tone: Literal["positive", "negative"]


def choices(**fields):
    properties = {name: {"enum": options} for name, options in fields.items()}
    return {"type": "object", "properties": properties, "required": list(fields)}


def model_with(backend=None, embedder=None):
    return pagelm.get_model(backend=backend, embedder=embedder or ScriptedEmbedder(MEANINGS))


async def batch(model, texts, schema, **options):
    return [result async for result in model.extract_many(texts, schema, **options)]


@pytest.mark.parametrize(
    ("labels", "label"),
    [
        (LABELS, "billing"),
        (iter(["bug_report", "BillingQuestion"]), "BillingQuestion"),
        ({"A": "a bug", "B": "about billing"}, "B"),
        ({1: "a bug", 2: "about billing"}, 2),
        (Literal["bug", "billing"], "billing"),
        (Topic, Topic.BILLING),
        (Team, Team.ACCOUNTS),
    ],
)
async def test_a_subject_needs_no_language_model(labels, label):
    script = ScriptedModel()
    verdict = await model_with(script).classify("Charged twice", labels)
    assert (verdict.label, verdict.decided_by, script.requests) == (label, "embeddings", [])
    assert verdict.confidence == verdict.scores[label] == max(verdict.scores.values()) > 0.9
    assert sum(verdict.scores.values()) == pytest.approx(1)


async def test_a_text_between_two_labels_is_an_even_chance():
    verdict = await model_with().classify("billing bug", [*LABELS, "delivery"])
    assert verdict.scores == pytest.approx({"billing": 0.5, "bug": 0.5, "delivery": 0}, abs=0.01)


async def test_examples_teach_codes_and_are_embedded_once():
    model = model_with(embedder=(embedder := ScriptedEmbedder()))
    examples = [("ripe pears", "Q1"), ("wet paint", "Q2")]
    verdicts = [
        await model.classify(x, ["Q1", "Q2"], examples=examples) for x in ("paint", "pears")
    ]
    assert [verdict.label for verdict in verdicts] == ["Q2", "Q1"]
    assert embedder.texts.count("ripe pears") == 1


MISLEADING = [(f"bug {n}", "billing") for n in "abc"] + [(f"bug {n}", "bug") for n in "def"]


@pytest.mark.parametrize(
    ("text", "labels", "examples"),
    [
        ("Not positive at all", ["positive", "negative"], None),
        ("P1 is what it is not", ["P1", "P2"], None),
        ("Nothing in common", LABELS, None),
        ("billing", LABELS, MISLEADING),
    ],
    ids=["a judgement", "bare codes", "about no label", "examples that embeddings get wrong"],
)
async def test_a_loaded_language_model_decides_what_embeddings_cannot(text, labels, examples):
    script = ScriptedModel({"label": labels[1]}, availability="downloadable")
    model = model_with(script)
    unaided = await model.classify(text, labels, examples=examples)
    assert (unaided.decided_by, unaided.confidence < 0.7) == ("embeddings", True)
    await model.load()
    assert await model.classify(text, labels, examples=examples) == pagelm.Classification(
        labels[1], None, dict.fromkeys(labels), "language model"
    )


async def test_a_language_model_is_enough_and_its_probability_is_the_confidence():
    class Sure(TranscriptSession):
        async def reply(self, transcript, constraint):
            assert "- engineers: bug reports" in self.spec.system
            assert 10 < len(transcript) < 100
            yield '{"label": "engineers"}'
            yield Likelihoods([('{"label": "', 1), ("engineers", 0.8), ('"}', 1)])

    class Alone(Backend):
        async def create(self, spec, history):
            return Sure(spec, history)

    examples = [(f"Invoice {n}", Team.ACCOUNTS) for n in range(1000)]
    verdict = await pagelm.get_model(backend=Alone()).classify("Boom", Team, examples=examples)
    assert verdict.scores == {Team.ACCOUNTS: None, Team.ENGINEERS: pytest.approx(0.8)}
    assert (verdict.label, verdict.confidence) == (Team.ENGINEERS, pytest.approx(0.8))


async def test_a_text_too_long_for_the_language_model_is_left_to_the_embeddings():
    text, labels = "good " * 1000, ["good", "bad"]
    assert (await model_with(ScriptedModel(window=200)).classify(text, labels)).label == "good"
    with pytest.raises(pagelm.ContextOverflowError):
        await pagelm.get_model(backend=ScriptedModel(window=200)).classify(text, labels)


async def test_loading_for_classify_loads_nothing_else_and_nothing_else_loads_it():
    embedder = ScriptedEmbedder(MEANINGS, availability="downloadable")
    model, fractions = model_with(ScriptedModel(availability="downloadable"), embedder), []
    assert (await model.probe(task="classify")).availability == "downloadable"
    for work in (model.classify("x", LABELS), model.embed(["x"]), batch(model, ["x"], Ticket)):
        with pytest.raises(pagelm.UnavailableError, match='task="classify"'):
            await work
    loaded = await model.load(task="classify", on_progress=fractions.append)
    assert (loaded.availability, fractions) == ("available", [0, 0.5, 1])
    assert (await model.classify("It crashes", LABELS)).label == "bug"
    assert (await model.probe()).availability == "downloadable"
    with pytest.raises(pagelm.UnavailableError, match="only in a browser"):
        await pagelm.get_model().load(task="classify")


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"labels": []}, pagelm.InputError, "from 2 to 200 labels, not 0"),
        ({"labels": range(201)}, pagelm.InputError, "not 201"),
        ({"labels": ["bug", " "]}, pagelm.InputError, "is empty"),
        ({"labels": ["bug", "bug"]}, pagelm.InputError, "duplicates"),
        ({"labels": ["Lost card", "lost_card"]}, pagelm.InputError, "duplicates"),
        ({"labels": "bug"}, TypeError, "must be a list"),
        ({"labels": list[str]}, TypeError, "must be a list"),
        ({"labels": ["bug", None]}, TypeError, "must be a str"),
        ({"labels": {"a": 1, "b": 2}}, TypeError, "description"),
        ({"text": " "}, pagelm.InputError, "empty"),
        ({"text": "x" * 100_001}, pagelm.InputError, "100,001 characters"),
        ({"examples": [("x", "bugs")]}, pagelm.InputError, "not among the labels"),
        ({"examples": [("", "bug")]}, pagelm.InputError, "empty"),
        ({"examples": ["xy"]}, TypeError, "pair"),
        ({"examples": [("x", "bug")] * 5001}, pagelm.InputError, "5,000"),
    ],
)
async def test_bad_input_is_named(arguments, error, message):
    with pytest.raises(error, match=message):
        await model_with().classify(**{"text": "x", "labels": LABELS, **arguments})


async def test_labels_that_differ_only_in_signs_are_not_duplicates():
    verdict = await model_with().classify("x", ["C", "C++", "C#", "-1", "1"])
    assert len(verdict.scores) == 5


async def test_embed_gives_unit_vectors_in_order():
    model = model_with()
    vectors = await model.embed(f"text {n % 40}" for n in range(70))
    assert [math.hypot(*vector) for vector in vectors] == pytest.approx([1] * 70)
    assert vectors[0] == vectors[40] != vectors[41]
    assert await model.embed([]) == []
    with pytest.raises(TypeError, match="many texts"):
        await model.embed("text")
    with pytest.raises(pagelm.InputError, match=r"texts\[1\] is empty"):
        await model.embed(["text", ""])


@pytest.mark.parametrize("vectors", [[[1]], [[1], [1, 2]], [[1], [0]], [[1], [math.nan]], None])
async def test_a_faulty_embedder_is_an_error(vectors):
    class Faulty(Embedder):
        async def embed(self, texts):
            return vectors or await asyncio.Event().wait()

    with pytest.raises(pagelm.BackendError, match="The embedding model"):
        await pagelm.get_model(embedder=Faulty(), timeout=0.01, retry_delay=0).embed(["a", "b"])


async def test_a_batch_of_choices_needs_only_embeddings():
    texts = ["It crashes", "", "wet paint", "Nothing in common"]
    schema, examples = choices(topic=[*LABELS, None]), [("paint", {"topic": "billing"})]
    crash, empty, paint, other = await batch(model_with(), texts, schema, examples=examples)
    assert [each.output["topic"] for each in (crash, paint, other)] == ["bug", "billing", None]
    assert (crash.confidence["/topic"] > 0.9, other.confidence) == (True, {"/topic": None})
    assert isinstance(empty.error, pagelm.InputError)
    [omitted] = await batch(model_with(), texts[-1:], choices(topic=LABELS) | {"required": []})
    assert omitted.output == {}


async def test_in_a_batch_the_language_model_fills_only_the_judgements():
    model = model_with(ScriptedModel({"topic": "BUG", "tone": "negative"}))
    [result] = await batch(model, ["Charged twice"], Ticket)
    assert result.output == Ticket(Topic.BILLING, "negative")
    assert (result.confidence["/topic"] > 0.9, result.confidence["/tone"]) == (True, None)


@pytest.mark.parametrize(
    ("rule", "options"),
    [({"not": choices(topic=["billing"])}, {}), ({}, {"system": "Double charges are bugs."})],
)
async def test_a_batch_heeds_rules_and_instructions_that_embeddings_cannot(rule, options):
    model = model_with(ScriptedModel({"topic": "bug"}))
    [result] = await batch(model, ["Charged twice"], choices(topic=LABELS) | rule, **options)
    assert result.output == {"topic": "bug"}


@pytest.mark.parametrize(
    ("schema", "expected"),
    [
        (Ticket, True),
        (choices(a=["x", "y", None]), True),
        (choices(), False),
        (choices(a=[1, 2]), False),
        (choices(a=["x", "X"]), False),
        ({"properties": {"a": {"enum": LABELS}, "b": {"type": "string"}}}, False),
        (list[Topic], False),
        (True, False),
    ],
)
def test_which_schemas_have_only_choices(schema, expected):
    assert pagelm.has_only_choices(schema) is expected
