"""The default store."""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from operator import itemgetter

from .base import Store
from .database import (
    Add,
    Change,
    Database,
    Delete,
    Key,
    KeyTakenError,
    Range,
    Row,
    Selection,
    Update,
)
from .peers import Peers


class MemoryStore(Store):
    """Keeps conversations for as long as this object lives. It also works outside a browser.

    Example:
        >>> chat = await model.conversation(id="notes", store=MemoryStore())
    """

    def __init__(self) -> None:
        super().__init__(MemoryDatabase(), Peers())


class MemoryDatabase(Database):
    def __init__(self) -> None:
        self._tables: defaultdict[str, list[Row]] = defaultdict(list)  # each in key order

    async def read(self, *selections: Selection) -> list[list[Row]]:
        return [self._tables[table][self._find(table, keys)] for table, keys in selections]

    async def write(self, changes: Sequence[Change]) -> None:
        undo: list[tuple[list[Row], slice, list[Row]]] = []
        try:
            for change in changes:
                table, place = self._tables[change.table], self._find(change.table, change.key)
                old = table[place]
                table[place] = new = _rows_after(change, old)
                undo.append((table, slice(place.start, place.start + len(new)), old))
        except BaseException:
            for table, place, old in reversed(undo):
                table[place] = old
            raise

    def _find(self, table: str, keys: Key | Range | None) -> slice:
        rows = self._tables[table]
        if keys is None:
            return slice(None)
        if isinstance(keys, Range):
            ends = (keys.name, keys.start), (keys.name, math.inf)
            return slice(*(bisect_left(rows, end, key=itemgetter(0)) for end in ends))
        start = bisect_left(rows, keys, key=itemgetter(0))
        return slice(start, start + (start < len(rows) and rows[start][0] == keys))


def _rows_after(change: Change, old: list[Row]) -> list[Row]:
    if isinstance(change, Delete):
        return []
    if isinstance(change, Update):
        return [(change.key, change.revise(old[0][1] if old else None))]
    if isinstance(change, Add) and old:
        raise KeyTakenError
    return [(change.key, change.text)]
