"""Rows under named columns."""

import itertools
import json
from collections.abc import Container, Iterable, Sequence
from typing import Any

from pagelm import InputError

MAX_ROWS = 100_000
MAX_COLUMNS = 1000
DOCUMENT_COLUMNS = ("file", "text")


class Table:
    """Rows from one file or several. `notes` tell the user what was passed over."""

    def __init__(self) -> None:
        self.notes: list[str] = []
        self._columns: dict[str, None] = {}
        # The rows of a CSV file share one tuple of names: a dict each would triple their size.
        self._rows: list[tuple[Sequence[str], Sequence[Any]]] = []

    def __len__(self) -> int:
        return len(self._rows)

    @property
    def columns(self) -> list[str]:
        return list(self._columns)

    def add(self, names: Sequence[str], cells: Sequence[Any]) -> None:
        if not self._rows or names is not self._rows[-1][0]:
            self._columns.update(dict.fromkeys(names))
        self._rows.append((names, cells))

    @property
    def is_over_a_limit(self) -> bool:
        return len(self._rows) > MAX_ROWS or len(self._columns) > MAX_COLUMNS

    def check_limits(self, file_name: str) -> None:
        if len(self._rows) > MAX_ROWS:
            raise InputError(
                f"{file_name} goes past the limit of {MAX_ROWS:,} rows.", advice="Split it up."
            )
        if len(self._columns) > MAX_COLUMNS:
            raise InputError(f"{file_name} goes past the limit of {MAX_COLUMNS:,} columns.")

    def row(self, index: int) -> dict[str, Any]:
        return dict(zip(*self._rows[index], strict=True))

    def wordiest_column(self, indices: Iterable[int]) -> str:
        """The column that most likely holds the texts of these rows."""
        rows = [self.row(index) for index in itertools.islice(indices, 50)]
        return max(self._columns, key=lambda name: sum(len(cell_text(r.get(name))) for r in rows))


def cell_text(value: Any) -> str:
    if value is None:
        return ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def unused_name(name: str, taken: Container[str]) -> str:
    candidate, number = name, 1
    while candidate in taken:
        number += 1
        candidate = f"{name} ({number})"
    return candidate
