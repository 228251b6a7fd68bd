"""Extraction as a form that a small model fills in by choosing from the text.

Left to write a record, such a model garbles dates and fills every field. So each field is asked for
on its own, with a rule for where its value may come from (`form`, `mentions`). The engine answers
all of them at once and says how likely each answer was, and `judging` decides which to keep.
"""

from .filling import Filling, PartWritten
from .form import Form

__all__ = ["Filling", "Form", "PartWritten"]
