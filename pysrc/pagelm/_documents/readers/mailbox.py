"""A file of e-mails, one after another (.mbox)."""

import re

# A body's own "From " is not always escaped, but it has no time and no header after it.
SEPARATOR = re.compile(rb"(?m)^From (?:.*\d:\d\d.*|-?\r?)\n(?=[!-9;-~]+:)")
_ESCAPED = re.compile(rb"(?m)^>(?=>*From )")


def messages_in(content: bytes) -> list[bytes]:
    if b"\n" not in content:  # as old Macs wrote it
        content = content.replace(b"\r", b"\n")
    return [_ESCAPED.sub(b"", each) for each in SEPARATOR.split(content) if each.strip()]
