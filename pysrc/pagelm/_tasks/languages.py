"""Languages by tag and by name. A small model knows "French", and not "fr"."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from pagelm._core.schema import read_json
from pagelm._values.cldr import cldr

LANGUAGE_TAG = r"^[a-zA-Z]{2,3}(-[A-Za-z0-9]{2,8})*$"
UNDETERMINED = "und"
LANGUAGE_ANSWER = {
    "type": "object",
    "properties": {"language": {"type": "string", "minLength": 2, "maxLength": 30}},
    "required": ["language"],
    "additionalProperties": False,
}
# Below this, the best guess is less likely than all the others together.
_LEAST_CONFIDENCE = 0.5
# The site's detector has one tag for each of these groups.
_GROUPS = ({"ms", "id"}, {"no", "nb", "nn"}, {"hr", "bs", "sr"}, {"tl", "fil"})
_CANDIDATES = 2


class Guess(NamedTuple):
    """What the site's detector makes of a text."""

    likeliest: Sequence[str]
    is_reliable: bool
    # The languages that it can tell.
    known: Sequence[str]

    @property
    def language(self) -> str | None:
        """The text's, if that is beyond doubt. The detector takes Indonesian for Malay."""
        return self.likeliest[0] if self.is_reliable and self.likeliest[0] != "ms" else None

    def allows(self, tag: str) -> bool:
        """Whether the text may be in that language, for all that the detector can tell."""
        group = next((each for each in _GROUPS if base(tag) in each), {base(tag)})
        if not self.likeliest or group.isdisjoint(self.known):
            return True
        return not group.isdisjoint(self.likeliest[: 1 if self.is_reliable else _CANDIDATES])


def base(tag: str) -> str:
    return tag.partition("-")[0].lower()


def language_name(tag: str) -> str:
    """In English, such as "Brazilian Portuguese"."""
    names = cldr()["language_names"]
    if name := names.get(tag.lower()):
        return name
    name = names.get(base(tag))
    return f"{name} ({tag})" if name else f"the language whose code is {tag}"


def language_named(said: str) -> str:
    """The tag for a model's answer, which is a name or a tag."""
    names, said = cldr()["language_names"], said.strip(" .").casefold()
    named = (tag for tag, name in names.items() if name.casefold() == said)
    if tag := next(named, said if re.fullmatch(LANGUAGE_TAG, said) else None):
        return base(tag) if base(tag) in names else UNDETERMINED
    # "Mandarin Chinese"
    within = (tag for tag, name in names.items() if name.casefold() in said.split())
    return min(within, key=len, default=UNDETERMINED)


def read_detection(text: str) -> tuple[str, float | None]:
    """The language that LanguageDetector's best result stands for, and its confidence."""
    best = read_json(text)
    language, confidence = best.get("detectedLanguage"), best.get("confidence")
    sure = confidence is None or confidence >= _LEAST_CONFIDENCE
    return language if language and sure else UNDETERMINED, confidence
