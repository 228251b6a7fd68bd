"""The documents that a visitor may choose or drop, and what came in them."""

from functools import partial

from pagelm import Document, InputError
from pagelm._browser.files import Caller, load_library, off_the_page
from pagelm._documents.decoding import encoding_of
from pagelm._documents.decoding import guess_note as guess_note
from pagelm._documents.document import cell_text as cell_text

DOCUMENT_FILES = (
    "text/*,.md,.eml,.msg,.mbox,.pdf,.docx,.xlsx,.htm,.html,image/jpeg,image/png,image/webp"
)
_MOST_CHARACTERS_IN_A_BOX = 5_000_000


def for_a_box(document: Document) -> Document:
    """Its text, followed by that of an e-mail's attachments."""
    if document.attachments:
        found = with_attachments(document, document.name)
        parts = [(name, each) for name, each in found if isinstance(each, Document)]
        texts = [parts[0][1].text, *(f"# {name}\n\n{each.text}" for name, each in parts[1:])]
        notes = tuple(note for _, each in parts for note in each.notes)
        document = Document("\n\n".join(texts), document.name, notes=notes)
    if len(document) > _MOST_CHARACTERS_IN_A_BOX:
        raise InputError(
            f"{document.name} is over the limit of {_MOST_CHARACTERS_IN_A_BOX:,} characters.",
            advice="Split it up.",
        )
    return document


def with_attachments(document: Document, name: str) -> list[tuple[str, Document | InputError]]:
    """The document, or a mailbox's e-mails, and all that came in them, read or not.

    Each has the names that lead to it.
    """
    found: list[tuple[str, Document | InputError]] = [] if document.messages else [(name, document)]
    for each in document.messages or document.attachments:
        found += with_attachments(each, f"{name} / {each.name}")
    return found + [(f"{name} / {inner}", error) for inner, error in document.unread]


async def find_encoding(name: str, content: bytes) -> str:
    return await off_the_page("read", name, partial(_encoding_of, name, content), Caller())


async def _encoding_of(name: str, content: bytes, _: Caller) -> str:
    return encoding_of(name, content)


async def load_workbook_library() -> None:
    await load_library("openpyxl")
