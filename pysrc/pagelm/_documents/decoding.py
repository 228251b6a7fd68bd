"""The one place where a file's bytes become text."""

import codecs
import io
import json

from pagelm._core.errors import InputError

# What Windows and Excel save. With more candidates, Western text is taken for Polish or Arabic.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "cp932"]
_WIDE = ("utf_16", "utf_32")
# Text in these may be valid UTF-8 too, and mean something else.
_LIKE_UTF_8 = ("iso2022", "hz", "utf_7", *_WIDE)
_SAMPLE_BYTES = 16 * 1024
_SUPERSETS = {
    "ascii": "cp1252",
    "iso8859-1": "cp1252",
    "shift_jis": "cp932",
    "gb2312": "gb18030",
    "euc_kr": "cp949",
}
UTF_8 = "utf_8_sig"  # with or without a byte order mark


def open_text(name: str, file: io.BytesIO, declared: str | None = None) -> io.TextIOWrapper:
    """The file as text. Its `encoding` may be a guess, which `notes_on` puts into words.

    `declared` is the charset that a web page or an e-mail states.
    """
    from charset_normalizer import from_bytes  # Here, so that a start does not wait for it.

    content = file.getvalue()
    candidates = _ENCODINGS
    if declared:
        candidates = [declared] if declared.startswith(_LIKE_UTF_8) else ["utf_8", declared]
    # No text is too odd to be read, and a "charset=" in somebody's data says nothing of the file.
    matches = from_bytes(
        content,
        cp_isolation=candidates,
        threshold=float("inf"),
        preemptive_behaviour=False,
        # Of several samples, the last is a few stray bytes, whose score outweighs all the rest.
        steps=1,
        chunk_size=_SAMPLE_BYTES,
    )
    # A lone £ or ° scores the same in Shift JIS, and the sort is stable.
    ranked = sorted(sorted(matches, key=lambda match: match.encoding != "cp1252"))
    # The library ranks by what looks like prose, which would garble valid UTF-8 full of symbols.
    fitting = [encoding for match in ranked for encoding in match.could_be_from_charset]
    encoding = UTF_8 if "utf_8" in fitting else next(iter(fitting), None)
    if encoding is None or (b"\0" in content and not encoding.startswith(_WIDE)):
        raise InputError(
            f"{name} is not text in {declared or 'UTF-8, UTF-16, Windows-1252 or Shift JIS'}.",
            advice='Save it as UTF-8 ("CSV UTF-8" in Excel).',
        )
    return io.TextIOWrapper(file, encoding)


def notes_on(opened: io.TextIOWrapper, declared: str | None) -> tuple[str, ...]:
    """What to tell the user, if the encoding was a guess."""
    is_guess = not declared and opened.encoding not in (UTF_8, *_WIDE)
    return (f"It is not UTF-8, and was read as {opened.encoding}.",) if is_guess else ()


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
