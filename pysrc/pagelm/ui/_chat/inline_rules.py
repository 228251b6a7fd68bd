"""Where models write Markdown otherwise than CommonMark reads it."""

import re
import unicodedata

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline, emphasis, strikethrough

_LINE_BREAK = re.compile(r"<br ?/?>[ \t]*\n?", re.IGNORECASE)
# Each is matched against a run of stars, with the character on either side of it.
_TERM = r"\wα-ωΔ²³½√"
_OPERATOR = re.compile(rf"[{_TERM})\]%](?:\*[{_TERM}(]|\*\*[\d(])|[\d)]\*\*\w", re.ASCII)
_BETWEEN_NUMBERS = re.compile(r"[\d)]\*\*?\d|\d\*\(", re.ASCII)
_PYTHON_NAME = re.compile(r"__[a-z]++__(?=\(|\.[a-z])")
# Brackets two deep at most. The parser's own search is quadratic.
_PLAIN = r"[^\[\]\\`]++|\\.|`[^`]{0,200}+`|`"
_LABEL = re.compile(rf"!?\[(?:{_PLAIN}|\[(?:{_PLAIN})*+\])*+\]", re.DOTALL)
_OPENERS = re.compile(r"!?\[(?:\[*(?=\[\[))?")


def add_inline_rules(parser: MarkdownIt) -> None:
    parser.inline.ruler.before("strikethrough", "marks", _marks)
    parser.inline.ruler.before("emphasis", "python_name", _python_name)
    parser.inline.ruler.before("link", "brackets", _brackets)
    parser.inline.ruler.before("autolink", "br", _line_break)


def _marks(state: StateInline, silent: bool) -> bool:
    start, known = state.pos, len(state.delimiters)
    if state.src[start] not in "*~" or not (
        emphasis.tokenize(state, silent) or strikethrough.tokenize(state, silent)
    ):
        return False
    before = state.src[start - 1] if start else " "
    after = state.src[state.pos] if state.pos < state.posMax else " "
    run = before + state.src[start : state.pos] + after
    for delimiter in state.delimiters[known:]:
        if _OPERATOR.fullmatch(run):  # 2*3*4 keeps its stars
            delimiter.open = False
            delimiter.close &= not _BETWEEN_NUMBERS.fullmatch(run)
        elif _is_wide(before) or _is_wide(after):
            # These scripts put no space beside punctuation, which CommonMark counts on.
            delimiter.open |= not after.isspace() and not _ends(after)
            delimiter.close |= not before.isspace() and not _begins(before)
    return True


def _python_name(state: StateInline, silent: bool) -> bool:
    """`__init__.py` keeps its underscores."""
    if not (found := _PYTHON_NAME.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        state.pending += found[0]
    state.pos = found.end()
    return True


def _brackets(state: StateInline, silent: bool) -> bool:
    """Those that cannot begin a link are text."""
    found = _OPENERS.match(state.src, state.pos, state.posMax)
    if not found or silent or _LABEL.match(state.src, state.pos, state.posMax):
        return False
    state.pending += found[0]
    state.pos = found.end()
    return True


def _line_break(state: StateInline, silent: bool) -> bool:
    """A table's cell has no other way to break a line."""
    if not (found := _LINE_BREAK.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        state.push("hardbreak", "br", 0)
    state.pos = found.end()
    return True


def _is_wide(character: str) -> bool:
    return unicodedata.east_asian_width(character) in ("W", "F", "H")


def _begins(character: str) -> bool:
    return unicodedata.category(character) in ("Ps", "Pi")


def _ends(character: str) -> bool:
    return unicodedata.category(character) in ("Pe", "Pf") or character in "。、，：；！？"
