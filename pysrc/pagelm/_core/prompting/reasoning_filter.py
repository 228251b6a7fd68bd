"""Takes a model's reasoning out of a reply while it streams, wherever the chunks are cut."""

import re

from pagelm._core.history.messages import ToolCall
from pagelm._core.schema import REASONING_MARKS

from .draft import Chunk, Retraction, Verbatim

# A tag such as <analysis> may well be part of what was asked for, so it counts only as the reply's
# first word. These marks are used for nothing else, and count anywhere.
_UNMISTAKABLE = {mark for mark in REASONING_MARKS if re.search(r"think(?!\])|\|", mark)}
# Some chat templates write the opening mark themselves. "<|end|>" ends any message.
_LONE_CLOSERS = {REASONING_MARKS[mark] for mark in _UNMISTAKABLE} - {"<|end|>"}
_MARKS = [*REASONING_MARKS, *_LONE_CLOSERS]
_LONGEST_MARK = max(map(len, _MARKS))
_ANY_CASE = re.IGNORECASE | re.ASCII
_MARK = re.compile("|".join(map(re.escape, _MARKS)), _ANY_CASE)
_BEGINNINGS = {mark[:length] for mark in _MARKS for length in range(1, len(mark) + 1)}
_SENTENCE_END = re.compile(r"(?:[!?…。！？]|(?<!\.[a-z])(?<!\bvs)(?<!\bcf)\.)\Z")  # not "e.g."
_AFTER_A_WORD = re.compile(r"[^\w\r\n{]|[^\x00-\x7f]|\Z")
_TOKEN = re.compile(r'`+|\\["\\]?|[^`\\"\n<\[◁]+|.', re.DOTALL)


class ReasoningFilter:
    """A mark stays in code, in a JSON string, and where it stands as a word inside a sentence.

    Reasoning that is never closed runs to the end of the reply, unless its mark may be a word.
    """

    def __init__(self) -> None:
        self._unread = ""
        self._blank_start: list[str] | None = []  # held back until the reply's first word
        self._closer: re.Pattern[str] | None = None  # set while inside reasoning
        # What follows a mark that may be a word. Only a closing mark shows that it is reasoning.
        self._doubtful: list[Chunk] | None = None
        self._reasoned = False
        self._quote = ""  # what will end the string or the code that the reader is in
        self._last_visible = "\n"
        self._after_space = False
        self._tail = ""  # enough of what was read last to tell whether a sentence has ended

    def feed(self, chunk: Chunk) -> list[Chunk]:
        if not isinstance(chunk, ToolCall | Retraction):
            return self._read(self._unread + chunk, more=True)
        before = self._flush()
        if self._closer:
            if self._doubtful is not None:
                self._doubtful += [Verbatim(self._unread), chunk]
                self._unread = ""
            return before
        self._blank_start, self._quote, self._last_visible = [], "", "\n"
        return [*before, chunk]

    def finish(self) -> list[Chunk]:
        rest = self._flush()
        return [*rest, *self._doubtful, Verbatim(self._unread)] if self._doubtful else rest

    def _flush(self) -> list[Chunk]:
        rest = self._read(self._unread, more=False)
        blanks = "".join(self._blank_start or ())
        return [*rest, blanks] if blanks and not self._reasoned else rest

    def _read(self, text: str, *, more: bool) -> list[Chunk]:
        out: list[Chunk] = []
        kept: list[str] = []
        position = 0
        while position < len(text):
            if self._closer:
                if not (end := self._closer.search(text, position)):
                    passed = text[position:-_LONGEST_MARK]
                    position += len(passed)
                    if self._doubtful is not None:
                        self._doubtful.append(Verbatim(passed))
                    break
                position, self._closer, self._doubtful = end.end(), None, None
                continue
            token = _TOKEN.match(text, position)
            assert token
            if more and self._may_grow(text, token):
                break
            mark = None if self._quote else _MARK.match(text, position)
            if not (mark and self._counts(mark[0].lower(), text[mark.end() : mark.end() + 2])):
                kept.append(self._pass(token[0]))
                position = token.end()
                continue
            position, self._reasoned = mark.end(), True
            if closer := REASONING_MARKS.get(mark[0].lower()):
                self._closer = re.compile(re.escape(closer), _ANY_CASE)
                if self._blank_start is None and _AFTER_A_WORD.match(text, position):
                    self._doubtful = [Verbatim(mark[0])]
            else:
                out, kept = [Retraction()], []
                self._blank_start, self._last_visible = [], "\n"
        self._unread = text[position:]
        return [*out, said] if (said := "".join(kept)) else out

    def _may_grow(self, text: str, token: re.Match[str]) -> bool:
        """Whether what comes next could change how `token` is read."""
        if token[0] == "\\" or token[0][0] == "`":
            return token.end() == len(text) and len(token[0]) < _LONGEST_MARK
        rest = text[token.start() : token.start() + _LONGEST_MARK + 2].lower()
        return not self._quote and (rest in _BEGINNINGS or rest.removesuffix(" ") in _MARKS)

    def _counts(self, mark: str, following: str) -> bool:
        if mark in _LONE_CLOSERS and self._reasoned:
            return False
        if self._blank_start is not None:
            return True
        after = following[:1]
        stands_apart = self._after_space and self._last_visible != "\n" and after in " .,;:)?!"
        between_sentences = after == " " and _SENTENCE_END.search(self._tail.rstrip())
        if mark in _LONE_CLOSERS and after == " " and following.islower():
            return False  # an answer does not begin in the middle of a sentence
        as_a_word = stands_apart and not between_sentences
        return not as_a_word and (mark in _UNMISTAKABLE or mark in _LONE_CLOSERS)

    def _pass(self, token: str) -> str:
        """Note where `token` leaves the reader, and return what to pass on for it."""
        if self._quote:
            if token == self._quote or (token == "\n" and len(self._quote) < 3):
                self._quote = ""
        elif token[0] == "`" or (token == '"' and self._last_visible in "[{:,\n"):
            self._quote = token
        visible = token.rstrip(" \t")
        self._last_visible = visible[-1:] or self._last_visible
        self._after_space = visible != token
        self._tail = re.sub(r"[ \t]+", " ", self._tail + token)[-5:]
        if self._blank_start is None:
            return token
        self._blank_start.append(token)
        if token.isspace():
            return ""
        start, self._blank_start = "".join(self._blank_start), None
        return start.lstrip() if self._reasoned else start
