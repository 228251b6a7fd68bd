"""Constraints, against llguidance: the engine that enforces them in Chrome."""

import itertools
import json

import jsonschema
import pytest
from hypothesis import given, seed
from hypothesis import strategies as st

from check_schemas import Engine, main
from pagelm._core.schema import Schema

INTEGER, STRING = {"type": "integer"}, {"type": "string"}


def closed(**properties):
    return {"type": "object", "properties": properties, "additionalProperties": False}


@pytest.mark.parametrize(
    ("source", "valid", "unwritable"),
    [
        (
            {"type": "array", "items": INTEGER, "uniqueItems": True, "contains": {"const": 1}},
            [1],
            [""],
        ),
        ({**STRING, "not": {"const": "a"}, "maxLength": 2}, "b", "bbb"),
        (
            {**closed(a=INTEGER), "if": {"required": ["a"]}, "then": {"minProperties": 1}},
            {},
            {"b": 1},
        ),
        ({**closed(a=STRING), "propertyNames": {"maxLength": 1}}, {"a": ""}, {"a": 1}),
        ({"oneOf": [INTEGER, {"type": "number", "minimum": 5}]}, 5.5, "5"),
        ({**STRING, "pattern": r"^(?=a)\w+\b"}, "ab", 1),
        ({**STRING, "pattern": r"^[A-Z]{2}-\d+$"}, "AB-1", "AB-x"),
        ({**STRING, "format": "uri"}, "https://example.com", None),
        ({**STRING, "format": "date"}, "2024-02-29", "tomorrow"),
        ({**STRING, "format": "date-time"}, "2024-02-29T10:00:00.5+01:00", "2024-02-29"),
        ({**STRING, "minLength": 600, "maxLength": 10**9}, "x" * 600, "x"),
        ({**INTEGER, "exclusiveMinimum": 0, "maximum": 1e300}, 10**20, 0),
        ({"type": "number", "minimum": 0.25, "exclusiveMaximum": 0.5}, 0.25, 2),
        ({"type": "array", "items": [INTEGER, STRING], "additionalItems": False}, [1], [1, "", 1]),
        ({"allOf": [{"properties": {"a": INTEGER}}, {"required": ["a"]}]}, {"a": 1}, {}),
        ({**closed(a=INTEGER), "patternProperties": {"^x": STRING}}, {"a": 1, "x": ""}, {"a": ""}),
        (closed(n=INTEGER, next={"$ref": "#"}), {"next": {"next": {}}}, {"next": {"n": ""}}),
        (closed(**{"a": INTEGER, "$ref": STRING}), {"a": 1, "$ref": "#"}, {"a": ""}),
        (closed(a=False, b=True), {"b": "any"}, {"a": 1}),
        (closed(z=INTEGER, a=INTEGER), {"z": 1, "a": 1}, {"a": 1, "z": 1}),
        ({**STRING, "enum": ["a", 1]}, "a", 1),
    ],
    ids=itertools.count(),
)
def test_a_constraint_compiles_allows_the_answer_and_still_constrains(source, valid, unwritable):
    schema = Schema(source)
    engine = Engine(schema.constraint)
    assert not engine.refusal
    assert schema.is_valid(valid)
    assert engine.can_write(valid)
    assert not engine.can_write(unwritable)


def test_the_model_cannot_loop_on_whitespace():
    engine = Engine(Schema(closed(a=STRING)).constraint)
    assert engine.can_write_text('{"a":"  "}')
    assert not engine.can_write_text('{\n\n"a":""}')


def test_references_lead_only_to_the_definitions_at_the_root():
    constraint = Schema(closed(next={"$ref": "#"})).constraint
    assert constraint["properties"]["next"] == {"$ref": "#/$defs/d0"}
    assert constraint["$defs"] == {"d0": closed(next={"$ref": "#/$defs/d0"})}


names = st.sampled_from("ab")
scalars = st.sampled_from([None, True, -1, 0, 2, 0.5, "", "a", "ab"])
values = st.recursive(
    scalars, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(names, inner), max_leaves=4
)
simple = st.sampled_from(
    [
        *({"type": name} for name in ("object", "array", "string", "number", "integer", "null")),
        *[{"minimum": 0.5}, {"exclusiveMaximum": 2}, {"minLength": 1}, {"maxItems": 1}],
        *[{"minItems": 2}, {"required": ["a"]}, {"enum": [0, "a", [0]]}, {"pattern": "^a$"}],
        *[{"items": {"$ref": "#"}}, {"properties": {"b": {"$ref": "#"}}}, {}],
    ]
)


def _larger(inner):
    part = inner | st.booleans()
    return st.one_of(
        st.builds(lambda a, b: a | b, inner, inner),
        st.dictionaries(
            st.sampled_from(["items", "additionalProperties", "not"]), part, min_size=1
        ),
        st.dictionaries(
            st.sampled_from(["allOf", "anyOf", "oneOf", "prefixItems"]),
            st.lists(part, min_size=1, max_size=2),
            min_size=1,
            max_size=2,
        ),
        st.dictionaries(
            st.sampled_from(["properties", "patternProperties"]),
            st.dictionaries(names, part),
            min_size=1,
        ),
    )


@seed(1)
@given(st.recursive(simple, _larger, max_leaves=8), st.lists(values, min_size=10, max_size=10))
def test_validation_is_jsonschemas_and_no_valid_answer_is_excluded(source, samples):
    schema = Schema(source)
    original = jsonschema.Draft202012Validator(source)
    relaxed = jsonschema.Draft202012Validator(schema.constraint)
    assert schema.outline.startswith("JSON ")
    for value in samples:
        assert schema.is_valid(value) == original.is_valid(value)
        if schema.is_valid(value):
            assert relaxed.is_valid(value)
            assert not Engine(schema.constraint).refusal


@pytest.mark.parametrize("marked_valid", [True, False])
def test_the_corpus_command_fails_on_a_disagreement(tmp_path, monkeypatch, marked_valid):
    case = {"name": "n", "schema": INTEGER, "tests": [{"valid": marked_valid, "data": 1}]}
    (tmp_path / "corpus.jsonl").write_text(json.dumps(case))
    monkeypatch.setattr("sys.argv", ["check_schemas.py", str(tmp_path / "corpus.jsonl")])
    assert main() is not marked_valid
