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
    """A place for conversations: a MemoryStore or an IndexedDBStore."""

    def __init__(self, database: Database, peers: Peers) -> None:
        self._database = database
        self._peers = peers

    async def list(self) -> list[ConversationInfo]:
        """Every conversation, the last one written to first. Reads no records."""
        rows = await self._database.get_all(HEADERS)
        infos = [read_info(id, text) for id, text in rows if isinstance(id, str)]
        return sorted(infos, key=lambda info: (info.updated, info.created), reverse=True)

    async def rename(self, id: str, title: str) -> None:
        """Give a conversation a new title. Its id and its place in the list stay."""
        if not isinstance(title, str):
            raise TypeError(f"A title is a string, not {type(title).__name__}.")

        def retitle(stored: str | None) -> str:
            if stored is None:
                raise _not_found(id)
            return replace(read_header(id, stored), title=title).text()

        await self._database.write([Update(HEADERS, _checked(id), retitle)])
        self._peers.announce(Notice(id, "changed"))

    async def delete(self, id: str) -> None:
        """Remove a conversation if it exists, even a damaged one. BusyError during its turn."""
        async with self._peers.lock(_checked(id)):
            await self._database.write([Delete(HEADERS, id), Delete(RECORDS, Range(id))])
        self._peers.announce(Notice(id, "changed"))

    async def export_json(self, id: str) -> str:
        """The whole conversation, attachments included, as text for `import_json`."""
        header, records = await open_log(self, id).read_all()
        if header is None:
            raise _not_found(id)
        return write_file(id, header, records)

    async def import_json(self, text: str | bytes, *, id: str | None = None) -> str:
        """Add an exported conversation under `id`, or else its own, and return that id."""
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
        """Call back with the id of each conversation that changes, in this tab or another.

        Returns the function that stops the calls.
        """

        def hear(notice: Notice) -> None:
            if notice.kind == "changed":
                callback(notice.id)

        return self._peers.listen(hear)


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
