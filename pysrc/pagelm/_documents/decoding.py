"""The one place where a file's bytes become text."""

import codecs
import json

from pagelm._core.errors import InputError

_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
# What Windows and Excel save. Each further candidate, even a Cyrillic or a Chinese one, takes some
# short Western files for its own.
_GUESSES = ("cp1252", "cp932")
# Programs put these labels on any text.
_IDLE_LABELS = ("utf-8", "cp1252")
_AS_IN_WINDOWS = "pagelm-as-in-windows"


def encoding_of(name: str, content: bytes, stated: str | None = None) -> str:
    import chardet  # Here, so that a start does not wait for it.

    encoding = chardet.detect(
        content,
        max_bytes=len(content) + 1,
        include_encodings=("ascii", *_UNICODE, *_GUESSES),
        no_match_encoding=stated,
        compat_names=False,
    )["encoding"]
    if encoding is None:
        raise InputError(
            f"{name} is not text in UTF-8, UTF-16, Windows-1252 or Shift JIS.",
            advice='Save it as UTF-8 ("CSV UTF-8" in Excel).',
        )
    return "utf-8" if encoding == "ascii" else encoding


def decode(name: str, content: bytes, label: str | None = None) -> tuple[str, list[str]]:
    """The text and the notes on it. `label` is the charset that a web page or an e-mail states."""
    stated = _codec(label) if label else None
    is_believed = stated not in _IDLE_LABELS
    encoding = stated if stated and is_believed else encoding_of(name, content, stated)
    text = content.decode(encoding, _AS_IN_WINDOWS).replace("\r\n", "\n").replace("\r", "\n")
    notes = [] if encoding in (stated, *_UNICODE) else [guess_note(encoding)]
    if "\ufffd" in text:
        notes.append("Some characters could not be decoded, and are shown as \ufffd.")
    return text, notes


def guess_note(encoding: str) -> str:
    return f"It is not UTF-8, and was read as {encoding}."


def decode_json(content: bytes) -> str:
    """JSON's first bytes tell its encoding, so a damaged file is refused and never guessed at."""
    return content.decode(json.detect_encoding(content), "surrogatepass")


def _codec(label: str) -> str | None:
    """As in a browser, some labels stand for their supersets."""
    import webencodings

    known = webencodings.lookup(label)
    is_superset = known and known.name not in ("replacement", "utf-16le")
    try:
        return codecs.lookup(known.codec_info.name if is_superset else label).name
    except (LookupError, ValueError):
        return None


def _as_in_windows(error: UnicodeError) -> tuple[str, int]:
    """Japanese mail has characters such as ① and 髙, which Python knows only in Shift JIS."""
    assert isinstance(error, UnicodeDecodeError)
    pair = error.object[error.start : error.start + 2]
    if not error.encoding.startswith(("iso2022_jp", "euc_jp")) or len(pair) < 2:
        return "\ufffd", error.end
    row, cell = ((byte & 0x7F) - 0x21 for byte in pair)
    lead, trail = divmod(row * 94 + cell, 188)
    shifted = [lead + (0x81 if lead < 0x1F else 0xC1), trail + (0x40 if trail < 0x3F else 0x41)]
    return bytes(shifted).decode("cp932", "replace")[0], error.start + 2


codecs.register_error(_AS_IN_WINDOWS, _as_in_windows)
