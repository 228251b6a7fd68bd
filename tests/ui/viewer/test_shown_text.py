import re

from pagelm import Span
from pagelm.ui._viewer.marks import highlighted
from pagelm.ui._viewer.shown_text import ShownText, parts_of

PAGE = f"{' ' * 40}Oak Ltd\n\nTotal  due{' ' * 90}12.50\n   Paid{' ' * 9}no"


def test_a_squeezed_page_keeps_the_place_of_every_word():
    shown = ShownText(PAGE, squeezed=True)
    assert shown.text == "Oak Ltd\n\nTotal  due   12.50\nPaid   no"
    for word, there in zip(*(re.finditer(r"\S+", t) for t in (PAGE, shown.text)), strict=True):
        assert shown.from_source(Span(*word.span())) == there.span()
        assert shown.to_source(Span(*there.span())) == word.span()


def test_the_parts_of_a_long_text_keep_the_place_of_every_word_despite_carriage_returns():
    text = "".join(f"line {n}\r\n" for n in range(8000)) + "x" * 70_000
    parts = parts_of(text)
    assert "".join(text[slice(*part)] for part in parts) == text
    assert max(end - start for start, end in parts) <= 30_000
    shown = ShownText(text, parts[1])
    assert shown.text.startswith("line") and "\r" not in shown.text
    for word in re.finditer(r"\S+", shown.text):
        place = shown.to_source(Span(*word.span()))
        assert (text[slice(*place)], shown.from_source(place)) == (word[0], word.span())


def test_overlapping_spans_repeat_no_text():
    marks = [(Span(2, 5), "plain"), (Span(1, 3), "plain"), (Span(3, 4), "active")]
    markup, ends = highlighted("<abcdef", marks)
    assert re.sub("<.*?>", "", markup) == "&lt;abcdef\n"
    assert "".join(re.findall(">(\\w+)</mark", markup)) == "abcd"
    assert re.findall('"active">(\\w+)', markup) == ["c"]
    assert ends == [2, 3, 4, 5]
