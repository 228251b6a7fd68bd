import json
from dataclasses import dataclass, field
from datetime import date
from typing import Literal

import pytest

from pagelm._core.prompting.profiles import ModelProfile, open_model_profile
from pagelm._core.schema import Schema, field_list
from pagelm._extraction.sources.wording import for_decoder, for_prompt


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


def wording(schema, text, profile=GGUF):
    return for_prompt(Schema(schema), "", [], profile)[1](text)


def test_a_large_model_reads_the_outline_once_and_each_text_as_it_is():
    briefing, dress = for_prompt(Schema(Bill), "Be exact.", [], ModelProfile())
    assert briefing.system.startswith("Be exact.")
    assert Schema(Bill).outline in briefing.system
    assert briefing.examples == ()
    assert dress("Due 9 June 2025") == "Due 9 June 2025"


def test_a_small_model_gets_examples_and_the_field_names_after_the_text():
    briefing, dress = for_prompt(Schema(Bill), "", [], GGUF)
    assert dress("A bill") == (
        "Text: A bill\n\nFields: {due or null, lines [{kind, price (Before tax)}], tags}"
    )
    assert [type(json.loads(answer)) for _, answer in briefing.examples] == [dict, dict]
    assert json.loads(briefing.examples[1][1])["gift"] is False
    other, _ = for_prompt(Schema(Folder), "", [], GGUF)
    assert (other.system, other.examples) == (briefing.system, briefing.examples)


def test_a_recursive_schema_comes_to_an_end():
    assert field_list(Schema(Folder)) == "{name, children [{name, children}]}"


@pytest.mark.parametrize(("required", "listed"), [(["a"], "{a, b or null, c}"), ([], "{a, b, c}")])
def test_a_field_is_offered_as_null_if_it_is_singled_out_as_optional(required, listed):
    properties = {"a": {"type": "string"}, "b": {"type": "string"}, "c": {"type": "array"}}
    assert field_list(Schema({"properties": properties, "required": required})) == listed


def test_a_schema_without_fields_is_described_in_words():
    assert wording(list[int], "1 and 2").endswith(Schema(list[int]).outline)


@pytest.mark.parametrize("profile", [ModelProfile(), GGUF])
def test_no_model_reads_a_rewritten_text(profile):
    text = "Invoice no. 20240315, due 9 June 2025. Rooms 12,14. Total 87,40 €."
    assert text in wording(Bill, text, profile)


def test_the_decoder_is_shown_neither_a_date_s_format_nor_the_order_of_choices():
    system = for_decoder(Schema(Bill), "", [], None).system
    assert '"description": "Before tax"' in system
    assert "format" not in system
    assert "labour" not in system
