"""The parts of a text that are read, joined as a text of their own."""

import bisect
from collections.abc import Iterable

from pagelm._core.spans import Span

GAP = "\n\n"


class Excerpt:
    def __init__(self, whole: str, spans: Iterable[Span] | None = None) -> None:
        self.spans = joined(whole, [Span(0, len(whole))] if spans is None else spans)
        self.text = GAP.join(whole[start:end] for start, end in self.spans)
        self.share = sum(end - start for start, end in self.spans) / len(whole) if whole else 1.0
        # Where each of `spans` is in `text`.
        self.parts: list[Span] = []
        for start, end in self.spans:
            at = self.parts[-1].end + len(GAP) if self.parts else 0
            self.parts.append(Span(at, at + end - start))

    def in_whole(self, span: Span | None) -> Span | None:
        """None for one that bridges a gap, since the whole text has no such stretch."""
        if span is None:
            return None
        index = bisect.bisect_right(self.parts, span.start, key=lambda part: part.start) - 1
        shift = self.spans[index].start - self.parts[index].start
        is_within = span.end <= self.parts[index].end
        return Span(span.start + shift, span.end + shift) if is_within else None


def joined(text: str, spans: Iterable[Span]) -> tuple[Span, ...]:
    """In order, with those that only blanks part made one."""
    kept: list[Span] = []
    for span in sorted(spans):
        if kept and not text[kept[-1].end : span.start].strip():
            kept[-1] = Span(kept[-1].start, max(kept[-1].end, span.end))
        else:
            kept.append(span)
    return tuple(kept)
