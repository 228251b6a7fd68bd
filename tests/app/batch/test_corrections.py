import pytest

from pagelm import Schema
from pagelm._app.batch.review.corrections import FieldEditor, NotCorrectedError

SCHEMA = Schema(
    {
        "type": "object",
        "properties": {
            "name": {"type": "string", "minLength": 1},
            "note": {"type": ["string", "null"]},
            "total": {"type": "number", "minimum": 0},
            "count": {"type": "integer"},
            "day": {"type": "string", "format": "date"},
            "tags": {"type": "array", "items": {"type": "string"}},
        },
        "required": ["name", "note", "total", "day", "tags"],
    }
)


def read(name, text, selected=False):
    return FieldEditor(SCHEMA, name).read(text, {}, selected=selected)


@pytest.mark.parametrize(
    ("name", "text", "selected", "value"),
    [
        ("name", " 007 ", False, "007"),
        ("name", "Mill\n   Lane", True, "Mill Lane"),
        ("note", "", False, None),
        ("note", "null", False, "null"),
        ("total", "1.234", False, 1.234),
        ("total", "€ 1.250,50", True, 1250.5),
        ("total", "19,58", False, 19.58),
        ("count", "1,234", True, 1234),
        ("day", "3 March 2026", True, "2026-03-03"),
        ("day", "August 3 , 2014", True, "2014-08-03"),
        ("day", "14.03.26", False, "2026-03-14"),
        ("tags", "a\n\n b", False, ["a", "b"]),
    ],
)
def test_what_is_typed_or_selected_becomes_a_value_of_the_field(name, text, selected, value):
    assert read(name, text, selected) == {"path": [name], "value": value}


def test_an_emptied_field_that_may_be_left_out_is_left_out():
    assert read("count", " ") == {"path": ["count"]}


@pytest.mark.parametrize(
    ("name", "text", "choices"),
    [("day", "01/02/2026", ["2026-02-01", "2026-01-02"]), ("total", "1.234", [1.234, 1234])],
)
def test_a_spelling_with_two_meanings_is_asked_about(name, text, choices):
    with pytest.raises(NotCorrectedError) as refusal:
        read(name, text, selected=True)
    assert refusal.value.choices == choices


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("name", "", "needs a value"),
        ("total", "a lot", "not a number"),
        ("total", "1e999", "not a number"),
        ("total", "-5", "minimum"),
        ("count", "2.5", "integer"),
        ("day", "2026-02-30", "not a date"),
    ],
)
def test_an_invalid_value_is_refused(name, text, cause):
    with pytest.raises(NotCorrectedError, match=cause):
        read(name, text)


AMOUNT = FieldEditor(Schema({"type": "object", "properties": {"n": {"type": "number"}}}), "n")


@pytest.mark.parametrize("selected", [False, True])
@pytest.mark.parametrize(
    ("text", "value"),
    [("12,30-", -12.3), ("▲120", -120), ("1½", 1.5), ("12,30 €", 12.3), ("USD 5", 5), ("-5", -5)],
)
def test_the_whole_spelling_of_a_number_counts(text, value, selected):
    assert AMOUNT.read(text, {}, selected=selected)["value"] == value


@pytest.mark.parametrize("selected", [False, True])
@pytest.mark.parametrize(
    ("text", "choices"),
    [
        *((text, [-12.3, 12.3]) for text in ("(12.30)", "(12,30 €)", "12,30 €-", "- 12.30")),
        ("120-", [-120, 120]),
        ("12O", [12]),
        ("l20.00", [20]),
    ],
)
def test_a_possible_sign_or_slip_is_asked_about(text, choices, selected):
    with pytest.raises(NotCorrectedError) as refusal:
        AMOUNT.read(text, {}, selected=selected)
    assert refusal.value.choices == choices


@pytest.mark.parametrize(
    ("name", "text"), [("total", "(12.30)"), ("total", "12 OOO"), ("day", "3 March 2026 or so")]
)
def test_no_part_of_what_is_typed_is_dropped_unasked(name, text):
    with pytest.raises(NotCorrectedError, match="Do you mean"):
        read(name, text)


def test_a_selection_may_take_in_the_words_around_a_number():
    assert read("total", "Total: 12.30 net", selected=True)["value"] == 12.3
