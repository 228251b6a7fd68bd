"""The store that outlives the page."""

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
