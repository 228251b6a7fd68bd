"""From the probabilities of an answer's tokens to a confidence in each of its values."""

import json
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from pagelm._core.schema.values import pointer

Token = tuple[str, float]

_JSON_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"|[\w.+-]++|[\[\]{},]')
_CERTAINTY = 1e-4


@dataclass(frozen=True)
class Likelihoods:
    """A chunk that a back end may yield beside its text, to give extracted values a confidence.

    Attributes:
        tokens: Each token's text and its probability. Over all chunks they spell the answer.

    Example:
        >>> chunk = Likelihoods([('{"n":', 1.0), (" 4", 0.9), ("}", 1.0)])
    """

    tokens: Sequence[Token]


@dataclass(frozen=True)
class Calibration:
    """A straight line between two log-odds. The default leaves a probability as it is."""

    slope: float = 1.0
    offset: float = 0.0

    def __call__(self, probability: float) -> float:
        return 1 / (1 + math.exp(-self.slope * log_odds(probability) - self.offset))


def log_odds(probability: float) -> float:
    bounded = min(max(probability, _CERTAINTY), 1 - _CERTAINTY)
    return math.log(bounded / (1 - bounded))


def value_likelihoods(tokens: Sequence[Token]) -> dict[str, float]:
    """By JSON Pointer, how likely each scalar was, with the choices that led up to it."""
    found, index, position = {}, 0, 0
    for path, end in scalar_ends("".join(text for text, _ in tokens)):
        found[path] = 1.0
        while position < end:
            text, probability = tokens[index]
            found[path] *= probability
            index, position = index + 1, position + len(text)
    return found


def scalar_ends(text: str) -> Iterator[tuple[str, int]]:
    """The pointer and the end of each scalar. The text has been parsed, so it is not checked."""
    path: list[str | int] = []
    expects_key = False
    opening = re.search(r"[\[{]", text) if not text.lstrip().startswith('"') else None
    for match in _JSON_TOKEN.finditer(text, opening.start() if opening else 0):
        token = match[0]
        if token in "{[":
            path.append("" if token == "{" else 0)
            expects_key = token == "{"
        elif token in "}]":
            del path[-1:]
            expects_key = False
        elif token == "," and path:
            expects_key = isinstance(path[-1], str)
            path[-1] = "" if isinstance(path[-1], str) else path[-1] + 1
        elif expects_key:
            path[-1], expects_key = _unquoted(token), False
        else:
            yield pointer(path), match.end()
        if token in "}]" and not path:
            return


def _unquoted(key: str) -> str:
    try:
        return str(json.loads(key))
    except ValueError:  # braces in a sentence before the JSON
        return key
