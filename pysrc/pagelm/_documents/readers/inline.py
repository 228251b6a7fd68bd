"""What is set apart by its position in a line: raised digits, and the parts of a formula."""

import re

# It stands at the edges of raised or lowered text until the neighbours are known.
SHIFT = "\x0e"
STRUCK_OUT_NOTE = "Its struck-out text is left out."
HIDDEN_NOTE = "Its hidden text is left out."
_SHIFT_BETWEEN_DIGITS = re.compile(rf"(?<=\d){SHIFT}+(?=\d)")
_ONE_TERM = re.compile(r"[\d.,]*|\w|[^\W\d]+|\([^()]*\)")


def with_digits_apart(text: str) -> str:
    """Or 100 with a raised 2 would be 1002."""
    return _SHIFT_BETWEEN_DIGITS.sub(" ", text).replace(SHIFT, "")


def fraction(above: str, below: str) -> str:
    return f"{SHIFT}{_term(above)}/{_term(below)}{SHIFT}"


def scripted(base: str, lowered: str, raised: str) -> str:
    marks = (f"{mark}{_term(text)}" for mark, text in (("_", lowered), ("^", raised)) if text)
    return f"{base}{''.join(marks)}{SHIFT}"


def root(radicand: str, degree: str) -> str:
    return scripted(_term(radicand), "", f"1/{degree}") if degree else f"√{_term(radicand)}{SHIFT}"


def _term(text: str) -> str:
    text = with_digits_apart(text).strip()
    return text if _ONE_TERM.fullmatch(text) else f"({text})"
