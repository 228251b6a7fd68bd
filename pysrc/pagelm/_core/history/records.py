"""The records of a conversation's log, and their stored form (docs/storage-format.md)."""

import base64
from dataclasses import dataclass
from typing import Any

from .messages import Audio, Image, Message, Part, Text, ToolCall, ToolResult, modality


@dataclass(frozen=True)
class Prompted:
    """A turn begins. Its JSON Schema is kept so that a resumed turn is still validated."""

    message: Message
    schema: Any = None


@dataclass(frozen=True)
class Answered:
    """One complete step of the model."""

    message: Message
    at_limit: bool = False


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


Record = Prompted | Answered | Asked | Approved | Started | Finished | Rewound | Refused


def format_version(record: Record) -> int:
    """The first version of the storage format that has this kind of record."""
    return 2 if isinstance(record, Refused) else 1


def encode_record(record: Record) -> dict[str, Any]:
    match record:
        case Prompted(message, schema):
            return {"type": "prompt", "parts": encode_parts(message), "schema": schema}
        case Answered(message, at_limit):
            return {"type": "step", "parts": encode_parts(message), "at_limit": at_limit}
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


def decode_record(data: object) -> Record:
    """The record that `data` stands for, or a ValueError."""
    match data:
        case {"type": "prompt", "parts": list(parts), "schema": None | bool() | dict() as schema}:
            return Prompted(Message("user", [_decode_part(part) for part in parts]), schema)
        case {"type": "step", "parts": list(parts), "at_limit": bool(at_limit)}:
            return Answered(Message("assistant", [_decode_part(part) for part in parts]), at_limit)
        case {"type": "asked", "call_ids": list(ids)} if all(isinstance(i, str) for i in ids):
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
        case {"type": "refused", "turns": list(turns)} if all(type(n) is int for n in turns):
            return Refused(tuple(turns))
    raise ValueError("it is not a known kind of record, or lacks a field")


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
