"""The records of a conversation's log, and their stored form (docs/storage-format.md)."""

import base64
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeGuard, TypeVar

from .messages import Audio, Image, Message, Part, Text, ToolCall, ToolResult, modality

T = TypeVar("T")


class Cited(NamedTuple):
    document: str  # the id of an `Attached`
    start: int
    end: int


@dataclass(frozen=True)
class Attached:
    """A document that prompts may name. It is stored once, however often it is asked about."""

    id: str
    document: str = field(repr=False)  # as `Document.to_json()` gives it
    original: str | None = field(default=None, repr=False)  # its file, in base64


@dataclass(frozen=True)
class Prompted:
    """A turn begins. Its JSON Schema is kept so that a resumed turn is still validated.

    With the ids of `documents`, it is a question that is answered from them.
    """

    message: Message
    schema: Any = None
    documents: tuple[str, ...] = ()


@dataclass(frozen=True)
class Answered:
    """One complete step of the model."""

    message: Message
    at_limit: bool = False
    citations: tuple[Cited, ...] = ()


@dataclass(frozen=True)
class Asked:
    call_ids: tuple[str, ...]


@dataclass(frozen=True)
class Approved:
    call_id: str


@dataclass(frozen=True)
class Started:
    call_id: str


@dataclass(frozen=True)
class Finished:
    result: ToolResult


@dataclass(frozen=True)
class Rewound:
    """Only the first `keep` messages still count."""

    keep: int


@dataclass(frozen=True)
class Refused:
    """The model would not go on after the turns that begin at the messages `turns`."""

    turns: tuple[int, ...]


@dataclass(frozen=True)
class Failed:
    """An error ended the latest turn before it had an answer."""

    cause: str


Record = (
    Attached
    | Prompted
    | Answered
    | Asked
    | Approved
    | Started
    | Finished
    | Rewound
    | Refused
    | Failed
)


def format_version(record: Record) -> int:
    """The first version of the storage format that has this kind of record."""
    return {Refused: 2, Attached: 3, Failed: 3}.get(type(record), 1)


def encode_record(record: Record) -> dict[str, Any]:
    match record:
        case Attached():
            return {"type": "document", **vars(record)}
        case Prompted(message, schema, documents):
            named = {"documents": list(documents)} if documents else {}
            return {"type": "prompt", "parts": encode_parts(message), "schema": schema, **named}
        case Answered(message, at_limit, citations):
            cited = {"citations": [each._asdict() for each in citations]} if citations else {}
            return {"type": "step", "parts": encode_parts(message), "at_limit": at_limit, **cited}
        case Asked(call_ids):
            return {"type": "asked", "call_ids": list(call_ids)}
        case Approved(call_id):
            return {"type": "approved", "call_id": call_id}
        case Started(call_id):
            return {"type": "started", "call_id": call_id}
        case Finished(result):
            return _encode_part(result)
        case Rewound(keep):
            return {"type": "rewound", "keep": keep}
        case Refused(turns):
            return {"type": "refused", "turns": list(turns)}
        case Failed(cause):
            return {"type": "failed", "cause": cause}


def decode_record(data: object) -> Record:
    """The record that `data` stands for, or a ValueError."""
    match data:
        case {
            "type": "document",
            "id": str(id),
            "document": str(document),
            "original": None | str() as original,
        }:
            return Attached(id, document, original)
        case {
            "type": "prompt",
            "parts": list(parts),
            "schema": None | bool() | dict() as schema,
            **more,
        } if (documents := _listed(str, more.get("documents", []))) is not None:
            message = Message("user", [_decode_part(part) for part in parts])
            return Prompted(message, schema, tuple(documents))
        case {"type": "step", "parts": list(parts), "at_limit": bool(at_limit), **more} if (
            citations := _listed(dict, more.get("citations", []))
        ) is not None:
            message = Message("assistant", [_decode_part(part) for part in parts])
            return Answered(message, at_limit, tuple(map(_decode_citation, citations)))
        case {"type": "asked", "call_ids": ids} if _is_list_of(str, ids):
            return Asked(tuple(ids))
        case {"type": "approved", "call_id": str(call_id)}:
            return Approved(call_id)
        case {"type": "started", "call_id": str(call_id)}:
            return Started(call_id)
        case {
            "type": "result",
            "call_id": str(call_id),
            "name": str(name),
            "value": value,
            "error": None | str() as error,
        }:
            return Finished(ToolResult(call_id, name, value, error))
        case {"type": "rewound", "keep": int(keep)}:
            return Rewound(keep)
        case {"type": "refused", "turns": turns} if _is_list_of(int, turns):
            return Refused(tuple(turns))
        case {"type": "failed", "cause": str(cause)}:
            return Failed(cause)
    raise ValueError("it is not a known kind of record, or lacks a field")


def _listed(kind: type[T], data: object) -> list[T] | None:
    return data if isinstance(data, list) and _is_list_of(kind, data) else None


def _is_list_of(kind: type[T], data: object) -> TypeGuard[list[T]]:
    return isinstance(data, list) and all(type(each) is kind for each in data)


def _decode_citation(data: object) -> Cited:
    match data:
        case {"document": str(document), "start": int(start), "end": int(end)} if 0 <= start <= end:
            return Cited(document, start, end)
    raise ValueError("it holds a citation that names no passage")


def encode_parts(message: Message) -> list[dict[str, Any]]:
    return [_encode_part(part) for part in message.parts]


def _encode_part(part: Part) -> dict[str, Any]:
    match part:
        case Text(text):
            return {"type": "text", "text": text}
        case ToolCall(call_id, name, arguments):
            return {"type": "call", "id": call_id, "name": name, "arguments": arguments}
        case ToolResult(call_id, name, value, error):
            fields = {"call_id": call_id, "name": name, "value": value, "error": error}
            return {"type": "result", **fields}
        case Image() | Audio():
            data = base64.b64encode(part.data).decode("ascii")
            return {"type": modality(part), "media_type": part.media_type, "data": data}


def _decode_part(data: object) -> Part:
    match data:
        case {"type": "text", "text": str(text)}:
            return Text(text)
        case {"type": "call", "id": str(call_id), "name": str(name), "arguments": arguments}:
            return ToolCall(call_id, name, arguments)
        case {"type": "image" | "audio" as kind, "media_type": str(media_type), "data": str(text)}:
            media = Image if kind == "image" else Audio
            return media(base64.b64decode(text, validate=True), media_type)
    raise ValueError("it holds a part of no known kind")
