"""The two sides of a sale, which a small model confuses even where the text labels them."""

import re

from pagelm._core.spans import Span

from ..candidates import Candidate, overlap
from ..fields import Field
from .text import Scan
from .votes import Vote

_SIDES = [
    re.compile(rf"(?i)\b(?:{words})\b")
    for words in (
        r"seller|vendor|supplier|issuer|merchant|(?:sold|issued) by",
        r"buyer|customer|client|purchaser|(?:bill|billed|invoice|invoiced|sold|ship) to",
    )
]
_OPENS = re.compile(r"(?:\A|\n ?|  |\t)\Z")
# What stands after a label: the rest of its cell, or else the first cell of the next line.
_LABELLED = re.compile(r"(?: name)?(?: ?:|[ \t]*$)\s*(\S+(?: \S+)*)", re.IGNORECASE | re.MULTILINE)


def on_its_side(field: Field, vote: Vote, found: list[Candidate], scan: Scan) -> list[Candidate]:
    """A label that says whose a name is outweighs the decoder, however sure that is."""
    own, other = _labelled_sides(field, scan)
    if own:
        kept = [each for each in found if _touches(each.span, own)]
        known = {each.span for each in kept}
        return kept + [scan.stretch(field, span) for span in own if span not in known]
    if not (vote.places and all(_touches(place, other) for place in vote.places)):
        return found
    phrases = dict.fromkeys(filter(None, scan.phrases(field)))
    rest = [scan.stretch(field, span) for span in phrases if not _touches(span, other)]
    return [each for each in rest if not any(map(str.isdigit, each.value))] or found


def _touches(span: Span | None, spans: list[Span]) -> bool:
    return any(span and overlap(span, each) for each in spans)


def _labelled_sides(field: Field, scan: Scan) -> tuple[list[Span], list[Span]]:
    """What the text labels as the field's own side, and what as the other."""
    name = " ".join(word for word, weight in field.words if weight == 1)
    sides = [side for side in _SIDES if side.fullmatch(name.removesuffix(" name"))]
    if not sides:
        return [], []
    own, other = sorted(_SIDES, key=lambda side: side is not sides[0])
    return _after(own, scan.text), _after(other, scan.text)


def _after(label: re.Pattern[str], text: str) -> list[Span]:
    """A label begins its line or its cell, and so is not a word of a sentence."""
    labels = (
        e for e in label.finditer(text) if _OPENS.search(text, max(e.start() - 2, 0), e.start())
    )
    found = (_LABELLED.match(text, each.end()) for each in labels)
    return [Span(*each.span(1)) for each in found if each]
