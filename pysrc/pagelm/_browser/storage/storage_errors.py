"""The browser's storage failures, as StorageErrors that name the cause and the way out."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from pagelm._core.errors import ForVisitors, StorageError
from pagelm._runtime.store.database import KeyTakenError
from pagelm._runtime.store.rows import GET_NEWER_VERSION

# Each is a cause and its advice.
_CLOSED = (
    "was closed or interrupted by the browser",
    ForVisitors("Try again, or reload the page."),
)
_MEANINGS = {
    "QuotaExceededError": (
        "is full",
        ForVisitors("Delete some conversations, or free some disk space."),
    ),
    "VersionError": ("has a newer format version than this pagelm reads", GET_NEWER_VERSION),
    "SecurityError": ("is blocked by the browser", ForVisitors("Allow this site to store data.")),
    "NotFoundError": ("lacks pagelm's tables, so other code made it", "Choose another name."),
    "InvalidStateError": _CLOSED,
    "AbortError": _CLOSED,
}
_OTHER = ("failed", ForVisitors("Check that this site may store data, and reload the page."))


def storage_error(database: str, error: Any) -> StorageError:
    """The error that a DOMException stands for."""
    if error.name == "ConstraintError":
        return KeyTakenError()
    # Pyodide wraps a DOMException that has no stack in a plain Error, which only mentions its name.
    detail = f"{error.name}: {error.message}"
    cause, advice = next((each for name, each in _MEANINGS.items() if name in detail), _OTHER)
    return StorageError(f"{_subject(database)} {cause}. ({detail})", advice=advice)


def blocked(database: str) -> StorageError:
    return StorageError(
        f"{_subject(database)} is blocked by another tab.",
        advice=ForVisitors("Close this site's other tabs and try again."),
    )


@contextmanager
def translated(database: str) -> Iterator[None]:
    try:
        from pyodide.ffi import JsException
    except ImportError:
        raise StorageError(
            "IndexedDB needs a browser.", advice="Use pagelm.MemoryStore()."
        ) from None
    try:
        yield
    except JsException as error:
        raise storage_error(database, error) from None


def _subject(database: str) -> str:
    return f"The browser's storage (IndexedDB database {database!r})"
