"""Pictures and scanned PDFs, through the seam for a recognizer. The browser tests run Tesseract."""

import io
import struct

import PIL.Image
import pytest

from pagelm import Box, InputError, RecognizedWord, Span, read_document
from sample_files import drawn, mail, scanned_pdf, written


def receipt(image, languages):
    return [
        RecognizedWord("12.50", 300, 101, 400, 121, confidence=0.5),
        RecognizedWord("Total due", 20, 100, 160, 120),
        RecognizedWord("Cafe", 20, 70, 90, 90),
    ]


def encoded(picture, format, **options):
    picture.save(file := io.BytesIO(), format, **options)
    return file.getvalue()


@pytest.mark.parametrize(
    ("format", "options"),
    [("JPEG", {"progressive": True}), ("PNG", {}), ("WEBP", {}), ("WEBP", {"lossless": True})],
)
async def test_a_picture_is_a_page_with_boxes_and_confidence(format, options, monkeypatch):
    content = encoded(PIL.Image.new("RGB", (500, 200), "white"), format, **options)
    document = await read_document(content, recognizer=receipt)
    assert [line.split() for line in document.split("\n")] == [["Cafe"], ["Total", "due", "12.50"]]
    amount = Span(len(document) - 5, len(document))
    assert [word.confidence for word in document.words_of(amount)] == [0.5]
    (box,) = document.boxes_of(amount)
    assert box == Box(1, *(pytest.approx(edge, abs=0.02) for edge in (0.6, 0.5, 0.8, 0.61)))

    monkeypatch.setattr("pagelm._documents.readers.picture.MAX_PIXELS", 99_999)
    with pytest.raises(InputError, match="too large"):
        await read_document(content, recognizer=receipt)


async def test_a_recognizer_gets_the_picture_as_it_is_shown_and_the_languages():
    exif = PIL.Image.Exif()
    exif[0x0112] = 6
    content = encoded(PIL.Image.new("RGBA", (200, 500)), "PNG", exif=exif)
    given = []

    async def recognizer(image, languages):
        picture = PIL.Image.open(io.BytesIO(image.data))
        given.append((picture.size, picture.getpixel((0, 0)), languages))
        return receipt(image, languages)

    document = await read_document(content, recognizer=recognizer, languages=["de"])
    assert given == [((500, 200), (255, 255, 255), ("de",))]
    assert PIL.Image.open(io.BytesIO((await document.render(1, width=50)).data)).size == (50, 20)


async def test_the_scanned_pages_of_a_pdf_are_recognised_and_a_stamp_is_kept():
    stamp = b"BT /F1 8 Tf 400 20 Td (Scanned with PhoneScan) Tj ET"
    content = scanned_pdf(drawn([["Letter"]]), (written(["x"]), stamp))
    document = await read_document(content, recognizer=receipt)
    assert " ".join(document.split()) == "Letter Cafe Total due 12.50 Scanned with PhoneScan"
    assert document.page_of(Span(document.index("Cafe"), len(document))) == 2
    assert "recognised from a picture, and may have mistakes: 2." in document.notes[0]

    unrecognised = await read_document(content)
    assert "no recognizer was given to read them: 2." in unrecognised.notes[0]


async def test_a_scan_that_its_scanner_has_read_is_not_doubled():
    layer = b"BT 3 Tr /F1 6 Tf 5 821 Td (Cafe) Tj ET"
    document = await read_document(scanned_pdf((written(["x"]), layer)), recognizer=receipt)
    assert document.split() == ["Cafe", "Total", "due", "12.50"]


async def test_an_attached_picture_is_recognised():
    content = bytes(mail(attachments={"receipt.png": encoded(written(["x"]), "PNG")}))
    (attachment,) = (await read_document(content, recognizer=receipt)).attachments
    assert "12.50" in attachment
    assert (await attachment.render(1)).media_type == "image/png"


PNG = encoded(PIL.Image.new("L", (50, 50)), "PNG")


@pytest.mark.parametrize(
    ("content", "recognizer", "cause"),
    [
        (PNG, None, "nothing here recognises text"),
        (scanned_pdf((written(["x"]), b"")), None, "It is a scan"),
        (PNG, lambda *_: [], "no text that could be recognised"),
        (PNG[:16] + struct.pack(">II", 20_000, 20_000), receipt, "400 megapixels"),
        (PNG[:45], receipt, "damaged picture"),
        (b"\xff\xd8\xff\xe0", receipt, "damaged picture"),
        (b"GIF89a", receipt, "Save it as JPEG"),
    ],
    ids=range(7),
)
async def test_a_picture_that_cannot_be_read_says_why(content, recognizer, cause):
    with pytest.raises(InputError, match=cause):
        await read_document(content, recognizer=recognizer)


async def test_mistaken_arguments_are_named():
    with pytest.raises(TypeError, match=r"such as \['de'\]"):
        await read_document(PNG, languages="de")
    with pytest.raises(TypeError, match="RecognizedWord"):
        await read_document(PNG, recognizer=lambda *_: ["Total"])
