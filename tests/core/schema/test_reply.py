import json

import pytest
from hypothesis import given, seed
from hypothesis import strategies as st

from pagelm._core.errors import OutputError
from pagelm._core.schema import MAX_OUTPUT_BYTES, read_json, read_partial

texts = st.text() | st.text(alphabet='{}[]"\\`,: \n1')
scalars = (
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | texts
)


def containers_of(items):
    return st.lists(items, max_size=3) | st.dictionaries(texts, items, max_size=3)


values = st.recursive(scalars, containers_of, max_leaves=8)
WRAPPERS = ["@", "```json\n@\n```", "Here it is [as asked]:\n```\n@\n```\nEnjoy!", "Sure! @ Done."]


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("{}", {}),
        (" null\n", None),
        ('\ufeff{"a": 1}', {"a": 1}),
        ('"a [1] b"', "a [1] b"),
        ("```json\n42\n```", 42),
        ("```true```", True),
        ('````json\n"```"\n````', "```"),
        ('```json {"a": 1}```', {"a": 1}),
        ('```json\n{"a": 1}', {"a": 1}),
        ('```JSON\r\n{"a": 1}\r\n```', {"a": 1}),
        ('As in note [1]:\n```json\n{"a": 1}\n```', {"a": 1}),
        ('Here\'s the "bill" [in JSON]: {"a": "}"}, as you asked.', {"a": "}"}),
        ('I filled in {name}: {"a": 1}', {"a": 1}),
        ('Here is the "bill": {"a": 1}', {"a": 1}),
        ('{"code": "```json\\n[1]\\n```"}', {"code": "```json\n[1]\n```"}),
        ("The answer is 42.", 42),
        ('Label: "spam"', "spam"),
        ("12345678901234567890123", 12345678901234567890123),
    ],
)
def test_one_complete_value_is_read(text, value):
    assert read_json(text) == value


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        (" \n", "empty"),
        ("```json\n```", "EOF"),
        ("I cannot find 2 of those.", "no JSON"),
        ("That is not true", "no JSON"),
        ("NaN", "no JSON"),
        ("Low: 1\nHigh: 2", "more than one"),
        pytest.param("a" + "\n" * 500_000 + "b", "no JSON", id="blank lines"),
        ('{"a": {"b": 1}', "cut off"),
        ('[{"a": 1}, {"a"', "cut off"),
        ('```json\n[{"a": 1},\n```', "EOF"),
        ('"the list is [1, 2] and', "only a part"),
        ('"items": [1, 2]', "only a part"),
        ('{"a": 1}}', "closes nothing"),
        ('{"a": 1}, "b": 2', "more JSON"),
        ('{"a": 1},', "more JSON"),
        ('{"a": 1} {"a": 2}', "more JSON"),
        ('{"a": 1} 2', "more JSON"),
        ('null {"a": 1}', "more JSON"),
        ("1, [2]", "more JSON"),
        ('{"a": 1}\nOr rather {"a": ', "cut off"),
        ('```json\n{"a": 1}\n```\n```json\n{"a": 2}\n```', "trailing"),
        ('{"a": 1}\n```json\n{"a": 2}\n```', "more JSON"),
        ('{"a": NaN}', "expected value"),
        ("[-Infinity]", "invalid number"),
        ('{"a": [1e999]}', "/a/0: the number is too large"),
        ('{"a": 1, "a": 2}', "duplicate"),
        ('{"a": 1,}', "trailing comma"),
        ("{'a': [1]}", "key must be a string"),
        ('["\\ud800"]', "hex escape"),
        ('["\ud800"]', "unicode"),
        pytest.param("[" * 100_000 + "]" * 100_000, "recursion", id="deep"),
        pytest.param(json.dumps("x" * MAX_OUTPUT_BYTES), "1 MB", id="long"),
    ],
)
def test_anything_else_is_refused_with_its_cause(text, cause):
    with pytest.raises(OutputError, match=cause) as caught:
        read_json(text)
    assert caught.value.raw == text
    assert len(caught.value.problems) == 1


@seed(1)
@given(containers_of(values), st.sampled_from(WRAPPERS), st.sampled_from([None, 2]))
def test_a_wrapped_value_comes_back_and_no_part_of_it_does(value, wrapper, indent):
    text = json.dumps(value, indent=indent)
    assert read_json(wrapper.replace("@", text)) == value
    for end in range(len(text)):
        with pytest.raises(OutputError):
            read_json(wrapper.partition("@")[0] + text[:end])


@seed(1)
@given(containers_of(values), st.sampled_from(WRAPPERS))
def test_a_partial_value_has_the_right_kind_and_ends_as_the_whole(value, wrapper):
    text, lead = json.dumps(value), wrapper.partition("@")[0]
    for end in range(1, len(text)):
        assert type(read_partial(lead + text[:end])[0]) is type(value)
    assert read_partial(wrapper.replace("@", text)) == (value,)


@pytest.mark.parametrize(
    ("text", "partial"),
    [
        ("", None),
        ("Here is", None),
        ("```json\n", None),
        ("null", (None,)),
        ('"a [b', ("a [b",)),
        ('{"name": "Ad', ({"name": "Ad"},)),
        ('{"a": 1, "b', ({"a": 1},)),
        ('{"a": 1e999, ', None),
    ],
)
def test_partial_values(text, partial):
    assert read_partial(text) == partial
