"""How the engine's parts become one answer."""

import json

import pytest

from pagelm._core.prompting.forms import Filling, Form, PartWritten
from pagelm._core.prompting.likelihoods import Calibration
from pagelm._core.prompting.profiles import Choosing
from pagelm._core.prompting.worked_examples import checked_examples
from pagelm._core.schema import Schema

TEXT, MAYBE = {"type": "string"}, {"type": ["string", "null"]}


def record(**fields):
    return {"type": "object", "properties": fields, "required": list(fields)}


def fill(schema, text, *values, examples=()):
    """`values` are each part's value and its likelihood. The last arrives first."""
    shape = Schema(schema)
    filling = Filling(Form(shape, checked_examples(examples, shape), ["en"]), text, Choosing())
    tokens = []
    for part, (value, likelihood) in reversed(list(enumerate(values))):
        tokens += filling.take(PartWritten(part, [(json.dumps(value), likelihood)], True, 0.5))
    confidence = filling.confidence(tokens, Calibration())
    return json.loads("".join(text for text, _ in tokens)), confidence


def test_parts_are_put_in_the_schema_s_order_and_nesting():
    schema = record(a=record(b=TEXT, c=record(d=TEXT)), e=TEXT)
    output, likelihoods = fill(schema, "x y z", ("x", 0.9), ("y", 0.8), ("z", 0.7))
    assert json.dumps(output) == '{"a": {"b": "x", "c": {"d": "y"}}, "e": "z"}'
    assert likelihoods["/a/b"] > likelihoods["/a/c/d"] > likelihoods["/e"]


def test_a_stretch_goes_to_the_field_that_is_surest_of_it():
    output, _ = fill(record(city=MAYBE, state=MAYBE), "To Ohio", ("Ohio", 0.6), ("Ohio", 0.9))
    assert output == {"city": None, "state": "Ohio"}


def test_a_value_that_the_text_has_twice_can_fill_two_fields():
    output, _ = fill(record(a=MAYBE, b=MAYBE), "Oslo to Oslo", ("Oslo", 0.6), ("Oslo", 0.9))
    assert output == {"a": "Oslo", "b": "Oslo"}


def test_fields_share_a_stretch_if_an_example_s_do():
    schema, values = record(place=MAYBE, city=MAYBE), [("5 Elm St, Oslo", 0.6), ("Oslo", 0.9)]
    example = "At 1 Oak St, Bergen", {"place": "1 Oak St, Bergen", "city": "Bergen"}
    output, _ = fill(schema, "At 5 Elm St, Oslo", *values, examples=[example])
    assert output == {"place": "5 Elm St, Oslo", "city": "Oslo"}


@pytest.mark.parametrize("written", [("Ohio", 0.05), ("Utah", 0.99)])
def test_an_unlikely_or_invented_value_leaves_its_field_empty(written):
    assert fill(record(state=MAYBE), "To Ohio", written)[0] == {"state": None}


TRIPS = [
    ("Fly to Rome on flight 712 please", {"city": "Rome", "seat": None, "flight": "712"}),
    ("Put me on flight 80 to Bern", {"city": "Bern", "seat": None, "flight": "80"}),
]


def test_examples_give_a_stretch_to_the_field_that_they_have_its_like_in():
    schema, text = record(city=MAYBE, seat=MAYBE, flight=MAYBE), "Book flight 33 to Graz"
    values = ("Graz", 0.9), ("33", 0.9), ("33", 0.5)
    assert fill(schema, text, *values)[0] == {"city": "Graz", "seat": "33", "flight": None}
    output, _ = fill(schema, text, *values, examples=TRIPS)
    assert output == {"city": "Graz", "seat": None, "flight": "33"}


def test_a_word_that_examples_have_only_outside_values_is_no_value():
    schema = record(city=MAYBE, seat=MAYBE, flight=MAYBE)
    values = ("please", 0.4), ("x", 0), ("x", 0)
    assert fill(schema, "A ticket please", *values)[0]["city"] == "please"
    assert fill(schema, "A ticket please", *values, examples=TRIPS)[0]["city"] is None


def test_a_close_call_makes_both_the_value_and_the_empty_field_less_sure():
    schema = record(city=MAYBE, state=MAYBE)
    _, close = fill(schema, "To Ohio", ("Ohio", 0.85), ("Ohio", 0.9))
    _, clear = fill(schema, "To Ohio", ("Ohio", 0.001), ("Ohio", 0.9))
    assert close["/state"] < 0.7 < clear["/state"]
    assert close["/city"] < clear["/city"]


@pytest.mark.parametrize(
    ("choice", "value"),
    [
        ({"type": "string", "enum": ["low", "high"]}, "low"),
        ({"type": ["string", "null"], "enum": ["low", "high", None]}, "low"),
        ({"type": "boolean"}, True),
        ({"type": "array", "items": {"enum": ["low", "high"]}}, ["low"]),
    ],
)
def test_a_choice_is_less_sure_than_a_quotation_that_was_as_likely(choice, value):
    _, confidence = fill(record(a=choice, b=TEXT), "low", (value, 0.9), ("low", 0.9))
    assert confidence.pop("/b") == pytest.approx(0.9)
    assert list(confidence.values()) == [pytest.approx(0.69, abs=0.01)]


def test_a_date_that_could_be_another_is_doubtful():
    schema = record(day={"type": "string", "format": "date"})
    assert fill(schema, "On 03/04/2025", ("2025-04-03", 1))[1]["/day"] <= 0.5
    assert fill(schema, "On 23/04/2025", ("2025-04-23", 1))[1]["/day"] > 0.9


@pytest.mark.parametrize(
    ("lines", "written", "kept"),
    [
        ("Unit 4, Mill Road,\nLeeds, Kent", "Leeds, Kent", "Unit 4, Mill Road, Leeds, Kent"),
        ("To: Mill Road, Leeds, Kent", "Mill Road, Leeds", "Mill Road, Leeds, Kent"),
        ("Mill Road, Leeds,\nTel: 555", "Mill Road, Leeds", "Mill Road, Leeds"),
        ("Mill Road, Leeds, Kent", "Leeds", "Leeds"),
        ("Please ship to Leeds, Kent, by Friday", "Leeds, Kent", "Leeds, Kent"),
        ("Kettle, Steel   Leeds, Kent", "Leeds, Kent", "Leeds, Kent"),
        ("Price, Net 1,200", "1,200", "1,200"),
    ],
)
def test_a_part_of_a_phrase_that_commas_hold_together_is_widened(lines, written, kept):
    text = f"Label\nFragile\n{lines}\nThank You"
    assert fill(record(to=TEXT), text, (written, 0.9))[0] == {"to": kept}
