"""Errors in a visitor's words. A visitor cannot pass an option or call a function."""

import re

from pagelm import ContextOverflowError, InputError, OutputError, PagelmError, SchemaError
from pagelm._core.errors import ForVisitors

# What to try, by the schema keyword that the model's answer broke.
_ADVICE_BY_KEYWORDS = {
    ("required", "type", "minLength", "minItems"): "Check that the text states this value.",
    ("enum", "const"): "Check that one of the choices fits the text.",
    ("format", "pattern"): "Check that the text gives this value in full.",
    ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "maxLength", "maxItems"): (
        "Check that the value in the text is within the limit."
    ),
}


def explain(error: BaseException) -> str:
    if not isinstance(error, PagelmError):
        return without_error_names(f"Something went wrong ({str(error) or type(error).__name__}).")
    return without_error_names(f"{_cause(error)} {_advice(error)}".rstrip())


def without_error_names(text: str) -> str:
    """The browser's own words may help a visitor, and its "NotSupportedError" does not."""
    return re.sub(r"(?<=\()\w+Error: | \(\w+Error\)", "", text)


def _cause(error: PagelmError) -> str:
    if isinstance(error, ContextOverflowError) and error.requested and error.window:
        return (
            f"The text is too long: it needs {error.requested:,} tokens, and this model has room "
            f"for {error.window:,}."
        )
    return error.cause.visitor if isinstance(error.cause, ForVisitors) else error.cause


def _advice(error: PagelmError) -> str:
    if isinstance(error.advice, ForVisitors):
        return error.advice.visitor
    match error:
        case InputError() | SchemaError():  # Their advice is for whoever gave the input.
            return error.advice
        case ContextOverflowError():
            return "Shorten it."
        case OutputError():
            broken = error.problems[0].keyword if error.problems else None
            fitting = (advice for some, advice in _ADVICE_BY_KEYWORDS.items() if broken in some)
            return next(fitting, "Try again, or simplify the request.")
    return ""
