"""What `classify()` tells a language model. It is an extraction of one choice."""

from itertools import zip_longest
from typing import Any

from pagelm._core.schema import Schema

from .labels import Labels

ANSWER = "label"
# Told to copy, and shown the labels a second time, the open model leans to one of them.
TASK = "Reply with JSON."

# Embeddings take thousands of examples, which would fill a language model's window.
_MOST_EXAMPLE_CHARACTERS = 3000
_CHARACTERS_AROUND_AN_EXAMPLE = 60


def question_about(labels: Labels) -> tuple[Schema, str, list[tuple[str, Any]]]:
    """The schema, the instructions and the examples. The labels' own order does not matter."""
    labels = tuple(sorted(labels, key=lambda label: label.name))
    choice = {"type": "string", "enum": [label.name for label in labels]}
    schema = Schema(
        {
            "type": "object",
            "properties": {ANSWER: choice},
            "required": [ANSWER],
            "additionalProperties": False,
        }
    )
    listed = (": ".join(filter(None, (label.name, label.description))) for label in labels)
    system = "\n- ".join(["Classify the text. The labels are:", *listed])
    return schema, system, _shown(labels)


def _shown(labels: Labels) -> list[tuple[str, Any]]:
    """The first examples of each label, in turn, for as long as there is room."""
    shown, room = [], _MOST_EXAMPLE_CHARACTERS
    for texts in zip_longest(*(label.examples for label in labels)):
        for label, text in zip(labels, texts, strict=True):
            if text and (size := len(text) + _CHARACTERS_AROUND_AN_EXAMPLE) <= room:
                shown.append((text, {ANSWER: label.name}))
                room -= size
    return shown
