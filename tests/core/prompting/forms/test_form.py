"""What the engine is told for one text."""

import datetime
from dataclasses import dataclass, field
from typing import Literal

import pytest

from pagelm._core.prompting.forms import Form
from pagelm._core.prompting.profiles import Choosing
from pagelm._core.prompting.worked_examples import checked_examples
from pagelm._core.schema import Schema


@dataclass
class Sender:
    name: str
    phone: str | None


@dataclass
class Letter:
    sender: Sender
    sent: datetime.date
    kind: Literal["offer", "complaint"]
    summary: str | None
    amounts: list[float]
    gist_or_not: str = field(metadata={"description": "As printed"})


def form_of(hint, examples=()):
    schema = Schema(hint)
    return Form(schema, checked_examples(examples, schema), ["en"])


def parts_of(hint, text, examples=()):
    parts = form_of(hint, examples).for_engine(text, Choosing())["parts"]
    return {part.pop("opening"): part for part in parts}


def test_each_field_is_asked_for_by_itself_and_with_its_own_rule():
    parts = parts_of(Letter, "Ada paid 12.50 on 9 June 2025.")
    assert parts['{"sender": {"name":']["rule"]["quote"]
    assert "mostNull" not in parts['{"sender": {"name":']
    assert "mostNull" in parts['{"sender": {"phone":']
    assert parts['{"sent":']["rule"]["among"] == "dates"
    assert parts['{"sent":']["schema"] == {"type": "string"}
    assert parts['{"amounts":']["rule"]["items"]["among"] == "numbers"
    assert parts['{"kind":']["rule"] == parts['{"summary":']["rule"] == {}


def test_without_a_date_in_the_text_the_grammar_keeps_the_format():
    assert parts_of(Letter, "No day.")['{"sent":']["schema"]["format"] == "date"


@pytest.mark.parametrize(
    ("name", "value", "is_quoted"), [("summary", "Ada", True), ("verdict", "fine", False)]
)
def test_examples_overrule_a_field_s_name(name, value, is_quoted):
    schema = {"type": "object", "properties": {name: {"type": "string"}}, "required": [name]}
    (part,) = parts_of(schema, "Bo wrote.", [("Ada wrote.", {name: value})]).values()
    assert ("quote" in part["rule"]) == is_quoted


@dataclass
class Label:
    to: str
    sent: datetime.date


EXAMPLE = (
    "PARCEL 7731\nFRAGILE\n12 MILL ROAD\nLEEDS LS1 4AB\nSENT 25/03/2025",
    Label("12 MILL ROAD LEEDS LS1 4AB", datetime.date(2025, 3, 25)),
)


def test_a_value_of_several_lines_is_likeliest_to_begin_where_the_example_s_did():
    text = "PARCEL 9042\nKEEP DRY\n48 PARK ROAD\nLEEDS LS6 2AB\nSENT 02/04/2025"
    weights = parts_of(Label, text, [EXAMPLE])['{"to":']["rule"]["lines"]
    assert weights.index(max(weights)) == 2
    assert weights[3] > 1 > weights[4]


def test_the_model_is_shown_a_date_as_its_text_spells_it():
    schema = Schema(Label)
    (example,) = checked_examples([EXAMPLE], schema)
    assert form_of(Label, [EXAMPLE]).spelled(example)["sent"] == "25/03/2025"


def test_an_engine_that_knows_only_schemas_is_offered_the_text_s_dates_and_amounts():
    fields = form_of(Letter).narrowed("12,50 on 9 June 2025")["properties"]
    assert fields["sent"] == {"enum": ["2025-06-09"]}
    assert 12.5 in fields["amounts"]["items"]["enum"]


def test_a_recursive_schema_comes_to_an_end():
    node = {"type": "object", "properties": {"left": {"$ref": "#"}, "right": {"$ref": "#"}}}
    assert 0 < len(parts_of(node, "A tree.")) <= 2**8
