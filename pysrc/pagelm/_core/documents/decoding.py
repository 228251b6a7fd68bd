"""The one place where a file's bytes become text."""

import codecs
import io
import json

from pagelm._core.errors import InputError

# What Windows and Excel save. With more candidates, Western text is taken for Polish or Arabic.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "cp932"]
_WIDE = ("utf_16", "utf_32")
_SUPERSETS = {
    "ascii": "cp1252",
    "iso8859-1": "cp1252",
    "shift_jis": "cp932",
    "gb2312": "gb18030",
    "euc_kr": "cp949",
}
UTF_8 = "utf_8_sig"  # with or without a byte order mark


def open_text(name: str, file: io.BytesIO, declared: str | None = None) -> io.TextIOWrapper:
    """The file as text. Its `encoding` is worth showing unless it is `UTF_8`: it may be a guess.

    `declared` is the charset that a web page or an e-mail states.
    """
    from charset_normalizer import from_bytes  # Here, so that a start does not wait for it.

    content = file.getvalue()
    candidates = ["utf_8", declared] if declared else _ENCODINGS
    # No text is too odd to be read, and a "charset=" in somebody's data says nothing of the file.
    matches = from_bytes(
        content, cp_isolation=candidates, threshold=float("inf"), preemptive_behaviour=False
    )
    # The library ranks by what looks like prose, which would garble valid UTF-8 full of symbols.
    fitting = [encoding for match in matches for encoding in match.could_be_from_charset]
    encoding = UTF_8 if "utf_8" in fitting else next(iter(fitting), None)
    if encoding is None or (b"\0" in content and encoding not in _WIDE):
        raise InputError(
            f"{name} is not text in {declared or 'UTF-8, UTF-16, Windows-1252 or Shift JIS'}.",
            advice='Save it as UTF-8 ("CSV UTF-8" in Excel).',
        )
    return io.TextIOWrapper(file, encoding)


def codec_for(charset: str | None) -> str | None:
    """Python's name for a declared charset. As in a browser, some stand for their supersets."""
    try:
        name = codecs.lookup(charset or "").name
    except (LookupError, ValueError):
        return None
    return _SUPERSETS.get(name, name).replace("-", "_")


def decode_json(content: bytes) -> str:
    """JSON's first bytes tell its encoding, so a damaged file is refused and never guessed at."""
    return content.decode(json.detect_encoding(content), "surrogatepass")
