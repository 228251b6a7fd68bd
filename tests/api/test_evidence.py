"""Examples, spans and confidence, through the public API."""

import datetime
from dataclasses import dataclass

import pytest

import pagelm
from pagelm.backends import Backend, Likelihoods, TranscriptSession

TEXT = "Harbour Cafe, 9 June 2025. Total $12.50"
ANSWER = {"vendor": "Harbour Cafe", "day": "2025-06-09", "total": 12.5, "tip": None}


@dataclass
class Bill:
    vendor: str
    day: datetime.date
    total: float
    tip: float | None


EXAMPLE = "Elm Bar, 1 May 2024: 3.20", Bill("Elm Bar", datetime.date(2024, 5, 1), 3.2, None)


class Scoring(Backend):
    def __init__(self, tokens):
        self.tokens = tokens

    async def create(self, spec, history):
        session = Reciting(spec, history)
        session.tokens = self.tokens
        return session


class Reciting(TranscriptSession):
    async def reply(self, transcript, constraint):
        for token in self.tokens:
            yield token[0]
            yield Likelihoods([token])


async def test_without_probabilities_there_are_spans_and_no_confidence(scripted):
    model, _ = scripted(ANSWER)
    found = await model.extract_with_evidence(TEXT, Bill)
    assert found.output == Bill("Harbour Cafe", datetime.date(2025, 6, 9), 12.5, None)
    assert found.spans == pagelm.locate(found.output, TEXT)
    assert found.confidence == dict.fromkeys(["/vendor", "/day", "/total", "/tip"])


async def test_each_value_has_the_probability_of_its_own_tokens():
    tokens = [('{"a/b": ["', 1), ("x", 0.5), ('y"', 0.8), (", nu", 0.9), ('ll], "c": 1', 0.7)]
    model = pagelm.get_model(backend=Scoring([*tokens, ("}", 1)]))
    found = await model.extract_with_evidence("xy 1", {"type": "object"})
    assert found.confidence["/a~1b/0"] == pytest.approx(0.4)
    assert found.confidence["/a~1b/1"] == pytest.approx(0.63)
    await model.dispose()


async def test_a_batch_has_the_same_evidence(scripted):
    model, _ = scripted(ANSWER)
    (result,) = [each async for each in model.extract_many([TEXT], Bill)]
    assert TEXT[slice(*result.spans["/total"])] == "12.50"
    assert result.confidence["/total"] is None


async def test_examples_are_read_once(scripted):
    model, script = scripted(default=ANSWER)
    async for result in model.extract_many([TEXT] * 2, Bill, examples=iter([EXAMPLE])):
        assert result.error is None
    await model.extract(TEXT, Bill, examples=[EXAMPLE])
    assert [request.examples[0][0] for request in script.requests] == [EXAMPLE[0]] * 3
    assert [timing.cached for timing in model.stats().timings] == [False, True, True]


@pytest.mark.parametrize(
    ("examples", "error", "words"),
    [
        ([EXAMPLE, ("x", {**ANSWER, "total": "a lot"})], pagelm.InputError, r"\[1\].*/total"),
        ([(" ", ANSWER)], pagelm.InputError, "empty"),
        ([TEXT], TypeError, "pair"),
        ({TEXT: ANSWER}, TypeError, "pairs"),
    ],
)
async def test_a_bad_example_is_refused_before_the_model_is_asked(scripted, examples, error, words):
    model, script = scripted()
    with pytest.raises(error, match=words):
        await model.extract(TEXT, Bill, examples=examples)
    assert not script.requests
