"""Chrome's task APIs, and how to ask a language model for the same thing."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from pagelm._core.errors import InputError
from pagelm._core.schema import Schema, read_json

from .request import TurnRequest

Options = Mapping[str, str | None]


@dataclass(frozen=True)
class Task:
    api: str
    method: str
    # For the language model, given the caller's options.
    instruction: Callable[[Options], str]
    # The values that an option may have, and how each is put to the language model.
    choices: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    # The API's name for each of the caller's options, where it differs.
    renamed: Mapping[str, str] = field(default_factory=dict)
    fixed: Mapping[str, str] = field(default_factory=dict)
    # The options through which the API is told the text's language.
    language_options: tuple[str, ...] = ()
    # Where the text is in the result of a method that does not stream.
    result_path: tuple[str | int, ...] = ()
    # The language model's answer is this property of an object with this schema.
    answer: tuple[str, Mapping[str, Any]] | None = None
    # Whether the API has a model of its own. The others run on the built-in language model.
    own_model: bool = False

    def check(self, options: Options) -> None:
        for name, value in options.items():
            if value is not None and name in self.choices and value not in self.choices[name]:
                allowed = ", ".join(map(repr, self.choices[name]))
                raise InputError(f"{name} must be one of {allowed}, not {value!r}.")

    def dedicated(
        self, options: Options, languages: Sequence[str], language: str | None = None
    ) -> TurnRequest:
        """`language` is the text's. Where it is not known, the API is told none to answer in."""
        given = {self.renamed.get(name, name): v for name, v in options.items() if v is not None}
        spoken: dict[str, Any] = {"expectedInputLanguages": list(languages)}
        if language:
            spoken = {"expectedInputLanguages": [language], "outputLanguage": language}
        told = {name: spoken[name] for name in self.language_options if name in spoken}
        return TurnRequest(api=self.api, api_options={**self.fixed, **told, **given})

    def prompted(self, options: Options) -> TurnRequest:
        wishes = [self.choices[n][v] for n, v in options.items() if v and n in self.choices]
        system = " ".join(filter(None, [self.instruction(options), *wishes]))
        if not self.answer:
            return TurnRequest(system)
        name, schema = self.answer
        record = {"type": "object", "properties": {name: schema}, "required": [name]}
        return TurnRequest(system, schema=Schema({**record, "additionalProperties": False}))


LANGUAGE_TAG = r"^[a-zA-Z]{2,3}(-[A-Za-z0-9]{2,8})*$"
UNDETERMINED = "und"
# Below this, the best guess is less likely than all the others together.
_LEAST_CONFIDENCE = 0.5

_PLAIN = {"format": "plain-text"}
_IN_AND_OUT = ("expectedInputLanguages", "outputLanguage")
_LENGTHS = {"short": "Keep it very short.", "medium": "", "long": "Go into detail."}
_FORMAL, _CASUAL = "Use a formal tone.", "Use a casual tone."

TASKS: Mapping[str, Task] = {
    "summarize": Task(
        "Summarizer",
        "summarizeStreaming",
        lambda _: (
            "Summarize the user's text in a few sentences, in the language of that text. "
            "Reply with the summary only."
        ),
        choices={"length": _LENGTHS},
        fixed={**_PLAIN, "type": "tldr"},
        language_options=_IN_AND_OUT,
    ),
    "translate": Task(
        "Translator",
        "translateStreaming",
        lambda options: (
            f"Translate the user's text into the language whose code is {options['to']}. "
            "Reply with the translation only."
        ),
        renamed={"to": "targetLanguage", "source": "sourceLanguage"},
        own_model=True,
    ),
    "detect_language": Task(
        "LanguageDetector",
        "detect",
        lambda _: "Name the language of the user's text by its code, such as en, fr, de or ja.",
        result_path=(0,),
        own_model=True,
        answer=("language", {"type": "string", "pattern": LANGUAGE_TAG, "maxLength": 12}),
    ),
    "write": Task(
        "Writer",
        "writeStreaming",
        lambda _: "Write what the user asks for. Reply with that text only.",
        choices={"tone": {"formal": _FORMAL, "neutral": "", "casual": _CASUAL}, "length": _LENGTHS},
        fixed=_PLAIN,
        language_options=_IN_AND_OUT,
    ),
    "rewrite": Task(
        "Rewriter",
        "rewriteStreaming",
        lambda _: (
            "Rewrite the user's text, keeping its meaning and its language. "
            "Reply with the new text only."
        ),
        choices={
            "tone": {"more-formal": _FORMAL, "as-is": "", "more-casual": _CASUAL},
            "length": {"shorter": "Make it shorter.", "as-is": "", "longer": "Make it longer."},
        },
        language_options=_IN_AND_OUT,
    ),
    "proofread": Task(
        "Proofreader",
        "proofread",
        lambda _: (
            "Correct the spelling, grammar and punctuation of the user's text, and change nothing "
            "else. Reply with the corrected text only."
        ),
        language_options=("expectedInputLanguages",),
        result_path=("correctedInput",),
    ),
}


def read_detection(text: str) -> tuple[str, float | None]:
    """The language that LanguageDetector's best result stands for, and its confidence."""
    best = read_json(text)
    language, confidence = best.get("detectedLanguage"), best.get("confidence")
    sure = confidence is None or confidence >= _LEAST_CONFIDENCE
    return language if language and sure else UNDETERMINED, confidence
