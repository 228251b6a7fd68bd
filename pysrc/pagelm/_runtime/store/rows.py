"""A conversation as database rows: a header, and a row per record (docs/storage-format.md)."""

import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace

from pagelm._core.errors import ForVisitors, StorageError, about_conversation
from pagelm._core.history.messages import Message
from pagelm._core.history.records import (
    Prompted,
    Record,
    decode_record,
    encode_record,
    format_version,
)

from ..._core.results import ConversationInfo
from .database import Row
from .json_text import dump, load

VERSION = 3  # the newest that this release reads
HEADERS = "conversations"
RECORDS = "records"

_TITLE_LENGTH = 80
_YEAR_9999 = 253_370_764_800
GET_NEWER_VERSION = ForVisitors("Reload the page.", programmer="Reload the page, or update pagelm.")


class NewerVersionError(ValueError):
    pass


@dataclass(frozen=True)
class ConversationHeader:
    # No higher than its records need, so that older releases open all that they can.
    version: int = 1
    title: str = ""
    created: float = field(default_factory=time.time)
    updated: float = field(default_factory=time.time)
    count: int = 0
    # Tells this conversation from an earlier one with the same id.
    token: str = field(default_factory=lambda: uuid.uuid4().hex)

    @classmethod
    def parse(cls, text: str) -> "ConversationHeader":
        data = load(text)
        version = check_version(data)
        match data:
            case {"count": int(count), "token": str(token)} if count >= 0:
                return cls(version, *_title_and_times(data), count, token)
        raise ValueError("it lacks a count or a token")

    @classmethod
    def describing(cls, data: object) -> "ConversationHeader":
        """A new header with the title and times in `data`."""
        return cls(1, *_title_and_times(data))

    def text(self) -> str:
        return dump(vars(self))

    def after(self, record: Record) -> "ConversationHeader":
        title = self.title
        if not title and isinstance(record, Prompted):
            title = title_from(record.message)
        version = max(self.version, format_version(record))
        return replace(
            self, version=version, title=title, updated=time.time(), count=self.count + 1
        )


def _title_and_times(data: object) -> tuple[str, float, float]:
    match data:
        case {
            "title": str(title),
            "created": int() | float() as created,
            "updated": int() | float() as updated,
        } if 0 <= created < _YEAR_9999 and 0 <= updated < _YEAR_9999:
            return title, float(created), float(updated)
    raise ValueError('it needs a "title", and "created" and "updated" in seconds since 1970')


def title_from(prompt: Message) -> str:
    words = prompt.text.split(maxsplit=_TITLE_LENGTH)[:_TITLE_LENGTH]
    return " ".join(words)[:_TITLE_LENGTH].rstrip()


def read_header(id: str, text: str) -> ConversationHeader:
    with reading(id, "its header"):
        return ConversationHeader.parse(text)


def read_info(id: str, text: str) -> ConversationInfo:
    """Never fails, so that a damaged or newer conversation can still be seen and deleted."""
    header = ConversationHeader(created=0.0, updated=0.0, token="")
    with suppress(ValueError):
        header = ConversationHeader.describing(load(text))
    return ConversationInfo(id, header.title or id, header.created, header.updated)


def read_records(id: str, rows: list[Row], start: int, count: int) -> list[Record]:
    """The records from `start` to the header's `count`, all of which `rows` must hold."""
    records = []
    for index in range(start, max(count, start + len(rows))):
        with reading(id, f"record {index}"):
            if index >= count:
                raise ValueError("the header does not count it")
            if index - start >= len(rows) or rows[index - start][0] != (id, index):
                raise ValueError("it is missing")
            records.append(decode_record(load(rows[index - start][1])))
    return records


def record_text(record: Record) -> str:
    """The record's row, or a ValueError if it could not be read back."""
    text = dump(encode_record(record))
    decode_record(load(text))
    return text


@contextmanager
def reading(id: str, part: str) -> Iterator[None]:
    """Turn a ValueError into the StorageError that names the damaged part."""
    try:
        yield
    except NewerVersionError as error:
        raise StorageError(
            about_conversation(id, f"cannot be opened: {error}."), advice=GET_NEWER_VERSION
        ) from None
    except ValueError as error:
        raise StorageError(
            about_conversation(id, f"is damaged at {part}: {error}. Nothing was changed."),
            advice=ForVisitors("Delete it, and import a copy if you have one."),
        ) from None


def check_version(data: object) -> int:
    version = data.get("version") if isinstance(data, dict) else None
    if type(version) is not int or version < 1:
        raise ValueError("it has no format version")
    if version > VERSION:
        raise NewerVersionError(
            f"it has the newer format version {version}, and this pagelm reads version {VERSION}"
        )
    return version
