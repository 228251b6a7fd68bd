"""What `classify()` tells a language model. It is an extraction of one choice."""

from itertools import zip_longest

from pagelm._core.schema import Schema
from pagelm._extraction.labels import Labels

from .request import TurnRequest
from .worked_examples import WorkedExample

ANSWER = "label"

# Embeddings take thousands of examples, which would fill a language model's window.
_MOST_EXAMPLE_CHARACTERS = 3000
_CHARACTERS_AROUND_AN_EXAMPLE = 60


def classification_request(labels: Labels) -> TurnRequest:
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
    examples = _shown(labels)
    return TurnRequest(system, schema=schema, extracting=True, classifying=True, examples=examples)


def _shown(labels: Labels) -> tuple[WorkedExample, ...]:
    """The first examples of each label, in turn, for as long as there is room."""
    shown, room = [], _MOST_EXAMPLE_CHARACTERS
    for texts in zip_longest(*(label.examples for label in labels)):
        for label, text in zip(labels, texts, strict=True):
            if text and (size := len(text) + _CHARACTERS_AROUND_AN_EXAMPLE) <= room:
                shown.append(WorkedExample(text, {ANSWER: label.name}))
                room -= size
    return tuple(shown)
