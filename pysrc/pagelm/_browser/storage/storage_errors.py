"""The browser's storage failures, as StorageErrors that name the cause and the way out."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from pagelm._core.errors import StorageError
from pagelm._runtime.store.database import KeyTakenError

_CLOSED = "was closed or interrupted by the browser. Try again, or reload the page"
_CAUSES = {
    "QuotaExceededError": "is full. Delete some conversations, or free some disk space",
    "VersionError": "has a newer format version than this pagelm reads. Reload the page, or "
    "update pagelm",
    "SecurityError": "is blocked by the browser. Allow this site to store data",
    "NotFoundError": "lacks pagelm's tables, so other code made it. Choose another name",
    "InvalidStateError": _CLOSED,
    "AbortError": _CLOSED,
}
_OTHER_CAUSE = "failed. Check that this site may store data, and reload the page"


def storage_error(database: str, error: Any) -> StorageError:
    """The error that a DOMException stands for."""
    if error.name == "ConstraintError":
        return KeyTakenError()
    # Pyodide wraps a DOMException that has no stack in a plain Error, which only mentions its name.
    detail = f"{error.name}: {error.message}"
    cause = next((cause for name, cause in _CAUSES.items() if name in detail), _OTHER_CAUSE)
    return StorageError(f"{_subject(database)} {cause}. ({detail})")


def blocked(database: str) -> StorageError:
    return StorageError(
        f"{_subject(database)} is blocked by another tab. "
        "Close this site's other tabs and try again."
    )


@contextmanager
def translated(database: str) -> Iterator[None]:
    try:
        from pyodide.ffi import JsException
    except ImportError:
        raise StorageError("IndexedDB needs a browser. Use pagelm.MemoryStore().") from None
    try:
        yield
    except JsException as error:
        raise storage_error(database, error) from None


def _subject(database: str) -> str:
    return f"The browser's storage (IndexedDB database {database!r})"
