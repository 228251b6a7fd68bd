"""What a scripted reply is made of."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Call:
    """The model calls a tool, natively or through the prompted protocol, whichever is in use."""

    name: str
    arguments: Any = field(default_factory=dict)
    id: str = "call_1"


@dataclass(frozen=True)
class Fail:
    """The request fails with the browser's error of this name. The default is transient."""

    name: str = "UnknownError"
    message: str = "Other generic failures occurred."


@dataclass(frozen=True)
class Stall:
    """Nothing more comes until `release()` is called."""


@dataclass(frozen=True)
class Delay:
    seconds: float


Piece = str | Call | Fail | Stall | Delay
# A mapping is said as JSON.
ScriptedReply = Piece | Mapping[str, Any] | Sequence[Piece]


def pieces_of(reply: ScriptedReply) -> list[Piece]:
    if isinstance(reply, Mapping):
        return [json.dumps(reply)]
    pieces = [reply] if isinstance(reply, Piece) else list(reply)
    for piece in pieces:
        if not isinstance(piece, Piece):
            raise TypeError(
                f"A reply is made of text, Call, Fail, Stall and Delay, not {piece!r}. "
                "For a JSON array, pass json.dumps(...)."
            )
    return pieces


def as_prompted(pieces: Sequence[Piece]) -> Iterator[Piece]:
    """The same reply, from a model that has been told about its tools in a prompt."""
    opening, closing = "[", ""
    for piece in pieces:
        if isinstance(piece, Call):
            call = json.dumps({"tool": piece.name, "arguments": piece.arguments})
            yield f"{closing}{opening}{call}"
            opening, closing = ",", ""
        elif isinstance(piece, str):
            yield ("" if closing else f'{opening}{{"text":"') + json.dumps(piece)[1:-1]
            opening, closing = ",", '"}'
        else:
            yield piece
    if opening != "[":
        yield f"{closing}]"
