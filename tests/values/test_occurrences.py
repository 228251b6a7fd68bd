"""Whether `locate()` takes the right one of several occurrences. The cases are model-labelled.

A case is "= output", perhaps "~ descriptions", and a text with «pointer|the right occurrence».
"""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import pytest

from pagelm import Schema, locate
from pagelm._values import TextIndex, place

MARK = re.compile(r"«([^|]*)\|([^»]*)»")


def cases(name):
    listed = (Path(__file__).parent / "occurrences" / name).read_text(encoding="utf-8")
    return re.split(r"(?m)^= ", listed)[1:]


def outcomes(case):
    """For each marked value that its text has more than once, whether it was placed there."""
    output, described, marked = re.fullmatch(r"(?s)(.*?)\n(?:~ (.*?)\n)?(.*)", case).groups()
    fields = {name: {"description": says} for name, says in json.loads(described or "{}").items()}
    text = MARK.sub(r"\2", marked)
    spans = locate(json.loads(output), text, schema={"properties": fields})
    for mark in MARK.finditer(marked):
        value = json.loads(output)
        for step in mark[1].split("/"):
            value = value[int(step) if isinstance(value, list) else step]
        if len(TextIndex(text).spans(value)) > 1:
            start = len(MARK.sub(r"\2", marked[: mark.start()]))
            yield spans[f"/{mark[1]}"] == (start, start + len(mark[2]))


@pytest.mark.parametrize("case", cases("developed_on.txt"), ids=lambda case: case[:30])
def test_a_field_s_name_chooses_among_occurrences(case):
    assert set(outcomes(case)) == {True}


def test_cases_that_it_was_not_developed_on():
    right = [each for case in cases("held_out.txt") for each in outcomes(case)]
    print(f"{sum(right)} of {len(right)}")
    assert sum(right) >= 0.95 * len(right)


def test_a_record_class_gives_its_own_descriptions():
    @dataclass
    class Job:
        n: Annotated[int, "hours worked"]

    assert locate(Job(8), "Bay 8, worked 8, van 8") == {"/n": (14, 15)}


def test_a_title_counts_as_a_name():
    schema = Schema({"properties": {"f1": {"title": "Seats"}}})
    assert place({("f1",): 4}, "Row 4\nSeats 4", schema=schema) == {("f1",): (12, 13)}
