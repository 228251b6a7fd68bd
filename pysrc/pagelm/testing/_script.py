"""What a scripted reply is made of."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Call:
    """The model calls a tool, natively or through the prompted protocol, whichever is in use.

    Attributes:
        name: The tool's name.
        arguments: Its arguments, which need not be valid.
        id: The id of a native call.

    Example:
        >>> script = ScriptedModel(Call("pay", {"euros": 5}), "It is paid.")
    """

    name: str
    arguments: Any = field(default_factory=dict)
    id: str = "call_1"


@dataclass(frozen=True)
class Fail:
    """The request fails with the browser's error of this name. The default is transient.

    Attributes:
        name: The name of the `DOMException`.
        message: Its message.

    Example:
        >>> script = ScriptedModel(["Half an ans", Fail()], "A whole answer.")
    """

    name: str = "UnknownError"
    message: str = "Other generic failures occurred."


@dataclass(frozen=True)
class Stall:
    """Nothing more comes until `release()` is called.

    Example:
        >>> script = ScriptedModel(["Let me think", Stall(), ". Yes."])
    """


@dataclass(frozen=True)
class Delay:
    """The model waits.

    Attributes:
        seconds: For how long.

    Example:
        >>> script = ScriptedModel([Delay(0.5), "Sorry, I was slow."])
    """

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
