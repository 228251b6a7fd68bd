"""Who gets a task, and in which language."""

import json

import pytest

import pagelm
from pagelm.backends import CannotStartError, TranscriptSession
from pagelm.testing import ScriptedModel


class TaskSession(TranscriptSession):
    async def reply(self, transcript, constraint):
        if self.spec.api == "LanguageDetector":
            language, confidence = transcript[-1].text.split()
            yield json.dumps({"detectedLanguage": language, "confidence": float(confidence)})
        else:
            yield self.spec.options.get("outputLanguage", "untold")


class Browser(ScriptedModel):
    """Its detector reads the result off the text, and its other APIs say their output language."""

    missing = broken = ()

    async def availability(self, spec):
        refused = spec.api in self.missing or spec.options.get("outputLanguage") == "fi"
        return "unavailable" if refused else "available"

    async def create(self, spec, history):
        if spec.api in self.broken:
            raise CannotStartError("No.")
        return TaskSession(spec, history) if spec.stateless else await super().create(spec, history)


@pytest.mark.parametrize("task", ["summarize", "rewrite", "write"])
@pytest.mark.parametrize(
    ("text", "fault", "answer"),
    [
        ("fr 0.9", {}, "fr"),
        ("fr 0.3", {}, "untold"),
        ("fr 0.9", {"missing": ["LanguageDetector"]}, "untold"),
        ("fr 0.9", {"broken": ["LanguageDetector"]}, "untold"),
        ("fi 0.9", {}, "prompted"),
        ("fr 0.9", {"broken": ["Summarizer", "Rewriter", "Writer"]}, "prompted"),
    ],
)
async def test_a_task_answers_in_the_language_of_its_text(task, text, fault, answer):
    browser = Browser("prompted")
    vars(browser).update(fault)
    assert (await getattr(pagelm.get_model(backend=browser), task)(text)).text == answer


@pytest.mark.parametrize(
    ("confidence", "language", "translator"),
    [(0.9, "de", "Translator"), (0.2, "und", "LanguageModel")],
)
async def test_a_guess_does_not_pass_as_a_language(confidence, language, translator):
    model = pagelm.get_model(backend=Browser("Bonjour"))
    reply = await model.detect_language(f"de {confidence}")
    assert (reply.text, reply.language_confidence) == (language, confidence)
    assert (await model.translate(f"de {confidence}", to="fr")).api == translator


async def test_a_translator_that_leaves_the_text_as_it_is_hands_over_to_the_model(monkeypatch):
    async def repeat(self, transcript, constraint):
        yield transcript[-1].text

    monkeypatch.setattr(TaskSession, "reply", repeat)
    model = pagelm.get_model(backend=Browser("Guten Morgen"))
    reply = await model.translate("Good morning", to="de", source="en")
    assert (reply.text, reply.api) == ("Guten Morgen", "LanguageModel")
