"""Where the app keeps things between visits. docs/storage-format.md describes the format."""

import functools
import json
from collections.abc import Callable
from typing import Any

from pagelm import IndexedDBTables, StorageError
from pagelm.ui._base.dom import window
from pagelm.ui._base.kept_input import KeptText
from pagelm.ui._base.preferences import read_setting, write_setting
from pagelm.ui._base.view import View

VERSION = 1
NAME = "pagelm-app"
NOTES, BATCHES, ROWS, RESULTS = "notes", "batches", "rows", "results"


@functools.cache
def database() -> IndexedDBTables:
    return IndexedDBTables(NAME, [NOTES, BATCHES, ROWS, RESULTS])


def stamped(fields: dict[str, Any], version: int = VERSION) -> str:
    return json.dumps({"version": version, **fields})


def unstamped(text: str, what: str, latest: int = VERSION) -> dict[str, Any]:
    """The fields that `stamped` was given."""
    try:
        fields = json.loads(text)
        version = fields.pop("version")
    except (ValueError, AttributeError, KeyError, TypeError):
        raise StorageError(f"What is stored of {what} is damaged.") from None
    if version not in range(1, latest + 1):
        raise StorageError(f"A newer pagelm stored {what}. Reload the page to get that version.")
    return dict(fields)


def storage_key(name: str) -> str:
    return f"{NAME}/{VERSION}/{name}"


def remember(name: str, value: str) -> None:
    write_setting(storage_key(name), value)


def recall(name: str) -> str | None:
    return read_setting(storage_key(name))


def keep_text(view: View, name: str, current: Callable[[], str]) -> str:
    """Store `current()` whenever the page is left, and give what the page before stored.

    It may be private, so it ends with its tab.
    """
    kept = KeptText(storage_key(f"text/{name}"))
    view.listen(window.document, "visibilitychange", lambda _: kept.write(current()))
    return kept.read()
