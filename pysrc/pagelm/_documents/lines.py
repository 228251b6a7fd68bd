"""What each line of a text looks like, which is all that is known of it before a model reads it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

# A quoted cell, as in a CSV file, may have line breaks in it.
_QUOTED_CELL = r'(?<![^,;|\t\r\n])"(?:[^"]|""){0,4000}+"(?![^,;|\t\r\n])'
_LINE = re.compile(rf'((?:{_QUOTED_CELL}|[^\r\n\f"]++|")*+)(?:\r\n?|[\n\f]|\Z)')
_SEPARATORS = {mark: re.compile(re.escape(mark)) for mark in "\t|;"} | {
    " ": re.compile(r"\S {2,}+(?=\S)"),
    ",": re.compile(","),
}
_MARKDOWN_HEADING = re.compile(r"#{1,6}(?= )")
_LABEL = re.compile(r"\W{0,4}([^\W\d]++(?: [^\W\d]++){0,2})\**\s?(?::\**(?:\s|$)|：)")
_AMOUNT = re.compile(r"\d(?<![.:]\d)(?<![.:]\d\d)[.,]\d\d(?:\s?[^\s\d.,]{1,3})?\s*+$")
# Chinese, Japanese and Korean put no space between a number and a word.
_WIDE = "\u2e80-\ud7af"
_TOKEN = re.compile(rf"[,;|\t]|[{_WIDE}]++|[^\s,;|{_WIDE}]++")
_DATE_FIRST = re.compile(r"\d\d?(?:[./-]\d\d?[\s./-]|\.? [^\W\d]{3,9} )|\d{4}-\d\d-")
_LETTER = re.compile(r"[^\W\d]")
_DIGITS = re.compile(r"\d++")
_TOKENS_IN_A_FORM = 8
_SENTENCE_END = re.compile(r"[.!?。！？][\"'”’)]?$")
_RULE = re.compile(r"[\s|:+=_*-]+")
_LIKE_PROSE = re.compile(r"[^\W\d]++[,.]? [^\t|;=]*+")

ENDS_IN_AN_AMOUNT = "amount"
_DATED_AMOUNT = "9 9 amount"  # a row, or a day's heading with its balance
_LABEL_ALONE = ":"


@dataclass(frozen=True, slots=True)
class Line:
    """A line that is not blank.

    Lines that play the same part have the same `form`: "3 March 2026" and "14 May 2026" do, and so
    do "Name: Ann" and "Name: Bo".
    """

    start: int
    text: str
    form: str
    follows_gap: bool
    # If it may be a table's row: what stands between its cells, and how many there are.
    separator: str
    cells: int

    @property
    def indent(self) -> int:
        return len(self.text) - len(self.text.lstrip())

    @property
    def names(self) -> set[str]:
        """Its cells, as the names of columns."""
        return {cell.strip() for cell in self.text.split(self.separator or None)} - {""}

    @property
    def is_dated(self) -> bool:
        return bool(_DATE_FIRST.match(self.text))

    @property
    def is_rule(self) -> bool:
        return bool(_RULE.fullmatch(self.text))

    @property
    def is_labelled(self) -> bool:
        return self.form.endswith(":")

    @property
    def ends_a_sentence(self) -> bool:
        return _ends_a_sentence(self.text)

    @property
    def begins_mid_sentence(self) -> bool:
        goes_on = not self.follows_gap and self.text[0].islower()
        return goes_on and bool(_LIKE_PROSE.fullmatch(self.text))


def lines_of(text: str) -> Iterator[Line]:
    follows_gap = True
    for match in _LINE.finditer(text):
        if has_text := bool((line := match[1]).strip()):
            plain = re.sub(_QUOTED_CELL, "x", line) if '"' in line else line
            yield Line(match.start(), line, _form(plain), follows_gap, *_cells(plain))
        follows_gap = not has_text


def _form(line: str) -> str:
    if heading := _MARKDOWN_HEADING.match(line):
        return heading[0]
    if label := _LABEL.match(line):
        return f"{label[1].casefold()}:" if line[label.end() :].strip() else _LABEL_ALONE
    if _AMOUNT.search(line):
        return _DATED_AMOUNT if _DATE_FIRST.match(line) else ENDS_IN_AN_AMOUNT
    word = "A" if line.isupper() else "a"
    tokens = ["."] if _ends_a_sentence(line) else []
    for match in _TOKEN.finditer(line):
        token = word if _LETTER.search(match[0]) else _DIGITS.sub("9", match[0]).replace(":", ".")
        if [token] != tokens[-1:]:
            tokens.append(token)
        if len(tokens) == _TOKENS_IN_A_FORM:
            break
    return " ".join(tokens)


def _cells(line: str) -> tuple[str, int]:
    counts = ((mark, len(pattern.findall(line)) + 1) for mark, pattern in _SEPARATORS.items())
    return next((each for each in counts if each[1] > 1), ("", 1))


def _ends_a_sentence(line: str) -> bool:
    return bool(_SENTENCE_END.search(line.rstrip()[-2:]))
