import json
from dataclasses import dataclass, field
from datetime import date
from typing import Literal

import pytest

from pagelm._core.history.messages import said
from pagelm._core.prompting.fingerprint import SessionSpec
from pagelm._core.prompting.plan import PromptPlan
from pagelm._core.prompting.profiles import ModelProfile, open_model_profile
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


GGUF = open_model_profile("any", converted=False)
CONVERTED = open_model_profile("any", converted=True)


def plan_for(schema, profile):
    request = TurnRequest(schema=Schema(schema), extracting=True)
    return PromptPlan(request, SessionSpec(), profile=profile)


def wording(schema, text):
    return plan_for(schema, GGUF).render(said("user", text)).text


def test_a_large_model_reads_the_outline_once_and_each_text_as_it_is():
    plan = PromptPlan(TurnRequest("Be exact.", schema=Schema(Bill), extracting=True), SessionSpec())
    assert plan.spec.system.startswith("Be exact.")
    assert Schema(Bill).outline in plan.spec.system
    assert plan.spec.examples == ()
    assert plan.render(said("user", "Due 9 June 2025")).text == "Due 9 June 2025"


def test_a_small_model_gets_examples_and_the_field_names_after_the_text():
    plan = plan_for(Bill, GGUF)
    assert plan.render(said("user", "A bill")).text == (
        "Text: A bill\n\nFields: {due or null, lines [{kind, price (Before tax)}], tags}"
    )
    assert [type(json.loads(answer)) for _, answer in plan.spec.examples] == [dict, dict]
    assert json.loads(plan.spec.examples[1][1])["gift"] is False
    other = plan_for(Folder, GGUF).spec
    assert (other.system, other.examples) == (plan.spec.system, plan.spec.examples)


def test_a_recursive_schema_comes_to_an_end():
    assert field_list(Schema(Folder)) == "{name, children [{name, children}]}"


@pytest.mark.parametrize(("required", "listed"), [(["a"], "{a, b or null, c}"), ([], "{a, b, c}")])
def test_a_field_is_offered_as_null_if_it_is_singled_out_as_optional(required, listed):
    properties = {"a": {"type": "string"}, "b": {"type": "string"}, "c": {"type": "array"}}
    assert field_list(Schema({"properties": properties, "required": required})) == listed


def test_a_schema_without_fields_is_described_in_words():
    assert wording(list[int], "1 and 2").endswith(Schema(list[int]).outline)


@pytest.mark.parametrize("profile", [ModelProfile(), GGUF, CONVERTED])
def test_no_model_reads_a_rewritten_text(profile):
    text = "Invoice no. 20240315, due 9 June 2025. Rooms 12,14. Total 87,40 €."
    assert text in plan_for(Bill, profile).render(said("user", text)).text


def test_a_model_that_chooses_is_not_asked_to_convert_dates():
    system = plan_for(Bill, CONVERTED).spec.system
    assert '"description": "Before tax"' in system
    assert "format" not in system
