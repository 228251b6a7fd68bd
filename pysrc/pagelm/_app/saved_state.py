"""Where the app keeps things between visits. docs/app.md describes the format."""

import functools
import json
from contextlib import suppress
from typing import Any

from pagelm import StorageError
from pagelm._browser.storage.indexeddb import IndexedDatabase
from pagelm._core.errors import ForVisitors
from pagelm.ui._base.dom import window

VERSION = 1
NAME = "pagelm-app"
NOTES, BATCHES, ROWS, RESULTS = "notes", "batches", "rows", "results"


@functools.cache
def database() -> IndexedDatabase:
    return IndexedDatabase(NAME, [NOTES, BATCHES, ROWS, RESULTS])


def stamped(fields: dict[str, Any]) -> str:
    return json.dumps({"version": VERSION, **fields})


def unstamped(text: str, what: str) -> dict[str, Any]:
    """The fields that `stamped` was given."""
    try:
        fields = json.loads(text)
        version = fields.pop("version")
    except (ValueError, AttributeError, KeyError, TypeError):
        raise StorageError(f"What is stored of {what} is damaged.") from None
    if version != VERSION:
        raise StorageError(
            f"A newer pagelm stored {what}.",
            advice=ForVisitors("Reload the page to get that version."),
        )
    return dict(fields)


# A browser that blocks storage costs the visitor these choices on the next visit, and no more.
def remember(name: str, value: str) -> None:
    from pyodide.ffi import JsException

    with suppress(JsException):
        window.localStorage.setItem(f"{NAME}/{VERSION}/{name}", value)


def recall(name: str) -> str | None:
    from pyodide.ffi import JsException

    with suppress(JsException):
        return window.localStorage.getItem(f"{NAME}/{VERSION}/{name}") or None
    return None
