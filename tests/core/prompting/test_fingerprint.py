from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pagelm._core.prompting.fingerprint import SessionSpec, digest

JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(st.characters(), max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner),
    max_leaves=8,
)
TOOL = {"name": "a", "description": "A.", "inputSchema": {"type": "object"}}


def reordered(value):
    if isinstance(value, dict):
        return {key: reordered(value[key]) for key in reversed(value)}
    return [reordered(item) for item in value] if isinstance(value, list) else value


@given(JSON)
def test_the_order_of_keys_does_not_count(value):
    assert digest(value) == digest(reordered(value))
    assert len(digest(value)) == 64


@given(JSON, JSON)
def test_different_values_have_different_digests(one, other):
    assert one == other or digest(one) != digest(other)


@pytest.mark.parametrize(
    "change",
    [
        {"system": "x"},
        {"examples": (("q", "a"),)},
        {"written_from": ["x"]},
        {"tools": ({**TOOL, "description": "B."},)},
        {"tools": ({**TOOL, "inputSchema": {"type": "object", "required": ["a"]}},)},
        {"native_tools": True},
        {"modalities": frozenset(["image"])},
        {"languages": ("ja",)},
        {"options": {"samplingMode": "creative"}},
        {"api": "Summarizer"},
    ],
    ids=repr,
)
def test_all_that_shapes_a_session_counts(change):
    spec = SessionSpec(tools=(TOOL,))
    prints = {
        spec.fingerprint("a"),
        spec.fingerprint("b"),
        replace(spec, **change).fingerprint("a"),
    }
    assert len(prints) == 3


def test_the_order_of_tools_does_not_count():
    tools = (TOOL, {**TOOL, "name": "b"})
    assert SessionSpec(tools=tools).fingerprint("a") == SessionSpec(tools=tools[::-1]).fingerprint(
        "a"
    )
