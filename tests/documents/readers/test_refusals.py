"""Files that cannot be read, and stopping one that can."""

import asyncio
import math
import random

import pytest

from pagelm import InputError, read_document
from pagelm._documents.readers.pdf import reader as pdf_reader
from pagelm._runtime import waiting
from sample_files import docx, long_pdf, mail, paragraph, pdf, pdf_writer, saved, xlsx, zipped

OLD_OFFICE = b"\xd0\xcf\x11\xe0"


def with_password():
    writer = pdf_writer([["Secret"]])
    writer.encrypt("open sesame", algorithm="RC4-128")
    return saved(writer.write)


def billion_laughs():
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
    xml = f'<!DOCTYPE d [<!ENTITY e0 "ha">{entities}]><d><p><t>&e9;</t></p></d>'
    return zipped({"word/document.xml": xml})


REFUSED = {
    "blank.pdf": (lambda: pdf([], []), "has no text."),
    "secret.pdf": (with_password, "is encrypted"),
    "secret.docx": (lambda: OLD_OFFICE + "EncryptedPackage".encode("utf-16-le"), "is encrypted"),
    "cut.pdf": (lambda: pdf([["Hello"]])[:300], "is a damaged PDF"),
    "cut.docx": (lambda: docx(paragraph("Hello"))[:-30], "is a damaged Word file"),
    "login.pdf": (lambda: b"<html>Please log in", "is damaged, or is not a PDF"),
    "bomb.docx": (lambda: zipped({"word/document.xml": bytes(101 * 2**20)}), "is too large"),
    "laughs.docx": (billion_laughs, "is a damaged Word file"),
    "sparse.xlsx": (lambda: xlsx(Sheet=[[1] * 3000, *[[]] * 999, [1]]), "is too large"),
    "huge.txt": (lambda: bytes(51 * 2**20), "is too large: it has 51.0 MB"),
    "old.doc": (lambda: OLD_OFFICE + bytes(600), "is in an older Office format"),
    "photo.jpg": (lambda: b"\xff\xd8\xff\xe0", "is a picture"),
    "files.zip": (lambda: zipped({"a.txt": "a"}), "is a zip file, but not"),
    "program.exe": (lambda: b"MZ\x90\0\3\0\0\0\4\0\0\0\xff\xff\0", "is not text"),
    "empty.txt": (lambda: b"", "is empty"),
    "blank.docx": (lambda: docx(paragraph(" ")), "has no text"),
}


@pytest.mark.parametrize("name", REFUSED)
async def test_the_error_names_the_file_and_the_cause(name):
    make, cause = REFUSED[name]
    with pytest.raises(InputError) as raised:
        await read_document(make(), name=name)
    assert raised.value.cause.startswith(f"{name} {cause}")


async def test_too_many_pages_are_refused_before_any_is_read(monkeypatch):
    monkeypatch.setattr(pdf_reader, "MAX_PAGES", 2)
    shares = []
    with pytest.raises(InputError, match="it has 3 pages"):
        await read_document(long_pdf(3), on_progress=shares.append)
    assert shares == [0]


async def test_what_is_not_a_file(tmp_path):
    for path in (tmp_path, tmp_path / "missing.pdf", "A text, and not a path.\n" * 500, "a\0b"):
        with pytest.raises(InputError, match="cannot be read"):
            await read_document(path)
    with pytest.raises(TypeError, match="not int"):
        await read_document(7)


@pytest.mark.parametrize(
    "content",
    [
        pdf([["Total", "12.50"]]),
        docx(paragraph("Hello")),
        xlsx(Sheet=[["a", 1]]),
        bytes(mail(html="<p>Hello", attachments={"a.txt": b"a"})),
    ],
    ids=["pdf", "docx", "xlsx", "eml"],
)
async def test_damage_anywhere_gives_a_text_or_an_input_error(content):
    dice = random.Random(0)
    for _ in range(60):
        at = dice.randrange(len(content))
        damaged = content[:at] + dice.randbytes(3) + content[at + dice.choice([0, 3, 200]) :]
        try:
            document = await read_document(damaged, name="damaged")
        except InputError as error:
            assert error.cause.startswith("damaged ")
        else:
            assert document.strip().encode()


async def test_progress_rises_by_pages_and_a_cancel_stops_it(monkeypatch):
    monkeypatch.setattr(waiting, "_SECONDS_BETWEEN_PAUSES", math.inf)  # however fast it reads
    shares = []
    await read_document(long_pdf(4), on_progress=shares.append)
    assert shares == [0, 0.25, 0.5, 0.75, 1]

    def cancel(share):
        shares.append(share)
        if share:
            reading.cancel()

    reading = asyncio.ensure_future(read_document(long_pdf(20), on_progress=cancel))
    await asyncio.wait([reading])
    assert reading.cancelled()
    assert shares[5:] == [0, 0.05]
