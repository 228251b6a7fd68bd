"""Half a million words as one piece of bytes, which is quick to send and to store."""

import struct
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, overload

from pagelm._core.spans import Span

from .structure import Box, Word

# The span, the page, the box's four edges, and the confidence. Stored documents hold this.
WORD = struct.Struct("<IIH5f")


class PackedWords(Sequence[Word]):
    def __init__(self, packed: bytes) -> None:
        self.packed = packed

    @classmethod
    def of(cls, words: Iterable[Word]) -> "PackedWords":
        if isinstance(words, cls):
            return words
        return cls(b"".join(map(_packed, words)))

    def __len__(self) -> int:
        return len(self.packed) // WORD.size

    @overload
    def __getitem__(self, index: int) -> Word: ...
    @overload
    def __getitem__(self, index: slice) -> list[Word]: ...
    def __getitem__(self, index: int | slice) -> Word | list[Word]:
        if isinstance(index, slice):
            return [self[at] for at in range(len(self))[index]]
        return _word(WORD.unpack_from(self.packed, range(len(self))[index] * WORD.size))

    def __iter__(self) -> Iterator[Word]:
        return map(_word, WORD.iter_unpack(self.packed))

    def __eq__(self, other: object) -> bool:
        if isinstance(other, PackedWords):
            return self.packed == other.packed
        return isinstance(other, Sequence) and list(self) == list(other)

    def __repr__(self) -> str:
        return f"<{len(self):,} words>"


def _packed(word: Word) -> bytes:
    box = word.box
    edges = (box.left, box.top, box.right, box.bottom)
    return WORD.pack(*word.span, box.page, *edges, word.confidence)


def _word(values: tuple[Any, ...]) -> Word:
    start, end, page, left, top, right, bottom, confidence = values
    if not (0 <= left <= right <= 1 and 0 <= top <= bottom <= 1):  # It runs off the page.
        left, top, right, bottom = (min(max(edge, 0.0), 1.0) for edge in values[3:7])
    return Word(Span(start, end), Box(page, left, top, right, bottom), confidence)
