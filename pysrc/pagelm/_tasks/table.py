"""Chrome's task APIs, and how to ask a language model for the same thing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from pagelm._core.errors import InputError
from pagelm._core.prompting.request import TurnRequest

from .languages import base, language_name

Options = Mapping[str, str | None]

# Ways to put a task to the language model: what it is told beforehand, and the prompt.
_BARE = ("{instruction}", "{text}")
_WITH_A_CUE = ("{instruction}", "Text: {text}\n\n{cue}:")
_IN_THE_PROMPT = ("", '{instruction}\n\nText: "{text}"')


@dataclass(frozen=True)
class Task:
    api: str
    method: str
    # For the language model. {language} is the result's.
    instruction: str
    # What the result is called, and the ways to ask for it, the best first.
    result: str = "text"
    wordings: Sequence[tuple[str, str]] = (_WITH_A_CUE, _IN_THE_PROMPT)
    # The values that an option may have, and how each is put to the language model.
    choices: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    # One more wish, where the text is in another language, whose name it takes.
    if_not_english: str = ""
    # The API's name for each of the caller's options, where it differs.
    renamed: Mapping[str, str] = field(default_factory=dict)
    fixed: Mapping[str, str] = field(default_factory=dict)
    # The options through which the API is told the text's language.
    language_options: tuple[str, ...] = ()
    # Where the text is in the result of a method that does not stream.
    result_path: tuple[str | int, ...] = ()
    # Whether the API has a model of its own. The others run on the built-in language model.
    own_model: bool = False
    # Whether asking again should give another text.
    may_vary: bool = False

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

    def worded(
        self,
        options: Options,
        text: str,
        attempt: int = 0,
        fault: str | None = None,
        language: str | None = None,
    ) -> tuple[TurnRequest, str]:
        """The request and the prompt. When each wording has been tried, `fault` is told too."""
        language = options.get("to") or language
        # Told that an English text is English, a small model takes the task for a translation.
        is_named = bool(language and (options.get("to") or base(language) != "en"))
        name = language_name(language) if language and is_named else "its own language"
        result = self.result.format(language=name)
        chosen = (self.choices[n][v] for n, v in options.items() if v and n in self.choices)
        in_language = self.if_not_english.format(name) if is_named else ""
        wishes = " ".join(filter(None, [*chosen, in_language]))
        told = [
            self.instruction.format(language=name),
            wishes,
            f"Reply with the {self.result.removeprefix('{language} ')} only.",
        ]
        if fault and attempt >= len(self.wordings):
            told.append(f"An answer that {fault} is wrong.")
        parts = {"instruction": " ".join(filter(None, told)), "wishes": wishes, "text": text}
        system, prompt = self.wordings[attempt % len(self.wordings)]
        cue = result[0].upper() + result[1:]
        request = TurnRequest(system.format(**parts), predictable=not self.may_vary)
        return request, prompt.format(**parts, cue=cue)


_PLAIN = {"format": "plain-text"}
_IN_AND_OUT = ("expectedInputLanguages", "outputLanguage")
_LENGTHS = {"short": "Keep it very short.", "medium": "", "long": "Go into detail."}
_FORMAL, _CASUAL = "Use a formal tone.", "Use a casual tone."

TASKS: Mapping[str, Task] = {
    "summarize": Task(
        "Summarizer",
        "summarizeStreaming",
        "Summarize the text in a few sentences, in {language}.",
        "summary",
        (_BARE, _IN_THE_PROMPT),
        choices={"length": _LENGTHS},
        fixed={**_PLAIN, "type": "tldr"},
        language_options=_IN_AND_OUT,
    ),
    "translate": Task(
        "Translator",
        "translateStreaming",
        "Translate the user's text into {language}.",
        "{language} translation",
        renamed={"to": "targetLanguage", "source": "sourceLanguage"},
        own_model=True,
    ),
    "detect_language": Task(
        "LanguageDetector",
        "detect",
        "Name the language that the text is written in, by its English name.",
        "language",
        result_path=(0,),
        own_model=True,
    ),
    "write": Task(
        "Writer",
        "writeStreaming",
        "Write a text for the following purpose.",
        wordings=(
            ("", "{instruction}\n\nPurpose: {text}"),
            ("", "Draft a message for me to send. {wishes} It should do this: {text}"),
            _BARE,
        ),
        if_not_english="Write in {}, unless another language is asked for.",
        may_vary=True,
        choices={
            "tone": {"formal": _FORMAL, "neutral": "", "casual": _CASUAL},
            # Told to be very short, a small model stops after the greeting.
            "length": {**_LENGTHS, "short": "Write two or three sentences."},
        },
        fixed=_PLAIN,
        language_options=_IN_AND_OUT,
    ),
    "rewrite": Task(
        "Rewriter",
        "rewriteStreaming",
        "Rewrite the text in {language}, keeping its meaning. Do not answer it.",
        "rewritten text",
        (_IN_THE_PROMPT, _WITH_A_CUE),
        choices={
            "tone": {"more-formal": _FORMAL, "as-is": "", "more-casual": _CASUAL},
            "length": {"shorter": "Make it shorter.", "as-is": "", "longer": "Make it longer."},
        },
        language_options=_IN_AND_OUT,
    ),
    "proofread": Task(
        "Proofreader",
        "proofread",
        "Fix the grammar and spelling mistakes in the following text.",
        "corrected text",
        (_IN_THE_PROMPT, _WITH_A_CUE),
        language_options=("expectedInputLanguages",),
        result_path=("correctedInput",),
    ),
}
