"""A conversation as one JSON file (docs/storage-format.md)."""

import base64
from dataclasses import dataclass, replace

from pagelm._core.history.log import Log
from pagelm._core.history.messages import ToolResult
from pagelm._core.history.outcomes import EXPORTED_RUNNING
from pagelm._core.history.records import (
    Answered,
    Asked,
    Attached,
    Finished,
    Record,
    Rewound,
    decode_record,
    encode_record,
    format_version,
)
from pagelm._core.history.shown import shown_records
from pagelm._documents.decoding import decode_json
from pagelm._documents.document import Document

from ..._core.errors import StorageError
from .json_text import MAX_DEPTH, dump, load
from .rows import (
    GET_NEWER_VERSION,
    ConversationHeader,
    NewerVersionError,
    check_version,
    reading,
)

FORMAT = "pagelm-conversation"


@dataclass(frozen=True)
class Imported:
    id: str
    header: ConversationHeader
    rows: list[str]


def write_file(id: str, header: ConversationHeader, records: list[Record], *, dropped: bool) -> str:
    log = Log()
    for index, record in enumerate(records):
        with reading(id, f"record {index}"):
            log.apply(record)
    if not dropped and any(isinstance(record, Rewound) for record in records):
        records = shown_records(records)
    document = {
        "format": FORMAT,
        "version": max(map(format_version, records), default=1),
        "id": id,
        "title": header.title,
        "created": header.created,
        "updated": header.updated,
        "records": [encode_record(record) for record in records],
    }
    with reading(id, "one of its records"):
        return dump(document, indent=1) + "\n"


def read_file(content: str | bytes) -> Imported:
    if not isinstance(content, str | bytes | bytearray):
        raise TypeError(f"Import the file's text or bytes, not a {type(content).__name__}.")
    try:
        # The document and its list of records are two more levels.
        return _read_document(load(_decoded(content), max_depth=MAX_DEPTH + 2))
    except ValueError as error:
        advice = GET_NEWER_VERSION if isinstance(error, NewerVersionError) else ""
        raise StorageError(f"The file was not imported: {error}.", advice=advice) from None
    except MemoryError:
        raise StorageError("The file was not imported: it does not fit in memory.") from None


def _decoded(content: str | bytes) -> str:
    if isinstance(content, str):
        return content.removeprefix("\ufeff")
    try:
        return decode_json(content)
    except UnicodeDecodeError as error:
        raise ValueError(f"it is not JSON in UTF-8 or UTF-16 ({error})") from None


def _read_document(data: object) -> Imported:
    if not isinstance(data, dict) or data.get("format") != FORMAT:
        raise ValueError(f'it lacks "format": "{FORMAT}". Choose a file that pagelm exported')
    check_version(data)
    header = ConversationHeader.describing(data)
    id, items = data.get("id"), data.get("records")
    if not (id and isinstance(id, str) and isinstance(items, list)):
        raise ValueError('it needs an "id" and a list of "records"')
    log, rows, version = Log(), [], 1
    lengths: dict[str, int] = {}
    for index, item in enumerate(items):
        try:
            record = decode_record(item)
            log.apply(record)
            _check_documents(record, lengths)
            version = max(version, format_version(record))
            rows.append(dump(encode_record(record)))
        except ValueError as error:
            raise ValueError(f"record {index} is damaged: {error}") from None
    rows += [dump(encode_record(record)) for record in _withdraw_approvals(log)]
    return Imported(id, replace(header, version=version, count=len(rows)), rows)


def _check_documents(record: Record, lengths: dict[str, int]) -> None:
    if isinstance(record, Attached):
        base64.b64decode(record.original or "", validate=True)
        lengths[record.id] = len(Document.from_json(record.document))
    elif isinstance(record, Answered) and any(end > lengths[id] for id, _, end in record.citations):
        raise ValueError("it cites a passage that its document does not have")


def _withdraw_approvals(log: Log) -> list[Record]:
    """Anyone can write "approved" in a file, so no approval in one may lead to a run."""
    records: list[Record] = []
    for state in log.open_calls:
        call = state.call
        if state.approved and state.started:
            records.append(Finished(ToolResult(call.id, call.name, error=EXPORTED_RUNNING)))
        elif state.approved:
            records.append(Asked((call.id,)))
    return records
