"""A program written against a release keeps working: the public surface may only grow."""

import json
from pathlib import Path

import pytest

from public_surface import Surface

RELEASED = json.loads((Path(__file__).parent / "fixtures/public-surface.json").read_bytes())


@pytest.fixture(scope="module")
def surface():
    return Surface()


def test_all_that_was_released_is_still_offered(surface):
    assert sorted(set(RELEASED["offers"]) - surface.offers) == []


def test_no_released_call_needs_a_new_argument(surface):
    added = [
        (name, argument)
        for name, required in RELEASED["requires"].items()
        for argument in surface.requires.get(name, ())
        if argument not in required
    ]
    assert added == []
