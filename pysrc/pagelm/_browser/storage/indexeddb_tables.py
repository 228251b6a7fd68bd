"""A page's own data in IndexedDB, with the locks and notices that its tabs need to share it."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractAsyncContextManager
from types import EllipsisType

from pagelm._runtime.store.database import Delete, Key, Put, Range, Selection, Update
from pagelm._runtime.store.peers import Notice

from .indexeddb import IndexedDatabase
from .tabs import Tabs

Keys = Key | tuple[str, EllipsisType]


class IndexedDBTables:
    """Tables of text in the browser, for what a page keeps besides its conversations.

    A key is a string, or a group's name with a number, such as `("march", 7)`. `("march", ...)`
    stands for the whole group. Every method raises `StorageError` if the browser refuses.

    Args:
        name: The IndexedDB database. It is made when it is first used.
        tables: The names of its tables, which are fixed from then on.

    Example:
        >>> saved = pagelm.IndexedDBTables("shop", ["bills"])
        >>> await saved.write({("bills", ("march", 7)): json.dumps(bill)})
        >>> march = await saved.read("bills", ("march", ...))
    """

    def __init__(self, name: str, tables: Iterable[str]) -> None:
        self._database = IndexedDatabase(name, tables)
        self._tabs = Tabs(name)

    async def get(self, table: str, key: Key) -> str | None:
        """Read one text.

        Args:
            table: The table's name.
            key: The text's key.

        Returns:
            The text, or None if nothing is stored there.

        Example:
            >>> text = await saved.get("bills", ("march", 7))
        """
        return await self._database.get(table, key)

    async def read(self, table: str, *keys: Keys) -> dict[Key, str]:
        """Read several texts, all as they were at one moment.

        Args:
            table: The table's name.
            *keys: Keys and groups. With none, the whole table is read.

        Returns:
            The texts that exist, by key.

        Example:
            >>> march = await saved.read("bills", ("march", ...))
        """
        selections: list[Selection] = [(table, _selected(key)) for key in keys] or [(table, None)]
        return {key: text for rows in await self._database.read(*selections) for key, text in rows}

    async def write(self, changes: Mapping[tuple[str, Keys], str | None]) -> None:
        """Make all the changes, or none of them.

        Args:
            changes: The new text for each `(table, key)`. None deletes the key, or the group.

        Raises:
            ValueError: A text was given for a whole group.

        Example:
            >>> await saved.write({("bills", "latest"): "12.50", ("bills", ("march", ...)): None})
        """
        await self._database.write([_change(*place, text) for place, text in changes.items()])

    async def update(self, table: str, key: Key, revise: Callable[[str | None], str]) -> None:
        """Change a text in one transaction, so that two tabs cannot undo each other.

        Args:
            table: The table's name.
            key: The text's key.
            revise: Gets the stored text or None, and gives the new one. If it raises, nothing
                is changed.

        Example:
            >>> await saved.update("bills", "count", lambda count: str(int(count or 0) + 1))
        """
        await self._database.write([Update(table, key, revise)])

    def lock(self, name: str) -> AbstractAsyncContextManager[None]:
        """Keep everybody else out of the work called `name`, for the length of an `async with`.

        Args:
            name: Any name that the tabs agree on.

        Returns:
            The context manager. A tab that closes lets go of its locks.

        Raises:
            BusyError: The lock is held, here or in another tab.

        Example:
            >>> async with saved.lock("tidying"):
            ...     await saved.write({("bills", ("march", ...)): None})
        """
        return self._tabs.lock(name, self)

    async def is_locked(self, name: str) -> bool:
        """Find out whether a lock is held.

        Args:
            name: The lock's name.

        Returns:
            True if this tab or another one holds it.

        Example:
            >>> await saved.is_locked("tidying")
            False
        """
        return await self._tabs.is_locked(name)

    def announce(self, news: str) -> None:
        """Tell the other tabs that something has changed.

        Args:
            news: A few words that say what, for their `on_change` listeners.

        Example:
            >>> saved.announce("march")
        """
        self._tabs.announce(Notice(news, "changed", self))

    def on_change(self, listener: Callable[[str], None]) -> Callable[[], None]:
        """Hear from the other tabs.

        Args:
            listener: Gets what one of them has announced, or the name of a lock that it has
                taken or let go.

        Returns:
            A function that stops the listening.

        Example:
            >>> stop = saved.on_change(print)
        """
        return self._tabs.listen(lambda heard: None if heard.source is self else listener(heard.id))


def _selected(keys: Keys) -> Key | Range:
    if isinstance(keys, str):
        return keys
    group, number = keys
    return Range(group) if isinstance(number, EllipsisType) else (group, number)


def _change(table: str, keys: Keys, text: str | None) -> Put | Delete:
    selected = _selected(keys)
    if text is None:
        return Delete(table, selected)
    if isinstance(selected, Range):
        raise ValueError(f"A text needs one key, not the whole group {selected.name!r}.")
    return Put(table, selected, text)
