"""A text as passages: stretches that are short enough to be ranked, read and cited."""

import itertools
from collections.abc import Iterator

from pagelm._core.spans import Span

from .document import Document
from .splitting import cut_near

PASSAGE_SIZE = 600


def passages(text: str, size: int = PASSAGE_SIZE) -> Iterator[Span]:
    """In order, without the space around them, and at most one and a half times `size` long.

    None crosses a page break, so each has one page to be shown on.
    """
    pages = text.page_starts if isinstance(text, Document) else ()
    slack = size // 2
    for start, page_end in itertools.pairwise([0, *pages, len(text)]):
        while start < page_end:
            is_last = page_end - start <= size + slack
            end = page_end if is_last else cut_near(text, start + size, slack)
            if words := text[start:end].lstrip():
                first = end - len(words)
                yield Span(first, first + len(words.rstrip()))
            start = end
