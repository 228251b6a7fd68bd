import pytest
from hypothesis import given, seed
from hypothesis import strategies as st

from pagelm._core.documents.splitting import cut, overlap_start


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


def test_the_overlap_is_whole_lines():
    text = "".join(f"line {n:03}, ok\n" for n in range(100))
    end = cut(text, 0, 110)
    assert text[overlap_start(text, 0, end) : end] == "line 006, ok\nline 007, ok\n"


@seed(1)
@given(st.text(alphabet="ab .,\n\r。\u0301", max_size=200), st.integers(1, 40))
def test_pieces_cover_the_text_within_the_limit(text, limit):
    start = covered = 0
    while covered < len(text):
        end = cut(text, start, limit)
        assert start <= covered
        assert start < end <= start + limit
        following = overlap_start(text, start, end)
        assert (start + end) / 2 <= following <= end
        start, covered = following, max(covered, end)
