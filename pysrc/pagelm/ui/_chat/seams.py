"""Cuts a long Markdown block in two that read the same, and sews their markup together again."""

import re
from collections.abc import Callable
from typing import NamedTuple

from markdown_it.token import Token

# Past this many characters, an unfinished block is cut, and goes on in an element of its own.
LONG_BLOCK = 1000
_QUOTE_SEAM = '</blockquote>\n<blockquote class="continued">\n'
_SEAM = re.compile(
    r'</[uo]l>\n<[uo]l[^>]* class="continued">\n'
    r'|</tbody>\n</table>\n<table class="continued".*?<tbody>\n'
    r'|</code></pre>\n<pre><code class="continued[^>]*>'
    r'|</p>\n<p class="continued">',
    re.DOTALL,
)
_BETWEEN_WORDS = re.compile(r"(?:(?<=[\w.,]) |(?<=[。、，]))(?=[^\W\d_])")
_MARKERS = re.compile(r"(?:[> ]|(?:[-+*]|\d+[.)])(?=\s))*")


class Halves(NamedTuple):
    first: str
    second: str
    continued: int  # how many of the elements that `second` opens were open already
    exact: bool  # whether `sew` gives the markup of the whole


def sew(markup: str) -> str:
    while _QUOTE_SEAM in markup:
        markup = markup.replace(_QUOTE_SEAM, "")
    return _SEAM.sub("", markup)


def cut(
    source: str, tokens: list[Token], starts: list[int], inline: Callable[[str], str]
) -> Halves | None:
    """`tokens` are the blocks that have surely begun, and `starts` say where each line does."""
    markers, exact = "", True
    for depth, token in enumerate(tokens):  # down through what has one child
        assert token.map
        begin, end = starts[token.map[0]], starts[token.map[1]]
        lead = _MARKERS.match(source, begin)
        assert lead
        indent = re.sub(r"[^>]", " ", lead[0])
        level = depth + (2 if token.tag == "table" else 1)
        rows = [starts[each.map[0]] for each in tokens if each.map and each.level == level]
        if token.tag == "p":
            if not (gap := _gap(source, end, inline)):
                return None
            first = source[: gap.start()] + gap[0].replace(" ", "&#32;")
            return Halves(first, markers + indent + source[gap.end() :], depth + 1, exact)
        if token.type == "fence" and token.map[1] - token.map[0] > 3:
            at = starts[token.map[1] - 2]
            markers += indent + source[lead.end() : starts[token.map[0] + 1]]
        elif token.tag in ("ul", "ol", "table") and len(rows) > 3:
            at = rows[-2]  # The gap between two rows tells whether a list is loose.
            markers += source[begin : rows[1]] if token.tag == "table" else ""
        elif token.tag in ("blockquote", "ul", "ol", "li"):
            if token.tag != "blockquote":
                if len(source) < 2 * LONG_BLOCK:  # More rows may yet come, for an exact cut.
                    return None
                exact = False
            markers += lead[0].rstrip() + "\n" if token.tag == "li" else ""
            if len(rows) < 2:
                continue
            at = rows[-1]
        else:
            return None
        return Halves(source[:at], markers + source[at:], depth + 1, exact)
    return None


def cut_anywhere(source: str, tokens: list[Token], starts: list[int]) -> Halves | None:
    """For a block with no good place, such as one line of JSON. The halves are only a preview."""
    if len(source) < 3 * LONG_BLOCK:
        return None
    at = len(source) - LONG_BLOCK // 4
    at = source.rfind("\n", at - LONG_BLOCK // 4, at) + 1 or at
    blocks = [token for token in tokens if token.map and starts[token.map[0]] < at]
    opening = ""
    if blocks and not blocks[-1].level:
        if blocks[-1].type == "fence":
            opening = f"{blocks[-1].markup}\n"
        elif blocks[-1].type == "code_block" and at not in starts:
            opening = "    "
    return Halves(source[:at], opening + source[at:], 1, exact=False)


def _gap(source: str, end: int, inline: Callable[[str], str]) -> re.Match[str] | None:
    """A place between words well before `end`, unless emphasis, code or a link runs across it."""
    gap = _BETWEEN_WORDS.search(source, end - LONG_BLOCK // 2, end - LONG_BLOCK // 3)
    apart = gap and inline(source[: gap.end()]) + inline(source[gap.end() :])
    return gap if apart and apart == inline(source) else None
