"""The tables of pages, which are looked for only when somebody asks for them."""

from collections.abc import Sequence
from typing import overload

from pagelm._core.spans import Span

from .structure import Table, Word
from .table_finder import Steps, finding_tables


class FoundTables(Sequence[Table]):
    def __init__(self, text: str, words: Sequence[Word], margins: Sequence[Span]) -> None:
        self._source = text, words, margins
        self._tables: list[Table] | None = None

    def finding(self) -> Steps[list[Table]]:
        """For a caller that must pause now and then."""
        if self._tables is None:
            self._tables = yield from finding_tables(*self._source)
        return self._tables

    def _found(self) -> list[Table]:
        for _ in self.finding():
            pass
        return self._tables or []

    def __len__(self) -> int:
        return len(self._found())

    @overload
    def __getitem__(self, index: int) -> Table: ...
    @overload
    def __getitem__(self, index: slice) -> list[Table]: ...
    def __getitem__(self, index: int | slice) -> Table | list[Table]:
        return self._found()[index]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def __repr__(self) -> str:
        return repr(tuple(self))
