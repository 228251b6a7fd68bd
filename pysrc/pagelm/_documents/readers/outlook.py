"""An Outlook message (.msg) as the e-mail that it stands for."""

import datetime
import email.policy
import email.utils
import io
import struct
from email.header import Header
from email.message import EmailMessage
from typing import Any

import olefile
from compressed_rtf import decompress
from striprtf.striprtf import rtf_to_text

from pagelm._documents.decoding import decode

from .limits import MAX_NESTING

# The numbers of its properties, from [MS-OXPROPS].
_SUBJECT, _SENT, _RECEIVED = 0x0037, 0x0039, 0x0E06
_SENDER, _SENDER_ADDRESSES = 0x0C1A, (0x5D01, 0x0C1F)
_RECIPIENT, _RECIPIENT_ADDRESSES, _RECIPIENT_KIND = 0x3001, (0x39FE, 0x3003), 0x0C15
# By the kind of recipient, the header and the property that has only the names.
_LISTS = {1: ("To", 0x0E04), 2: ("Cc", 0x0E03), 3: ("Bcc", 0x0E02)}
_PLAIN, _RTF, _HTML = 0x1000, 0x1009, 0x1013
_CODE_PAGE, _HTML_CODE_PAGE = 0x3FFD, 0x3FDE
_FILE, _FILE_NAMES, _FILE_TYPE, _CONTENT_ID = 0x3701, (0x3707, 0x3704, 0x3001), 0x370E, 0x3712
_UNICODE, _EIGHT_BIT, _BINARY, _OBJECT = 0x001F, 0x001E, 0x0102, 0x000D
# The rest of Windows' code pages are "cp" and the number.
_CHARSETS = {
    65001: "utf-8",
    20127: "us-ascii",
    20866: "koi8-r",
    21866: "koi8-u",
    54936: "gb18030",
    50220: "iso-2022-jp",
    50221: "iso-2022-jp",
    51932: "euc-jp",
    51949: "euc-kr",
    **{28590 + part: f"iso-8859-{part}" for part in range(1, 16)},
}


def as_mail(name: str, content: bytes) -> bytes:
    with olefile.OleFileIO(io.BytesIO(content)) as file:
        message = _message(_Item(name, file, file.root, [], 32))
    return message.as_bytes(policy=email.policy.default.clone(refold_source="none"))


class _Item:
    """A message, a recipient or an attachment. Its numbers begin after `header` bytes."""

    def __init__(self, name: str, file: Any, folder: Any, path: list[str], header: int) -> None:
        self.path = path
        self._name, self._file = name, file
        self._entries = {each.name.upper(): each for each in folder.kids}
        table = self._stream("__properties_version1.0")[header:]
        entries = struct.iter_unpack("<HH4xQ", table[: len(table) // 16 * 16])
        self.numbers: dict[int, int] = {number: value for _, number, value in entries}
        self.charset = self.charset_in(_CODE_PAGE) or self.charset_in(_HTML_CODE_PAGE)

    def charset_in(self, number: int) -> str | None:
        page = self.numbers.get(number, 0) & 0xFFFF
        return _CHARSETS.get(page, f"cp{page}") if page else None

    def binary(self, number: int, kind: int = _BINARY) -> bytes:
        return self._stream(f"__substg1.0_{number:04X}{kind:04X}")

    def text(self, *numbers: int) -> str:
        """The first of these properties that it has."""
        for number in numbers:
            if wide := self.binary(number, _UNICODE):
                return wide.decode("utf-16-le", "replace").rstrip("\0")
            if narrow := self.binary(number, _EIGHT_BIT).rstrip(b"\0"):
                return decode(self._name, narrow, self.charset)[0]
        return ""

    def items(self, prefix: str, header: int = 8) -> list["_Item"]:
        keys = sorted(key for key in self._entries if key.startswith(prefix.upper()))
        found = [
            _Item(self._name, self._file, self._entries[key], [*self.path, key], header)
            for key in keys
        ]
        for item in found:
            item.charset = item.charset or self.charset
        return found

    def _stream(self, name: str) -> bytes:
        if name.upper() not in self._entries:
            return b""
        return bytes(self._file.openstream([*self.path, name]).read())


def _message(item: _Item) -> EmailMessage:
    message = EmailMessage()
    for key, value in _headers(item).items():
        if value:  # Encoded, or the parser of addresses would drop those that are not standard.
            message.set_raw(key, Header(" ".join(value.split()), "utf-8").encode(maxlinelen=0))
    html, plain = item.binary(_HTML), item.text(_PLAIN)
    charset = item.charset_in(_HTML_CODE_PAGE)
    if not html:
        html, charset = item.text(_HTML).encode(), "utf-8"
    if not (html or plain.strip()) and (rtf := item.binary(_RTF)):
        plain = rtf_text(decompress(rtf))
    message.set_content(plain, cte="base64")
    if html:
        message.add_alternative(html, "text", "html", params={"charset": charset or ""})
    for attached in item.items("__attach_"):
        name = " ".join(attached.text(*_FILE_NAMES).split()) or None
        inner = attached.items(f"__substg1.0_{_FILE:04X}{_OBJECT:04X}", 24)
        if inner and inner[0].numbers and len(item.path) <= 2 * MAX_NESTING:
            message.add_attachment(_message(inner[0]), filename=f"{name or 'message'}.eml")
        elif attached.text(_CONTENT_ID) and attached.text(_FILE_TYPE).startswith("image/"):
            shown: dict[str, Any] = {"disposition": "inline", "cid": "<picture>", "filename": name}
            message.add_attachment(attached.binary(_FILE), "image", "unknown", **shown)
        else:
            file = attached.binary(_FILE)
            message.add_attachment(file, "application", "octet-stream", filename=name)
    return message


def rtf_text(content: bytes) -> str:
    text: str = rtf_to_text(content.decode("latin-1"), errors="replace")  # type: ignore[no-untyped-call]
    return text.replace("\0", "")


def _headers(item: _Item) -> dict[str, str]:
    headers = {"From": _person(item.text(_SENDER), item.text(*_SENDER_ADDRESSES))}
    recipients = item.items("__recip_")
    for kind, (key, names) in _LISTS.items():
        people = (each for each in recipients if each.numbers.get(_RECIPIENT_KIND, 1) & 3 == kind)
        listed = (_person(p.text(_RECIPIENT), p.text(*_RECIPIENT_ADDRESSES)) for p in people)
        headers[key] = ", ".join(listed) or item.text(names)
    if ticks := item.numbers.get(_SENT) or item.numbers.get(_RECEIVED):
        since_1601 = datetime.timedelta(microseconds=ticks // 10)
        sent = datetime.datetime(1601, 1, 1, tzinfo=datetime.UTC) + since_1601
        headers["Date"] = email.utils.format_datetime(sent)
    return headers | {"Subject": item.text(_SUBJECT)}


def _person(name: str, address: str) -> str:
    return f"{name} <{address}>" if "@" in address and name != address else name or address
