"""Small PDFs, Word files, workbooks and e-mails, made when a test needs them."""

import io
import zipfile
from email.message import EmailMessage

import openpyxl
import PIL.Image
import PIL.ImageDraw
import PIL.ImageFont
import PIL.ImageOps
from pypdf import PdfWriter
from pypdf.generic import ContentStream, DictionaryObject, NameObject, NumberObject, StreamObject

_WORD = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
_COMPATIBILITY = "http://schemas.openxmlformats.org/markup-compatibility/2006"


def saved(save):
    file = io.BytesIO()
    save(file)
    return file.getvalue()


def named(**entries):
    """A PDF dictionary. Strings become names."""
    return DictionaryObject(
        {
            NameObject(f"/{key}"): NameObject(f"/{value}") if type(value) is str else value
            for key, value in entries.items()
        }
    )


def drawn(rows):
    """Column by column, as some programs do, so that only the positions show the rows."""
    cells = sorted((x, y, cell) for y, row in enumerate(rows) for x, cell in enumerate(row))
    return b"\n".join(
        b"BT /F1 10 Tf %d %d Td <%s> Tj ET"
        % (50 + 160 * x, 800 - 14 * y, cell.encode("cp1252").hex().encode())
        for x, y, cell in cells
    )


def pdf_writer(*pages):
    """Each page is a list of rows of cells, or its content stream."""
    writer = PdfWriter()
    font = named(Type="Font", Subtype="Type1", BaseFont="Helvetica", Encoding="WinAnsiEncoding")
    for content in pages:
        page, stream = writer.add_blank_page(595, 842), ContentStream(None, writer)
        stream.set_data(content if isinstance(content, bytes) else drawn(content))
        page[NameObject("/Resources")] = named(Font=named(F1=font))
        page.replace_contents(stream)
    return writer


def pdf(*pages):
    return saved(pdf_writer(*pages).write)


def written(lines, size=32):
    """A picture of them. A tab moves to the right half."""
    picture = PIL.Image.new("L", (26 * size, (len(lines) + 4) * size * 3 // 2), "white")
    pen, font = PIL.ImageDraw.Draw(picture), PIL.ImageFont.load_default(size)
    for y, line in enumerate(lines, 2):
        for x, cell in enumerate(line.split("\t")):
            pen.text(((2 + 16 * x) * size, y * size * 3 // 2), cell, "black", font)
    return picture


def scanned_pdf(*pages):
    """A page is as for `pdf_writer`, or a grey picture that fills it and what is drawn on that."""
    scan = b"q 595 0 0 842 0 0 cm /Scan Do Q "
    writer = pdf_writer(*(scan + each[1] if isinstance(each, tuple) else each for each in pages))
    for page, each in zip(writer.pages, pages, strict=True):
        if isinstance(each, tuple):
            paper, image = PIL.ImageOps.pad(each[0], (1190, 1684), color="white"), StreamObject()
            image.set_data(paper.tobytes())
            width, height, bits = map(NumberObject, (*paper.size, 8))
            image.update(named(Subtype="Image", ColorSpace="DeviceGray", BitsPerComponent=bits))
            image.update(named(Width=width, Height=height))
            stored = writer._add_object(image.flate_encode())
            page["/Resources"][NameObject("/XObject")] = named(Scan=stored)
    return saved(writer.write)


def long_pdf(pages):
    rows = [[f"Item {row} of the order", f"{row} pieces", f"{row * 3}.50"] for row in range(50)]
    return pdf(*([[f"Page {number}"], *rows] for number in range(1, pages + 1)))


def zipped(members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def paragraph(text, properties=""):
    return f"<w:p><w:pPr>{properties}</w:pPr><w:r><w:t>{text}</w:t></w:r></w:p>"


def word_table(*rows):
    cells = ("".join(f"<w:tc>{paragraph(cell)}</w:tc>" for cell in row) for row in rows)
    return f"<w:tbl>{''.join(f'<w:tr>{row}</w:tr>' for row in cells)}</w:tbl>"


def docx(body, **other_parts):
    parts = {"document": f"<w:body>{body}</w:body>", **other_parts}
    spaces = f'xmlns:w="{_WORD}" xmlns:mc="{_COMPATIBILITY}"'
    return zipped(
        {f"word/{name}.xml": f"<w:{name} {spaces}>{xml}</w:{name}>" for name, xml in parts.items()}
    )


def xlsx(**sheets):
    """A cell is a value, or a value and its number format."""
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for y, row in enumerate(rows, 1):
            for x, cell in enumerate(row, 1):
                if isinstance(cell, tuple):
                    sheet.cell(y, x, cell[0]).number_format = cell[1]
                elif cell is not None:
                    sheet.cell(y, x, cell)
    return saved(book.save)


def mail(text="Hello", *, html=None, subject="Invoice", charset="utf-8", attachments=None):
    message = EmailMessage()
    message["From"], message["Subject"] = "Jürgen <j@example.com>", subject
    message.set_content(text, charset=charset)
    if html:
        message.add_alternative(html, subtype="html", charset=charset, cte="base64")
    for name, content in (attachments or {}).items():
        if isinstance(content, EmailMessage):
            message.add_attachment(content, filename=name)
        else:
            message.add_attachment(content, "application", "octet-stream", filename=name)
    return message
