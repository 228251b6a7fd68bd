import re

from pagelm import Box, Document, Span, Word
from pagelm.ui._viewer.page_words import PageWords

LINES = [
    "18 Mill Lane        Invoice 7",
    "Ashford             Due today",
    "Pay the sum to Oak and Sons in",
    "Kent",
]


def page():
    text = "\n".join(LINES)
    words = []
    for word in re.finditer(r"\S+", text):
        line, column = text.count("\n", 0, word.start()), len(text[: word.start()].split("\n")[-1])
        box = Box(1, column / 40, line / 20, (column + len(word[0])) / 40, (line + 0.8) / 20)
        words.append(Word(Span(*word.span()), box))
    names = text.split()
    return PageWords(Document(text, page_starts=(0,), words=words), 1), names


def test_a_drag_follows_the_text_and_leaves_out_the_column_beside_it():
    words, names = page()

    def dragged(one, other):
        return words.text_of(words.between(names.index(one), names.index(other)))

    assert dragged("18", "Ashford") == dragged("Ashford", "18") == "18 Mill Lane\nAshford"
    assert dragged("7", "today") == "7\nDue today"
    assert dragged("Oak", "Kent") == "Oak and Sons in\nKent"
    assert dragged("Lane", "Invoice").split() == ["Lane", "Invoice"]


def test_a_pointer_and_the_arrows_reach_the_nearest_word():
    words, names = page()
    assert names[words.at(0.53, 0.07, 1)] == "Due"
    assert words.at(0.35, 0.02, 1) is None
    assert names[words.moved(names.index("Invoice"), "ArrowDown", 1)] in ("Due", "today")
    assert words.moved(0, "ArrowUp", 1) == words.moved(0, "ArrowLeft", 1) == 0
