import re

import pytest
from hypothesis import given, seed
from hypothesis import strategies as st

from check_schemas import Engine
from pagelm._core.schema.regex import PatternError, compile_pattern, portable_pattern


@pytest.mark.parametrize(
    ("pattern", "matching", "other"),
    [
        (r"^abc$", "abc", "abc\n"),
        (r"^\d+$", "42", "٤٢"),
        (r"^\w+$", "a_1", "é"),
        (r"^\s$", "\ufeff", "\x1c"),
        (r"^.$", "😀", "\r"),
        (r"^(?<year>\d{4})-\k<year>$", "2024-2024", "2024-2025"),
        (r"^(?P<year>\d{4})\Z", "2024", "24"),
        (r"^(a)?b\1$", "b", "ab"),
        (r"^\p{Lu}\p{L}+$", "Émile", "émile"),
        (r"^[^\P{Nd}5]$", "٤", "5"),
        (r"^\p{Script=Greek}+$", "Αθήνα", "Athens"),
        (r"^[\p{sc=Cyrl}\p{sc=Han}]\P{Script=Latin}$", "Я東", "Яa"),
        (r"^\p{Script_Extensions=Katakana}+$", "コーヒー", "こ"),
        (r"^\p{Emoji_Presentation}$", "😀", "1"),
        (r"^\p{Alphabetic}+$", "राम", "र1"),
        (r"^\p{General_Category=Dash_Punctuation}\p{Math}$", "-^", "\\^"),
        (r"^[^]$", "\n", ""),
        (r"^a|[]", "a", "b"),
        (r"^[\w-.]+$", "a-b.c", "a,b"),
        (r"^\u{1F600}\ud83d\ude00\x41\cJ$", "😀😀A\n", "😀"),
        (r"^a{,2}$", "a{,2}", "a"),
        (r"(?<=a+)b", "aab", "cb"),
        (r"^(?=.*\d)(?!.*x).{3}$", "ab1", "ax1"),
        (r"\bcat\b", "a cat.", "concat"),
        (r"(?i)^[^a]b$", "cB", "AB"),
    ],
)
def test_patterns_mean_what_they_do_in_javascript(pattern, matching, other):
    assert compile_pattern(pattern)(matching)
    assert not compile_pattern(pattern)(other)


@pytest.mark.parametrize(
    "pattern",
    [
        *["(", ")", "[a", "*a", "a**", "a{3,1}", "[z-a]", "\\", r"\q", r"(a)\2", r"\k<x>", "(?<a"],
        *[r"\p{Script=Elvish}", r"\p{Tall}", "(a{1000}){1000}", "(" * 50 + ")" * 50],
    ],
)
def test_bad_patterns_are_refused(pattern):
    with pytest.raises(PatternError):
        compile_pattern(pattern)


@pytest.mark.parametrize(
    "pattern",
    [
        *[r"^(a+)+$", r"^(\w+-?)+$", r"^(a|aa)*$", r"^(?=(a*)*$)", r"^(a+)+\1$", r"a{5000}b"],
        *[r"^(\w+\s*){1,1000}$", r"^(\w*\s*){1000}$", r"^((a{1,20}){1,20}-?){50,100}$"],
    ],
)
def test_a_near_miss_does_not_backtrack(pattern):
    assert not compile_pattern(pattern)("a" * 20_000 + "!")


@pytest.mark.parametrize(("words", "fits"), [(99, True), (100, True), (101, False), (400, False)])
def test_words_are_counted_exactly(words, fits):
    assert compile_pattern(r"^(\S+\s*){1,100}$")("wordy " * words) == fits


def _larger(parts):
    quantifiers = st.sampled_from(
        ["*", "+", "?", "{2}", "{1,2}", "{2,}", "*?", "{0,3}", "{3,5}", "{0}"]
    )
    return st.one_of(
        st.builds("{}{}".format, parts, parts),
        st.builds("({}|{})".format, parts, parts),
        st.builds("({}){}".format, parts, quantifiers),
        st.builds("(?{}{})".format, st.sampled_from("=!"), parts),
    )


atoms = st.sampled_from(
    ["a", "b", "-", r"\^", ".", "[^a]", r"[\]a-]", r"\w", "^", "$", r"\b", "(?<!a)"]
)
patterns = st.recursive(atoms, _larger, max_leaves=6)
texts = st.lists(st.text(alphabet="ab-^]", max_size=7), min_size=10, max_size=10)


@seed(1)
@given(patterns, texts)
def test_matching_agrees_with_python_where_the_two_mean_the_same(pattern, samples):
    for text in samples:
        assert compile_pattern(pattern)(text) == bool(re.search(pattern, text))


@seed(1)
@given(patterns.map("^{}$".format).filter(portable_pattern), texts)
def test_a_portable_pattern_means_the_same_to_llguidance(pattern, samples):
    engine = Engine({"type": "string", "pattern": portable_pattern(pattern)})
    for text in samples:
        assert engine.can_write(text) == compile_pattern(pattern)(text)


@pytest.mark.parametrize(
    ("pattern", "portable"),
    [
        (r"^\d{3}-[A-Z]+$", r"^[0-9]{3}[\u002d][A-Z]+$"),
        (r"^a$|^b$", "^(a|b)$"),
        (r"\d+", None),
        (r"^a|b$", None),
        (r"^.+$", None),
        (r"^(?!a)\w$", None),
    ],
)
def test_only_what_both_engines_enforce_is_portable(pattern, portable):
    assert portable_pattern(pattern) == portable
