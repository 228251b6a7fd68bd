"""Mailboxes, Outlook messages, the versions of a body, and charsets."""

import base64
import pickle

import pytest
from compressed_rtf import compress

from outlook_files import compound_file, item
from pagelm import Document, InputError, read_document
from pagelm.ui._base.documents import with_attachments
from sample_files import mail

START = b"From ann@example.com Thu Dec 31 08:04:55 2026\n"


@pytest.mark.parametrize("name", ["all.mbox", "Inbox", "saved.eml"])
@pytest.mark.parametrize("end", [b"\n", b"\r\n"])
async def test_a_mailbox_has_all_its_emails(name, end):
    bodies = ["Total 0\n>From Oslo\n\nFrom me\nNote: late", "Total 1", "Total 2"]
    messages = [mail(body) for body in bodies[:2]]
    messages.append(mail(bodies[2], attachments={"a.txt": b"Hi", "empty.txt": b""}))
    content = b"".join(START + bytes(each) + b"\n" for each in messages).replace(b"\n", end)
    box = await read_document(content, name=name)
    said = [each.partition("\n\n")[2] for each in box.messages]
    assert said == [body.replace(">", "") for body in bodies]
    assert all(each in box for each in box.messages)
    assert [(path, type(each) is InputError) for path, each in with_attachments(box, "b")][2:] == [
        ("b / message 3.eml", False),
        ("b / message 3.eml / a.txt", False),
        ("b / message 3.eml / empty.txt", True),
    ]


async def test_an_unreadable_attachment_has_its_error_but_a_logo_only_a_note():
    message = mail(attachments={"bill.docx": b"broken"})
    message.add_attachment(b"GIF89a", "image", "gif", disposition="inline", cid="<logo>")
    document = pickle.loads(pickle.dumps(await read_document(bytes(message))))
    ((name, error),) = Document.from_json(document.to_json()).unread
    assert (name, error.cause) == ("bill.docx", "bill.docx is damaged, or is not a Word file.")
    assert len(document.notes) == 2


async def test_an_outlook_message_has_its_headers_body_and_attachments():
    forwarded = item({0x0037: "Inner", 0x1000: "Forwarded", 0x0E07: 1}, 24)
    people = [
        item({0x3001: "Bob", 0x39FE: "bob@x.com", 0x0C15: 1}),
        item({0x3001: "Jö", 0x0C15: 2}),
    ]
    files = [item({0x3707: "Grüße.txt", 0x3701: b"Hi"}), item({0x3001: "Old", 0x3701: forwarded})]
    properties = {
        0x0037: "Счёт",
        0x0C1A: "Ada",
        0x0C1F: "/O=EXCHANGE/CN=ADA",
        0x0039: 134168832 * 10**9,
        0x1000: "12 стульев",
        0x1013: "<p>12 <b>стульев".encode("cp1251"),
        0x3FDE: 1251,
    }
    document = await read_document(compound_file(item(properties, 32, recip=people, attach=files)))
    assert document.split("\n") == [
        *("From: Ada", "To: Bob <bob@x.com>", "Cc: Jö", "Date: Mon, 02 Mar 2026 00:00:00 +0000"),
        *("Subject: Счёт", "", "12 стульев"),
    ]
    assert [(each.name, each.text) for each in document.attachments] == [
        ("Grüße.txt", "Hi"),
        ("Old.eml", "Subject: Inner\n\nForwarded"),
    ]


async def test_an_outlook_message_may_have_only_rich_text():
    rtf = compress(rb"{\rtf1\ansi\ansicpg1252 Gr\'fc\'dfe {\b 12}}")
    assert await read_document(compound_file(item({0x1009: rtf}, 32))) == "Grüße 12"


@pytest.mark.parametrize(
    ("plain", "html", "body"),
    [
        ("Total: 45.00\nUnsubscribe", "<img src=a><p>Unsubscribe", "Unsubscribe\n\nTotal: 45.00"),
        ("Your order has left", "<img src=a>Unsubscribe", "Unsubscribe\n\nYour order has left"),
        ("Total: 45.00", "<img src=a>", "Total: 45.00"),
        ("See https://x.com/77 in a browser", "<p>Total: 45.00", "Total: 45.00"),
        ("*Total* [1]: 45.00", "<img src=a><b>Total</b>: 45.00", "Total: 45.00"),
    ],
)
async def test_the_plain_body_fills_in_what_the_html_lacks(plain, html, body):
    document = await read_document(bytes(mail(plain, html=html)))
    assert document.partition("\n\n")[2] == body


@pytest.mark.parametrize(
    ("charset", "content", "text"),
    [
        ("windows-874", "ใบแจ้งหนี้".encode("cp874"), "ใบแจ้งหนี้"),
        ("iso-8859-8-i", "חשבונית".encode("iso8859-8"), "חשבונית"),
        ("ISO-2022-JP", b"\x1b$B-!@A5a|b\x1b(B 5", "①請求髙 5"),
        ("euc-jp", b"\xad\xa1\xc0\xc1", "①請"),
        ("ks_c_5601-1987", "똠".encode("cp949"), "똠"),
        ("gb2312", "发票镕".encode("gbk"), "发票镕"),
        ("x-sjis", "①".encode("cp932"), "①"),
        ("iso-8859-1", "Grüße".encode(), "Grüße"),
        ("iso-8859-1", "É".encode("latin-1"), "É"),
        ("utf-7", "Grüße".encode("utf-7"), "Grüße"),
    ],
)
async def test_charsets_are_read_as_mail_programs_read_them(charset, content, text):
    word = f"=?{charset}?B?{base64.b64encode(content).decode()}?="
    headers = f"Subject: {word}\n {word}\nContent-Type: text/plain; charset={charset}\n\n"
    document = await read_document(headers.encode() + content, name="a.eml")
    assert (document.text, document.notes) == (f"Subject: {text}{text}\n\n{text}", ())


async def test_a_stray_byte_does_not_stop_an_email():
    headers = b"Subject: \xc0\nContent-Type: text/plain; charset=utf-8\n\n"
    body = "Привет, счёт на 12 стульев".encode() + b"\xd0 x"
    document = await read_document(headers + body, name="a.eml")
    assert document.text == "Subject: À\n\nПривет, счёт на 12 стульев\ufffd x"
    assert document.notes == ("Some characters could not be decoded, and are shown as \ufffd.",)
