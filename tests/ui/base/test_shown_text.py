import re

from pagelm import Span
from pagelm.ui._base.shown_text import ShownText

PAGE = f"{' ' * 40}Oak Ltd\n\nTotal  due{' ' * 90}12.50\n   Paid{' ' * 9}no"


def test_a_squeezed_page_keeps_the_place_of_every_word():
    shown = ShownText(PAGE, squeezed=True)
    assert shown.text == "Oak Ltd\n\nTotal  due   12.50\nPaid   no"
    for word, there in zip(*(re.finditer(r"\S+", t) for t in (PAGE, shown.text)), strict=True):
        assert shown.from_source(Span(*word.span())) == there.span()
        assert shown.to_source(Span(*there.span())) == word.span()
