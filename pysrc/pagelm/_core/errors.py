"""Every error that pagelm raises on purpose."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Self


@dataclass(frozen=True)
class Problem:
    """One reason why a value was rejected. `path` is a JSON Pointer; "" is the whole value.

    `keyword` is the JSON Schema keyword that the value breaks, such as "minimum", if there is one.
    """

    path: str
    message: str
    keyword: str | None = field(default=None, compare=False)

    def __str__(self) -> str:
        return f"{self.path}: {self.message}" if self.path else self.message


class ForVisitors(str):
    """A cause or advice that a page may show to a visitor, who cannot change any code.

    As a string it is the `programmer`'s wording, if that differs.
    """

    visitor: str

    def __new__(cls, visitor: str, *, programmer: str | None = None) -> Self:
        text = super().__new__(cls, visitor if programmer is None else programmer)
        text.visitor = visitor
        return text


def about_conversation(id: str, what: str) -> ForVisitors:
    """A cause that names a conversation, whose id would mean nothing to a visitor."""
    return ForVisitors(f"This conversation {what}", programmer=f"Conversation {id!r} {what}")


class PagelmError(Exception):
    """The base of every pagelm error. Its message is its cause, then its advice.

    `cause` says what happened, and suits any reader. `advice` says what the programmer can do
    about it, and may be empty.
    """

    # What `extract_all()` had found before the error.
    records: Sequence[Any] = ()

    def __init__(self, *args: object, advice: str = "") -> None:
        super().__init__(*args)
        self.cause = args[0] if len(args) == 1 and isinstance(args[0], str) else str(self)
        self.advice = advice
        if advice:
            self.args = (f"{self.cause} {advice}",)


class UnavailableError(PagelmError):
    """No model can answer here, or not yet."""


class SchemaError(PagelmError):
    """A schema or a tool definition cannot be used."""


class OutputError(PagelmError):
    """The model's text is not a valid answer. `raw` is that text."""

    def __init__(
        self, message: str, *, raw: str = "", problems: Iterable[Problem] = (), advice: str = ""
    ) -> None:
        super().__init__(message, advice=advice)
        self.raw = raw
        self.problems = tuple(problems)


class ContextOverflowError(PagelmError):
    """The input needs `requested` tokens and the model has room for `window`."""

    def __init__(
        self,
        message: str,
        *,
        requested: int | None = None,
        window: int | None = None,
        advice: str = "",
    ) -> None:
        super().__init__(message, advice=advice)
        self.requested = requested
        self.window = window

    @classmethod
    def of(cls, requested: int | None, window: int | None) -> "ContextOverflowError":
        needs = f"{requested} tokens" if requested else "too many tokens"
        room = f"the model has room for {window}" if window else "does not fit the model's window"
        return cls(
            f"The input needs {needs} and {room}.",
            advice="Shorten it, or use extract_all() or summarize(), which split long texts.",
            requested=requested,
            window=window,
        )


class BackendError(PagelmError):
    """The model failed. If `transient`, the same request may succeed later."""

    def __init__(self, message: str, *, transient: bool = False, advice: str = "") -> None:
        super().__init__(message, advice=advice)
        self.transient = transient


class StorageError(PagelmError):
    """A conversation could not be read or written."""


class BusyError(PagelmError):
    """The conversation is in the middle of a turn, here or in another tab."""


class InputError(PagelmError, ValueError):
    """A file or an attachment cannot be read, or is past a limit."""
