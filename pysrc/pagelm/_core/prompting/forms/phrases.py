"""Phrases that stand by themselves in a text of short lines, and that commas hold together.

A small model often begins to copy such a phrase halfway through. A value with a comma in it is
seldom meant to be a part of one, so it is widened to the whole.
"""

import re

from pagelm._core.spans import Span

# To the end of a line, unless a comma carries it over. A label's colon or a column's gap ends it.
_PHRASE = re.compile(r"(?:,[ ]*\r?\n(?![^\r\n,]*:)[ ]*|[^\s:]|[ ](?![ ]))+")
_MOST_CHARACTERS = 200


def whole_phrase(text: str, span: Span) -> Span:
    """`span`, widened if it is a part with a comma of something that is not a sentence."""
    if not re.search(r",\D|\D,", text[slice(*span)]):
        return span
    near = max(span.start - _MOST_CHARACTERS, 0), span.end + _MOST_CHARACTERS
    for match in _PHRASE.finditer(text, *near):
        phrase = match[0].strip(" ,\r\n")
        start = match.start() + match[0].index(phrase)
        whole = Span(min(span.start, start), max(span.end, start + len(phrase)))
        if start < span.end and span.start < start + len(phrase) and _is_heading_like(phrase):
            span = whole
    return span


def _is_heading_like(phrase: str) -> bool:
    """A sentence has words in lower case. A script without case gives no such sign."""
    initials = re.findall(r"\b[^\W\d_]", phrase)
    return len(phrase) <= _MOST_CHARACTERS and all(map(str.isupper, initials))
