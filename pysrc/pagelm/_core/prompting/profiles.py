"""What each kind of model needs, as data. docs/accuracy.md has the measurements behind it."""

from dataclasses import dataclass, field, replace
from typing import Any

from .likelihoods import Calibration


@dataclass(frozen=True)
class ToolFormat:
    """The control tokens around a call. One is begun only if `open` is as likely as `threshold`.

    Earlier answers in words draw a small model to answer in words again, and to say that it has
    done what it has not. So after them `later_threshold` is enough to begin a step with a call.
    """

    open: str
    close: str
    threshold: float
    later_threshold: float = 0.4


@dataclass(frozen=True)
class Choosing:
    """Which way the decoder goes through a text. It reports the others, and the ranker decides."""

    # Past this wish for null, no value is even tried.
    most_null: float = 0.998
    # The weight of a token that leaves the text. A count often has to, and a name seldom does.
    leave_for_text: float = 0.01
    leave_for_number: float = 0.02
    leave_for_integer: float = 0.2
    # The weight of going on past a line's end, which a model is too ready to stop at.
    next_line: float = 3.0


@dataclass(frozen=True)
class ModelProfile:
    """How a model is asked. The defaults suit a large one that follows instructions.

    Attributes:
        imitates: It follows worked examples better than instructions, as small models do.
        choosing: It runs on pagelm's own decoder, which can hold its values to the text.
        tool_format: That decoder reads tool calls in this format, the model's own.
        calibration: From the model's probability for a value to the chance that it is right.

    Example:
        >>> small = ModelProfile(imitates=True)
    """

    imitates: bool = False
    choosing: Choosing | None = None
    tool_format: ToolFormat | None = None
    calibration: Calibration = field(default_factory=Calibration)

    @property
    def tool_options(self) -> dict[str, Any]:
        """What `create()` is told beside native tools."""
        return {"toolFormat": vars(self.tool_format)} if self.tool_format else {}


_GGUF = ModelProfile(imitates=True)
_CONVERTED = replace(_GGUF, choosing=Choosing())
_CONVERTED_BY_NAME = {
    "granite-4": replace(_CONVERTED, tool_format=ToolFormat("<tool_call>", "</tool_call>", 0.95)),
    # Urged past a line's end as Granite is, it copies to the end of the text.
    "smollm2-1.7b": replace(_CONVERTED, choosing=Choosing(next_line=1.0)),
}


def open_model_profile(name: str, *, converted: bool) -> ModelProfile:
    if not converted:
        return _GGUF
    known = (each for start, each in _CONVERTED_BY_NAME.items() if name.lower().startswith(start))
    return next(known, _CONVERTED)
