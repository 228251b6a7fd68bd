"""A proofreader's answer as changes to the text, so that nothing else of the text can be lost."""

import difflib
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from pagelm._core.results import Change
from pagelm._core.spans import Span

_UNSPACED = "\u0e00-\u0eff\u3041-\u9fff"
_TOKEN = re.compile(
    rf"(?:[^\W{_UNSPACED}]|[\u0300-\u036f\u0900-\u0df3]|(?<=\w)['’](?=\w))+|\S",
)
_PLAIN = str.maketrans("’‘“”", "''\"\"")
_LAYOUT = re.compile(r'[\n*#`•|>"“”]|\A\s*[-–]\s*\Z')
_LINE = re.compile(r"\S(?:[^\n]*\S)?")
# A correction adds or removes a word or two. More is a rewriting, or an answer to the text.
_MOST_WORDS_GAINED = 2
_LEAST_LIKENESS = 0.5
_SMALL_WORD = len("were")
# A line of which the answer lacks more than this was left out, not corrected.
_MOST_LOST = 0.4


class _Hunk(NamedTuple):
    change: Change
    old_words: list[str]
    new_words: list[str]


def changes_between(text: str, answer: str) -> list[Change]:
    """Every difference in words and punctuation."""
    return [hunk.change for hunk in _hunks(text, answer)]


def corrections_in(text: str, answer: str) -> tuple[list[Change], list[Span]]:
    """The differences that are corrections, and the lines that the answer does not account for."""
    changes: list[Change] = []
    lost: set[int] = set()
    # A line with any of these is asked for again.
    void: set[int] = set()
    for hunk in _hunks(text, answer):
        span = hunk.change.span
        if _is_a_correction(text, hunk):
            changes.append(hunk.change)
        elif _ends_a_question(text, hunk.change):
            void.update(range(*span))
        elif hunk.old_words:
            (void if "\n" in text[slice(*span)] else lost).update(range(*span))
    missed = [
        line
        for line in (Span(*match.span()) for match in _LINE.finditer(text))
        if not void.isdisjoint(places := range(*line))
        or len(lost.intersection(places)) > _MOST_LOST * len(places)
    ]
    untouched = {at for line in missed for at in range(line.start - 1, line.end + 1)}
    return [each for each in changes if each.span.start not in untouched], missed


def applied(text: str, changes: Iterable[Change]) -> str:
    pieces, position = [], 0
    for change in changes:
        pieces += [text[position : change.span.start], change.replacement]
        position = change.span.end
    return "".join([*pieces, text[position:]])


def _hunks(text: str, answer: str) -> Iterator[_Hunk]:
    old, new = list(_TOKEN.finditer(text)), list(_TOKEN.finditer(answer))
    olds, news = ([token[0].translate(_PLAIN) for token in side] for side in (old, new))
    matcher = difflib.SequenceMatcher(None, olds, news)
    for kind, first, end, new_first, new_end in matcher.get_opcodes():
        if kind == "equal":
            for at, new_at in zip(
                range(first + 1, end), range(new_first + 1, new_end), strict=True
            ):
                gap = _with_its_gaps(text, old, at, at)
                new_gap = answer[slice(*_with_its_gaps(answer, new, new_at, new_at))]
                # The space of "well ,then" belongs after the comma.
                if {text[slice(*gap)], new_gap} == {"", " "} and "," in olds[at - 1 : at + 1]:
                    yield _Hunk(Change(gap, new_gap), [], [])
            continue
        start, stop = _with_its_gaps(text, old, first, end)
        written = answer[slice(*_with_its_gaps(answer, new, new_first, new_end))]
        change = _narrowed(text, Span(start, stop), _laid_out_as(text[start:stop], written))
        yield _Hunk(change, _words(olds[first:end]), _words(news[new_first:new_end]))


def _with_its_gaps(text: str, tokens: list[re.Match[str]], first: int, end: int) -> Span:
    return Span(
        tokens[first - 1].end() if first else 0,
        tokens[end].start() if end < len(tokens) else len(text),
    )


def _laid_out_as(old: str, new: str) -> str:
    """`new` with the line breaks and indents that are around `old`, and none of its own."""
    lead, trail = old[: len(old) - len(old.lstrip())], old[len(old.rstrip()) :]
    if not old.strip():  # one gap, which an insertion goes before or after
        begins_a_line = "\n" in new[: len(new) - len(new.lstrip())]
        lead, trail = (lead, "") if begins_a_line else ("", trail)
    lead, trail = ("" if gap in (" ", "\xa0") else gap for gap in (lead, trail))
    if not new.strip():
        return lead + trail or " " * bool(new)
    return (lead or " " * new[0].isspace()) + new.strip() + (trail or " " * new[-1].isspace())


def _narrowed(text: str, span: Span, replacement: str) -> Change:
    """Without the gaps that stay as they are."""
    start, end = span
    while start < end and text[start].isspace() and replacement.startswith(text[start]):
        start, replacement = start + 1, replacement[1:]
    while start < end and text[end - 1].isspace() and replacement.endswith(text[end - 1]):
        end, replacement = end - 1, replacement[:-1]
    return Change(Span(start, end), replacement)


def _words(tokens: list[str]) -> list[str]:
    return [token for token in tokens if token[0].isalnum()]


def _ends_a_question(text: str, change: Change) -> bool:
    """The model has answered it."""
    return "?" in text[slice(*change.span)] and "?" not in change.replacement


def _is_kept(words: list[str], others: list[str]) -> bool:
    """Only the small words of grammar may come and go. Others may be joined or split."""
    forms = [each.casefold() for each in (*others, "".join(others))]
    return all(
        len(word) <= _SMALL_WORD or difflib.get_close_matches(word.casefold(), forms)
        for word in words
    )


def _is_a_correction(text: str, hunk: _Hunk) -> bool:
    change, old, new = hunk
    (start, end), replacement = change.span, change.replacement
    written = text[start:end]
    if _LAYOUT.search(written) or _LAYOUT.search(replacement):
        return False
    if not old and not new and re.fullmatch(r"\d?[\d.,]\W*\d", text[max(start - 1, 0) : end + 1]):
        return False  # the marks of 1,250.50
    if re.findall(r"\d+", written) != re.findall(r"\d+", replacement):
        return False
    if abs(len(old) - len(new)) > _MOST_WORDS_GAINED or _ends_a_question(text, change):
        return False
    is_doubled = not new and len(old) == 1 and text[max(start - 40, 0) : end + 40].count(old[0]) > 1
    if len(old) != len(new) and not (is_doubled or (_is_kept(old, new) and _is_kept(new, old))):
        return False
    if not old or not new:
        # At either end of a line, these are a name that was dropped or a remark that was added.
        before, after = text[:start].rstrip(" \t")[-1:], text[end:].lstrip(" \t\r")[:1]
        return not (old or new) or (before not in "\n" and after not in "\n")
    one, other = ("".join(side).casefold() for side in (old, new))
    # "is" and "are" are not alike. But "Hi" for "Dear" is a matter of taste.
    is_grammar = max(len(one), len(other)) <= _SMALL_WORD and not old[0].istitle()
    return is_grammar or difflib.SequenceMatcher(None, one, other).ratio() >= _LEAST_LIKENESS
