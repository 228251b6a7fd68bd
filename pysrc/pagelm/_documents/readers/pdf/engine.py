"""What is needed of PDFium, which is WebAssembly in a page and a shared library elsewhere."""

from collections.abc import Callable
from typing import Any, Protocol

# Characters of one text object that follow each other closely: the text, x and y of its start, its
# length and size, its angle to the left in degrees, what came before it, and its font's handle.
Run = tuple[str, float, float, float, float, float, int, int]


class Pdfium(Protocol):
    def function(self, name: str) -> Callable[..., Any]:
        """A function of the C API. Every pointer is an int."""

    def allocate(self, content: bytes) -> int:
        """A pointer to a copy, which lasts until it is freed."""

    def free(self, pointer: int) -> None: ...

    def read(self, pointer: int, size: int) -> bytes: ...

    def runs(self, text_page: int) -> list[Run]:
        """The one loop over characters. A page cannot afford a call from Python for each."""
