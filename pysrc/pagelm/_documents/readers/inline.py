"""What a line shows beyond its typed text: raised digits, formulas and the numbers of lists."""

import re

# It stands at the edges of raised or lowered text until the neighbours are known.
SHIFT = "\x0e"
STRUCK_OUT_NOTE = "Its struck-out text is left out."
HIDDEN_NOTE = "Its hidden text is left out."
_SHIFT_BETWEEN_DIGITS = re.compile(rf"(?<=\d){SHIFT}+(?=\d)")
_ONE_TERM = re.compile(r"[\d.,]*|\w|[^\W\d]+|\([^()]*\)")
_ROMAN = (
    *((1000, "m"), (900, "cm"), (500, "d"), (400, "cd"), (100, "c"), (90, "xc"), (50, "l")),
    *((40, "xl"), (10, "x"), (9, "ix"), (5, "v"), (4, "iv"), (1, "i")),
)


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


def numeral(number: int, form: str) -> str:
    """`form` is as Word or CSS names it. One that is not known here is written in digits."""
    text = "" if form == "none" else f"{number:02}" if form == "decimalZero" else str(number)
    if form.endswith(("Letter", "-alpha", "-latin")) and 0 < number < 800:
        text = chr(ord("a") + (number - 1) % 26) * ((number + 25) // 26)
    elif form.endswith(("Roman", "-roman")) and 0 < number < 4000:
        text = ""
        for worth, letters in _ROMAN:
            times, number = divmod(number, worth)
            text += letters * times
    return text.upper() if form.startswith("upper") else text


def _term(text: str) -> str:
    text = with_digits_apart(text).strip()
    return text if _ONE_TERM.fullmatch(text) else f"({text})"
