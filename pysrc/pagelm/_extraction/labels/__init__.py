"""Classifying texts by their embeddings, and knowing when that cannot be done.

An embedding says what a text is about. `nearest` finds the label that is about the same, and
`references` has the words and sentences by which it tells that a language model should decide.
"""

from pagelm._core.vectors import Vector, unit

from .choice_fields import ChoiceField, choice_fields, has_only_choices
from .labels import Label, Labels, read_labels
from .nearest import LabelVectors, Ranking, texts_to_embed
from .references import REFERENCE_TEXTS

__all__ = [
    "REFERENCE_TEXTS",
    "ChoiceField",
    "Label",
    "LabelVectors",
    "Labels",
    "Ranking",
    "Vector",
    "choice_fields",
    "has_only_choices",
    "read_labels",
    "texts_to_embed",
    "unit",
]
