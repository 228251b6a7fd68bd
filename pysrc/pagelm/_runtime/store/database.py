"""The little that a store asks of a database: tables of text, read and written atomically."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ..._core.errors import StorageError

# One table holds one kind of key.
Key = str | tuple[str, int]
Row = tuple[Key, str]


@dataclass(frozen=True)
class Range:
    """Every key `(name, n)` with `n >= start`."""

    name: str
    start: int = 0


# A table, and which of its rows: one, a range, or all.
Selection = tuple[str, Key | Range | None]


@dataclass(frozen=True)
class Put:
    table: str
    key: Key
    text: str


@dataclass(frozen=True)
class Add:
    """Like Put, but the write fails with KeyTakenError if the row exists."""

    table: str
    key: Key
    text: str


@dataclass(frozen=True)
class Update:
    """Replace a row with `revise(text)`, in the transaction. If that raises, so does the write."""

    table: str
    key: Key
    revise: Callable[[str | None], str]


@dataclass(frozen=True)
class Delete:
    table: str
    key: Key | Range


Change = Put | Add | Update | Delete


class KeyTakenError(StorageError):
    def __init__(self) -> None:
        super().__init__("Something is already stored there, and it was not overwritten.")


class Database(ABC):
    @abstractmethod
    async def read(self, *selections: Selection) -> list[list[Row]]:
        """The rows of each selection in key order, all as they were at one moment."""

    @abstractmethod
    async def write(self, changes: Sequence[Change]) -> None:
        """Make all the changes or none. Once this returns, they outlast a power cut."""

    async def get(self, table: str, key: Key) -> str | None:
        [rows] = await self.read((table, key))
        return rows[0][1] if rows else None

    async def get_all(self, table: str, keys: Range | None = None) -> list[Row]:
        [rows] = await self.read((table, keys))
        return rows
