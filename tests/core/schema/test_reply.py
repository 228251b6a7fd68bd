import json
from decimal import Decimal

import pydantic
import pytest
from hypothesis import given, seed
from hypothesis import strategies as st

from pagelm._core.errors import OutputError
from pagelm._core.schema import MAX_OUTPUT_BYTES, Schema, read_json, read_partial, without_reasoning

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
        ('```json\n{"a": 1}\n```\n```json\n{"a": 2}\n```', "more JSON"),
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
        ('<think>{"a": 1}', None),
        ('<think>{"a": 1}</think>{"a": 2, ', ({"a": 2},)),
        ('As [1] says: {"a": 2, ', ({"a": 2},)),
        ('```python\nrow[0]\n```\n```json\n{"a": 2, ', ({"a": 2},)),
        ('```json\n"a [b', ("a [b",)),
    ],
)
def test_partial_values(text, partial):
    assert read_partial(text) == partial


COUNT = {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}


@pytest.mark.parametrize(
    "text",
    [
        '<think>maybe {"n": 1}</think>@',
        '<THINKING>\nmaybe {"n": [1\n</THINKING>\n\n```json\n@\n```',
        'Well. <reasoning>{"n": 1}</reasoning> @ <think>or {"n": 3}',
        '[THINK]{"n": 1}[/THINK]@',
        'The template opened this. {"n": 1}?</think>@',
        '<|channel|>analysis<|message|>{"n": 1}<|end|><|channel|>final<|message|>@',
        "According to [1]: @",
        "@ (see [1][2], [3-5], [4, p. 7] and [^6])",
        "By [1, 2], for x in [0, 1]: @",
        '```python\nrow = {"n": count[0]}\n```\n```json\n@\n```',
        "```\nif (a) { b[0] }\n```\nSo: @",
        '```json\n{"unit": "kg"}\n```\n@',
        "@ I repeat: @",
        '~~~python\nrow = {"n": 1}\n~~~\n~~~json\n@\n~~~',
        "In [0, 5) and (5, ∞], and beginning with `{`: @",
    ],
)
def test_the_answer_is_told_from_what_surrounds_it(text):
    assert Schema(COUNT).parse(text.replace("@", '{"n": 2}')) == {"n": 2}


@pytest.mark.parametrize(
    "text",
    [
        *["See [1].", "See [1, 2].", "It was shown [3] before.", "So they say. [1]", "x = row[0]"],
        *["I do not know. Source: [1]", "See also: [1, 2]."],
        *["Sources: [1]", "Citations: [1]", "Footnote: [1]", "References:\n[1]", "Refs: [1, 2]"],
        *["I cannot answer. Sources: [1, 2].", "**Sources used:** [1]", "## References\n\n[1]"],
        *["Sources:\n[1]\n[2]", "Sources: [1], [2]", "Works cited:\n[1] Smith\n[2]"],
        *["Sorry! [1] says nothing.", "Sorry! [1, 2] say nothing.", "[1, 2] say nothing."],
        *["[1] Smith, 2020", "Sources: [1] Smith", "[1](https://a.example)", "- [ ] milk", "int[]"],
        *["<think>[1, 2]</think>", "<think>It is: [1, 2]", "```python\nx = [1, 2]\n```"],
        *["[1, 2] or [3, 4]", "It is [1]. Or [2].", "[1]\n[2]", "[1, 2]\nbut maybe [3, 4]"],
    ],
)
def test_brackets_in_prose_are_no_answer(text):
    with pytest.raises(OutputError) as caught:
        Schema(list[int]).parse(text)
    assert caught.value.raw == text


@pytest.mark.parametrize(
    ("hint", "text", "value"),
    [
        (list[int], "The answer is [1].", [1]),
        (list[int], "According to [1]: [2]", [2]),
        (list[int], "The primes are [2, 3], I think.\nSee [1].", [2, 3]),
        (list[int], "Here are the numbers: [1, 2]", [1, 2]),
        (list[int], "Reference numbers: [1]", [1]),
        (list[int], "Resources: [1]", [1]),
        (list[int], "Sure! [1, 2] are the numbers.", [1, 2]),
        (list[int], "Sizes: [38, 40]\nSources: [1]", [38, 40]),
        (list[int], "Source: [1]\n[38, 40]", [38, 40]),
        (list[int], "Source: [1]\nAnswer: [38]", [38]),
        (list[int], "Source: [1]. The answer is [38].", [38]),
        (list[int], "Use `[7]` here", [7]),
        (list[int], "None were found:\n[]", []),
        (int, "By [1], the total is 42.", 42),
        (str, '"<think>a</think>"', "<think>a</think>"),
        (list[str], 'Tags: ["</think>", "a <think> b"]', ["</think>", "a <think> b"]),
    ],
)
def test_a_value_that_is_given_as_the_answer_is_read(hint, text, value):
    assert Schema(hint).parse(text) == value


@pytest.mark.parametrize(
    "text", ['{"n": 1} or {"n": 2}', '{"n": 1}, {"m": 2}', '{"n": 1} No: {"n": 2,}']
)
def test_no_guess_is_made_between_values(text):
    with pytest.raises(OutputError):
        Schema(COUNT).parse(text)


def test_reasoning_is_cut_from_plain_text():
    assert without_reasoning("A<think>b</think> c<thought>d") == "A c"


@pytest.mark.parametrize("source", [int, int | float, {"type": ["integer", "null"]}])
@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("1e23", 10**23),
        ("-1.25E+300", -125 * 10**298),
        ("9007199254740993.0", 9007199254740993),
        ("1.2345678901234567890123e22", 12345678901234567890123),
        ("0e999999999999999999999", 0),
    ],
)
def test_a_whole_number_is_exact(source, text, number):
    assert Schema(source).parse(text) == number


@pytest.mark.parametrize("text", ["1e-400", "1.00000000000000000001", "9007199254740993.5"])
def test_a_fraction_is_no_integer_however_it_rounds(text):
    assert Schema(float).parse(text) == float(text)
    with pytest.raises(OutputError, match="integer"):
        Schema(int).parse(text)


@pytest.mark.parametrize("text", ["12345678901234567.89", "0.1234567890123456789012", "1e-400"])
def test_a_decimal_keeps_every_digit(text):
    assert Schema(list[Decimal | None]).parse(f"[{text}]") == [Decimal(text)]
    paid = pydantic.create_model("Paid", amount=(Decimal, ...), share=(float, ...))
    built = Schema(paid).parse(f'{{"amount": {text}, "share": {text}}}')
    assert (built.amount, built.share) == (Decimal(text), float(text))


def test_a_large_float_stays_a_float():
    assert Schema({"type": "number", "maximum": 1e23}).parse("1e23") == 1e23
