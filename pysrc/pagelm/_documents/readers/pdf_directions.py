"""Turns a page's text upright, since pypdf's layout mode finds lines only from left to right.

The page's /Rotate is no help: it says how the page is shown, and not which way its text runs.
"""

import cmath
from collections import Counter
from collections.abc import Iterator
from typing import Any

from pypdf.generic import NumberObject

Operation = tuple[Any, bytes]

_SHOW_TEXT = {b"Tj", b"TJ", b"'", b'"'}
# By the quarter turns to the left that a text has, the matrix that takes them back.
_TURN_BACK = ((1, 0, 0, 1), (0, -1, 1, 0), (-1, 0, 0, -1), (0, 1, -1, 0))


def upright(operations: list[Operation]) -> Iterator[list[Operation]]:
    """For each direction, what draws its text alone. The one that is used most comes first."""
    turns = list(_quarter_turns(operations))
    for turn, _ in Counter(each for each in turns if each is not None).most_common():
        # Outside a q and its Q, layout mode overlooks a change of coordinates.
        layer: list[Operation] = [([], b"q"), (_turning_back(turn), b"cm")]
        for operation, each in zip(operations, turns, strict=True):
            if operation[1] == b"ET":  # pypdf carries the position of an empty text over.
                layer.append((_turning_back(0), b"Tm"))
            if each in (None, turn):
                layer.append(operation)
        yield [*layer, ([], b"Q")]


def _turning_back(turn: int) -> list[NumberObject]:
    return [*map(NumberObject, (*_TURN_BACK[turn], 0, 0))]


def _quarter_turns(operations: list[Operation]) -> Iterator[int | None]:
    """One for each operation, or None if it shows no text. Every Q must have its q."""
    # Directions on the page are complex numbers. `baseline` is in terms of the two axes.
    x_axis, y_axis, baseline, font_size = 1 + 0j, 1j, 1 + 0j, 1.0
    saved = []
    for operands, operator in operations:
        if operator == b"q":
            saved.append((x_axis, y_axis, font_size))
        elif operator == b"Q":
            x_axis, y_axis, font_size = saved.pop()
        elif operator == b"cm" and len(operands) == 6:
            a, b, c, d = map(float, operands[:4])
            x_axis, y_axis = a * x_axis + b * y_axis, c * x_axis + d * y_axis
        elif operator == b"BT":
            baseline = 1 + 0j
        elif operator == b"Tm" and len(operands) == 6:
            baseline = complex(*map(float, operands[:2]))
        elif operator == b"Tf" and len(operands) == 2:
            font_size = float(operands[1])  # A negative one turns the text round.
        if operator in _SHOW_TEXT:
            direction = font_size * (baseline.real * x_axis + baseline.imag * y_axis)
            yield round(cmath.phase(direction) / (cmath.pi / 2)) % 4 if direction else 0
        else:
            yield None
