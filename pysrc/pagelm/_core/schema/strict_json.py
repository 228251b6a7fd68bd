"""JSON text as a value, with nothing repaired and no whole number rounded."""

import json
import math
import re
from decimal import Decimal
from typing import Any

import jiter

from .values import Path, pointer, with_scalars

# A float holds any number of up to 15 digits, unless an exponent takes it out of range.
_MAY_NOT_FIT_A_FLOAT = re.compile(r"[0-9](?:[eE]|[0-9.]{15})")


class NumberTooLargeError(ValueError):
    def __init__(self, path: Path) -> None:
        super().__init__("the number is too large")
        self.pointer = pointer(path)


class _RoundedFraction(float):
    """A number with more digits than a float holds, and the digits themselves."""

    written: str

    def is_integer(self) -> bool:
        """Validation asks this, and 1e-400 is whole only as a float."""
        return False


def as_decimal(number: float) -> Decimal:
    """A number from `strict_json`, with every digit that it was written with."""
    return Decimal(number.written if isinstance(number, _RoundedFraction) else str(number))


def with_decimals(value: Any) -> Any:
    """`value` with a Decimal for each number that has more digits than a float holds."""
    return with_scalars(
        value, lambda each, _: as_decimal(each) if isinstance(each, _RoundedFraction) else each
    )


def exact_json(value: Any) -> str:
    """As `json.dumps`, but a number from `strict_json` keeps every digit."""
    if isinstance(value, dict):
        members = (f"{exact_json(name)}: {exact_json(each)}" for name, each in value.items())
        return "{" + ", ".join(members) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(exact_json, value)) + "]"
    if isinstance(value, _RoundedFraction):
        return value.written
    return json.dumps(value, ensure_ascii=False)


def strict_json(text: str, *, partial: bool = False) -> Any:
    """The value that `text` is, or with `partial` begins; or a ValueError."""
    careful = bool(_MAY_NOT_FIT_A_FLOAT.search(text))
    value = jiter.from_json(
        encoded(text),
        allow_inf_nan=False,
        catch_duplicate_keys=not partial,
        partial_mode="trailing-strings" if partial else "off",
        float_mode="lossless-float" if careful else "float",
    )
    return with_scalars(value, _number) if careful else value


def encoded(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")  # jiter then refuses half a character


def _number(value: Any, path: Path) -> Any:
    if not isinstance(value, jiter.LosslessFloat):
        return value
    written = bytes(value).decode()
    number = float(written)
    if math.isinf(number):
        raise NumberTooLargeError(path)
    if number == 0:  # its exponent may be beyond even Decimal
        return _rounded(written) if re.match("[-0.]*[1-9]", written) else number
    exact = Decimal(written)
    if exact == Decimal(repr(number)):
        return number
    return int(exact) if exact == int(exact) else _rounded(written)


def _rounded(written: str) -> float:
    number = _RoundedFraction(written)
    number.written = written
    return number
