import pytest
from hypothesis import given, seed
from hypothesis import strategies as st

from pagelm._documents.splitting import cut


@pytest.mark.parametrize(
    ("text", "piece"),
    [
        ("One two three.\n\nFour.\nFive six", "One two three.\n\n"),
        ("One two three\r\nFour. Five six", "One two three\r\n"),
        ("A.\n\nOne, two. Ask Dr. J. Smith", "A.\n\nOne, two. "),
        ("It costs about 12.50 or 13.50", "It costs about 12.50 or "),
        (
            "一二三四五六七八九十一二三四。五六七八九十一二三四五六",
            "一二三四五六七八九十一二三四。",
        ),
        ("x" * 23 + "e\u0301xx", "x" * 23),
        ("Short.", "Short."),
    ],
)
def test_a_piece_ends_at_the_best_boundary(text, piece):
    assert text[: cut(text, 0, 24)] == piece


@seed(1)
@given(st.text(alphabet='ab1 .,:"-\n\r\f。\u0301', max_size=200), st.integers(1, 40))
def test_every_piece_makes_headway_and_keeps_to_its_limit(text, limit):
    for start in range(0, len(text), 7):
        assert start < cut(text, start, limit) <= start + limit
