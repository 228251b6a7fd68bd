"""The store that outlives the page."""

from contextlib import suppress

from pagelm._runtime.store import Store
from pagelm._runtime.store.rows import HEADERS, RECORDS

from .indexeddb import IndexedDatabase
from .tabs import Tabs


class IndexedDBStore(Store):
    """Keeps conversations in the IndexedDB database `name`, for every tab of this site.

    Making one opens nothing. If the browser forbids storage, its methods raise `StorageError`.

    Args:
        name: The database's name. Stores of the same name hold the same conversations.

    Raises:
        TypeError: `name` is not a string.

    Example:
        >>> chat = await model.conversation(id="notes", store=IndexedDBStore("app"))
    """

    def __init__(self, name: str = "pagelm") -> None:
        if not isinstance(name, str):
            raise TypeError(f"A store's name is a string, not {type(name).__name__}.")
        super().__init__(IndexedDatabase(name, [HEADERS, RECORDS]), Tabs(name))
        self.name = name

    def _forget_unsent(self, id: str) -> None:
        import js
        from pyodide.ffi import JsException

        key = draft_key(self, id)
        with suppress(JsException, AttributeError):  # it is blocked, or this is a worker
            for storage in (js.localStorage, js.sessionStorage):
                for each in list(js.Object.keys(storage)):
                    if each == key or each.startswith((f"{key}/of/", f"{key}/files/")):
                        storage.removeItem(each)


def draft_key(store: IndexedDBStore, id: str) -> str:
    """Under it the chat component keeps what is typed and not sent."""
    return f"pagelm/1/draft/{store.name}/{id}"
