"""All that the stores have in common, which is everything but where the rows live."""

from collections.abc import Callable
from dataclasses import replace

from pagelm._core.errors import ForVisitors, StorageError

from ..._core.results import ConversationInfo
from .database import Add, Database, Delete, KeyTakenError, Range, Update
from .peers import Notice, Peers
from .rows import HEADERS, RECORDS, read_header, read_info
from .stored_log import StoredLog
from .transfer import read_file, write_file


class Store:
    """A place for conversations: a MemoryStore or an IndexedDBStore.

    Example:
        >>> chat = await model.conversation(id="notes", store=store)
    """

    def __init__(self, database: Database, peers: Peers) -> None:
        self._database = database
        self._peers = peers

    async def list(self) -> list[ConversationInfo]:
        """Every conversation, the last one written to first. It reads no records.

        Raises:
            StorageError: The store cannot be read.

        Example:
            >>> titles = [info.title for info in await store.list()]
        """
        rows = await self._database.get_all(HEADERS)
        infos = [read_info(id, text) for id, text in rows if isinstance(id, str)]
        return sorted(infos, key=lambda info: (info.updated, info.created), reverse=True)

    async def rename(self, id: str, title: str) -> None:
        """Give a conversation a new title. Its id and its place in the list stay.

        Args:
            id: The conversation's id.
            title: The new title.

        Raises:
            StorageError: There is no such conversation, or the store failed.
            TypeError: `title` is not a string.

        Example:
            >>> await store.rename("notes", "Tidying up")
        """
        if not isinstance(title, str):
            raise TypeError(f"A title is a string, not {type(title).__name__}.")

        def retitle(stored: str | None) -> str:
            if stored is None:
                raise _not_found(id)
            return replace(read_header(id, stored), title=title).text()

        await self._database.write([Update(HEADERS, _checked(id), retitle)])
        self._peers.announce(Notice(id, "changed"))

    async def delete(self, id: str) -> None:
        """Remove a conversation if it exists, even a damaged one, with what was typed for it.

        Args:
            id: The conversation's id.

        Raises:
            BusyError: It is in the middle of a turn, here or in another tab.
            StorageError: The store failed.

        Example:
            >>> await store.delete("notes")
        """
        async with self._peers.lock(_checked(id)):
            await self._database.write([Delete(HEADERS, id), Delete(RECORDS, Range(id))])
        self._forget_unsent(id)
        self._peers.announce(Notice(id, "changed"))

    async def export_json(self, id: str, *, dropped: bool = False) -> str:
        """The conversation, with its attachments and documents, as text for `import_json()`.

        Args:
            id: The conversation's id.
            dropped: Whether to include what was edited away, regenerated or rewound.

        Raises:
            StorageError: There is no such conversation, or it is damaged.

        Example:
            >>> exported = await store.export_json("notes")
        """
        header, records = await open_log(self, id).read_all()
        if header is None:
            raise _not_found(id)
        return write_file(id, header, records, dropped=dropped)

    async def import_json(self, text: str | bytes, *, id: str | None = None) -> str:
        """Add an exported conversation, whole or not at all.

        Args:
            text: What `export_json()` gave, or the bytes of a file that holds it.
            id: The id to store it under. Left out, it is the one in the file.

        Returns:
            The id that it now has.

        Raises:
            StorageError: The text is no sound export, the id is taken, or the store failed.

        Example:
            >>> copy = await store.import_json(exported, id="copy")
        """
        imported = read_file(text)
        id = imported.id if id is None else _checked(id)
        rows = [Add(RECORDS, (id, index), row) for index, row in enumerate(imported.rows)]
        try:
            await self._database.write([Add(HEADERS, id, imported.header.text()), *rows])
        except KeyTakenError:
            raise StorageError(
                f"The file was not imported: conversation {id!r} already exists.",
                advice=ForVisitors(
                    "Delete that one first.",
                    programmer="Delete that one first, or import this one under another id.",
                ),
            ) from None
        self._peers.announce(Notice(id, "changed"))
        return id

    def on_change(self, callback: Callable[[str], object]) -> Callable[[], None]:
        """Hear of each conversation that changes, in this tab or another.

        Args:
            callback: Called with the id, after the change is stored.

        Returns:
            The function that stops the calls.

        Example:
            >>> stop = store.on_change(print)
        """

        def hear(notice: Notice) -> None:
            if notice.kind == "changed":
                callback(notice.id)

        return self._peers.listen(hear)

    def _forget_unsent(self, id: str) -> None:
        """For a store beside which drafts are kept."""


def open_log(store: Store, id: str) -> StoredLog:
    return StoredLog(_checked(id), store._database, store._peers)


def _checked(id: str) -> str:
    if not isinstance(id, str):
        raise TypeError(f"A conversation's id is a string, not {type(id).__name__}.")
    if not id:
        raise ValueError("A conversation's id cannot be empty.")
    return id


def _not_found(id: str) -> StorageError:
    return StorageError(
        f"There is no conversation {id!r}.", advice="One is stored from its first prompt on."
    )
