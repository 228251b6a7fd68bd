"""Every error that pagelm raises on purpose."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Self


@dataclass(frozen=True)
class Problem:
    """One reason why a value was rejected.

    Attributes:
        path: A JSON Pointer to the part that is wrong. "" is the whole value.
        message: What is wrong with it.
        keyword: The JSON Schema keyword that it breaks, such as "minimum", if there is one.

    Example:
        >>> (problem,) = Schema(list[int]).problems([1, "two"])
        >>> problem.path, problem.keyword
        ('/1', 'type')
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

    Args:
        *args: The cause, as for any exception.
        advice: What the programmer can do about it. It may be empty.

    Attributes:
        cause: What happened, in words that suit any reader.
        records: What `extract_all()` had found before the error.

    Example:
        >>> try:
        ...     await model.prompt("")
        ... except pagelm.PagelmError as error:
        ...     box.textContent = error.cause
    """

    records: Sequence[Any] = ()

    def __init__(self, *args: object, advice: str = "") -> None:
        super().__init__(*args)
        self.cause = args[0] if len(args) == 1 and isinstance(args[0], str) else str(self)
        self.advice = advice
        if advice:
            self.args = (f"{self.cause} {advice}",)


class UnavailableError(PagelmError):
    """No model can answer here, or not yet.

    Example:
        >>> try:
        ...     await model.load()
        ... except pagelm.UnavailableError as error:
        ...     box.textContent = error.cause
    """


class SchemaError(PagelmError):
    """A schema or a tool definition cannot be used. It is raised before the model is asked.

    Example:
        >>> try:
        ...     Schema({"type": "text"})
        ... except pagelm.SchemaError as error:
        ...     box.textContent = error.cause
    """


class OutputError(PagelmError):
    """The model's text is not a valid answer.

    Args:
        message: The cause.
        raw: The model's text.
        problems: Each `Problem` that was found in it.
        advice: What the programmer can do about it.

    Example:
        >>> try:
        ...     Schema(list[int]).parse('[1, "two"]')
        ... except pagelm.OutputError as error:
        ...     wrong = [problem.path for problem in error.problems]
    """

    def __init__(
        self, message: str, *, raw: str = "", problems: Iterable[Problem] = (), advice: str = ""
    ) -> None:
        super().__init__(message, advice=advice)
        self.raw = raw
        self.problems = tuple(problems)


class ContextOverflowError(PagelmError):
    """The input does not fit the model's window.

    Args:
        message: The cause.
        requested: How many tokens the input needs, if that is known.
        window: How many the model has room for, if that is known.
        advice: What the programmer can do about it.

    Example:
        >>> try:
        ...     bills = await model.extract(text, list[Bill])
        ... except pagelm.ContextOverflowError:
        ...     bills = await model.extract_all(text, Bill)
    """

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
        """Make the error with its usual message, as a back end does when a request is too long.

        Args:
            requested: How many tokens the input needs, or None.
            window: How many the model has room for, or None.

        Example:
            >>> pagelm.ContextOverflowError.of(5000, 4096).cause
            'The input needs 5000 tokens and the model has room for 4096.'
        """
        needs = f"{requested} tokens" if requested else "too many tokens"
        room = f"the model has room for {window}" if window else "does not fit the model's window"
        return cls(
            f"The input needs {needs} and {room}.",
            advice="Shorten it, or use extract(), ask() or summarize(), which take any length.",
            requested=requested,
            window=window,
        )


class BackendError(PagelmError):
    """The model failed, or refused to answer.

    Args:
        message: The cause.
        transient: Whether the same request may succeed later.
        advice: What the programmer can do about it.

    Example:
        >>> try:
        ...     reply = await chat.prompt("Book it")
        ... except pagelm.BackendError as error:
        ...     retry_button.hidden = not error.transient
    """

    def __init__(self, message: str, *, transient: bool = False, advice: str = "") -> None:
        super().__init__(message, advice=advice)
        self.transient = transient


class StorageError(PagelmError):
    """A conversation could not be read or written. What was stored before is unchanged.

    Example:
        >>> try:
        ...     await store.import_json("Not an export")
        ... except pagelm.StorageError as error:
        ...     box.textContent = error.cause
    """


class BusyError(PagelmError):
    """The conversation is in the middle of a turn, here or in another tab.

    Example:
        >>> try:
        ...     await chat.resume()
        ... except pagelm.BusyError:
        ...     box.textContent = "Another tab is answering."
    """


class InputError(PagelmError, ValueError):
    """A text, a file, an attachment or another argument cannot be used, or is past a limit.

    Example:
        >>> try:
        ...     await pagelm.read_document(b"", name="invoice.pdf")
        ... except pagelm.InputError as error:
        ...     box.textContent = error.cause
    """


class PasswordError(InputError):
    """A PDF needs a password, and none or a wrong one was given.

    Example:
        >>> try:
        ...     document = await pagelm.read_document(data, name="invoice.pdf")
        ... except pagelm.PasswordError:
        ...     document = await pagelm.read_document(data, name="invoice.pdf", password="1815")
    """
