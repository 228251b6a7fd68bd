import json
from dataclasses import dataclass, field
from datetime import date
from typing import Literal

import pytest

from pagelm._core.history.messages import said
from pagelm._core.prompting.extraction import extraction_prompt
from pagelm._core.prompting.fingerprint import SessionSpec
from pagelm._core.prompting.plan import PromptPlan
from pagelm._core.prompting.request import TurnRequest
from pagelm._core.schema import Schema, field_list


@dataclass
class Line:
    kind: Literal["part", "labour"]
    price: float = field(metadata={"description": "Before tax"})


@dataclass
class Bill:
    due: date | None
    lines: list[Line]
    tags: list[str]


@dataclass
class Folder:
    name: str
    children: "list[Folder]"


def wording(schema, text):
    return extraction_prompt(Schema(schema), None, coached=True).wording(text)


def test_a_large_model_reads_the_outline_once_and_each_text_as_it_is():
    plan = PromptPlan(TurnRequest("Be exact.", schema=Schema(Bill), extracting=True), SessionSpec())
    assert plan.spec.system.startswith("Be exact.")
    assert Schema(Bill).outline in plan.spec.system
    assert plan.spec.examples == ()
    assert plan.render(said("user", "Due 9 June 2025")).text == "Due 9 June 2025"


def test_a_small_model_gets_examples_and_the_field_names_after_the_text():
    plan = PromptPlan(
        TurnRequest(schema=Schema(Bill), extracting=True), SessionSpec(), coached=True
    )
    assert plan.render(said("user", "A bill")).text == (
        "Text: A bill\n\nFields: {due or null, lines [{kind, price (Before tax)}], tags}"
    )
    assert [type(json.loads(answer)) for _, answer in plan.spec.examples] == [dict, dict]
    assert json.loads(plan.spec.examples[1][1])["gift"] is False
    other = extraction_prompt(Schema(Folder), None, coached=True)
    assert (other.system, other.examples) == (plan.spec.system, plan.spec.examples)


def test_a_recursive_schema_comes_to_an_end():
    assert field_list(Schema(Folder)) == "{name, children [{name, children}]}"


@pytest.mark.parametrize(("required", "listed"), [(["a"], "{a, b or null, c}"), ([], "{a, b, c}")])
def test_a_field_is_offered_as_null_if_it_is_singled_out_as_optional(required, listed):
    properties = {"a": {"type": "string"}, "b": {"type": "string"}, "c": {"type": "array"}}
    assert field_list(Schema({"properties": properties, "required": required})) == listed


def test_a_schema_without_fields_is_described_in_words():
    assert wording(list[int], "1 and 2").endswith(Schema(list[int]).outline)


@pytest.mark.parametrize(
    ("text", "read"),
    [
        ("From 9 June 2025 to March 14, 2026.", "From 2025-06-09 to 2026-03-14."),
        ("am 15.01.2025 fällig", "am 2025-01-15 fällig"),
        ("On 01/02/2025", "On 01/02/2025"),
        ("On 9 June", "On 9 June"),
        ("July 7 to July 18, 2025", "2025-07-07 to 2025-07-18"),
        ("28 Dec to 3 Jan 2025", "28 Dec to 2025-01-03"),
    ],
)
def test_only_dates_with_one_reading_are_rewritten(text, read):
    assert wording(Bill, text).startswith(f"Text: {read}\n")


def test_dates_are_left_alone_when_the_schema_has_none():
    assert "9 June 2025" in wording(Folder, "Notes of 9 June 2025")


@pytest.mark.parametrize(
    ("text", "read"),
    [
        ("Total 87,40 €, or 5,50.", "Total 87.40 €, or 5.50."),
        ("€1.284,50, netto", "€1284.50, netto"),
        ("1,284 or 1,284.50 or 1,23,456", "1,284 or 1,284.50 or 1,23,456"),
        ("Tea,2,35 and 10,20,30 and 2,35,Tea", "Tea,2,35 and 10,20,30 and 2,35,Tea"),
        ("A4,80 and 3,14.5", "A4,80 and 3,14.5"),
    ],
)
def test_a_decimal_comma_becomes_a_point(text, read):
    assert wording(Bill, text).startswith(f"Text: {read}\n")
    assert wording(Folder, text).startswith(f"Text: {text}\n")
