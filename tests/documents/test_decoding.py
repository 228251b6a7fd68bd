import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from pagelm import InputError
from pagelm._documents.decoding import decode

TEXTS = st.text(
    st.characters(codec="utf-8", exclude_characters="\ufeff", exclude_categories=["Cc"])
)


def read(content):
    return decode("a.txt", content)[0]


@given(TEXTS, st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))
@example("¦", "utf-8")
@example("a,b\n1,€\n", "utf-8")
@example("Page 1\x0cPage 2", "utf-8")
@example("1 ™é[0%日日c", "utf-8")
@example("charset=windows-1252 é", "utf-8")
def test_unicode_is_read_exactly_however_odd_the_text(text, encoding):
    assert read(text.encode(encoding)) == text


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("id,text\n1,café\n", "cp1252"),
        ("name,city\nJosé,São Paulo\n", "cp1252"),
        ("Datum;Betrag;Text\n01.02.2024;-12,50 €;Bäckerei Müller\n", "cp1252"),
        # Further candidates take these for Russian, Czech and Chinese.
        ("id;text\n1;Il file non è valido\n", "cp1252"),
        ("id,text\n1,naïve\n", "cp1252"),
        ("ID;DESCRIÇÃO\n1;OPÇÃO\n", "cp1252"),
        ("日付,金額,内容\n2024/01/02,1200,コンビニ\n", "cp932"),
        ("摘要,金額\nﾌﾘｺﾐ,1200\nｶ)ﾔﾏﾀﾞ,300\n", "cp932"),
    ],
)
def test_what_windows_saves_is_read(text, encoding):
    assert read(text.encode(encoding)) == text


@pytest.mark.parametrize("content", [b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", b"\x81 \x8d ", b"a\0b\0"])
def test_other_bytes_are_refused_by_name(content):
    with pytest.raises(InputError, match=r"a\.txt is not text"):
        read(content)


@pytest.mark.parametrize("count", [*range(60, 80), 200, 5000])
def test_english_with_curly_apostrophes_is_not_taken_for_japanese(count):
    text = "id,text\n" + "".join(
        f"{n},It\u2019s broken and the parcel was late.\n" for n in range(count)
    )
    assert read(text.encode("cp1252")) == text


@pytest.mark.parametrize(
    "text", ["Total due: £120.00", "20°C", "It\u2019s ok", "tea,£1.20\ncake,£3.40"]
)
def test_a_few_words_with_one_symbol_are_western(text):
    assert read(text.encode("cp1252")) == text
