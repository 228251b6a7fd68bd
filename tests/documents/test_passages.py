from hypothesis import given, seed
from hypothesis import strategies as st

from pagelm import Document
from pagelm._documents.passages import passages


def cut_up(text, size):
    return [text[start:end] for start, end in passages(text, size)]


def test_a_paragraph_of_about_the_size_is_one_passage():
    paragraphs = ["One two. Three four five.", "Six seven eight.", "Nine. Ten eleven twelve."]
    assert cut_up("\n\n".join(paragraphs), 20) == paragraphs


def test_wrapped_prose_is_cut_between_sentences_and_not_between_lines():
    text = "The rent is due on\nthe first. The lease ends\nin May of next year."
    assert cut_up(text, 28) == [
        "The rent is due on\nthe first.",
        "The lease ends\nin May of next year.",
    ]


def test_no_passage_crosses_a_page_break():
    assert cut_up(Document("One two\nthree", page_starts=(0, 8)), 100) == ["One two", "three"]


@seed(1)
@given(st.text(alphabet="ab1 .,\n\r\f。\u0301", max_size=300), st.integers(2, 40))
def test_passages_hold_all_of_a_text_once_and_keep_to_their_size(text, size):
    found = cut_up(text, size)
    assert "".join("".join(found).split()) == "".join(text.split())
    assert all(0 < len(each) <= 1.5 * size and each == each.strip() for each in found)
