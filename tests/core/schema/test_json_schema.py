import functools
import itertools

import pytest

from pagelm._core.errors import OutputError, SchemaError
from pagelm._core.schema import Schema, list_schema, without_unsafe_keys

DRAFT_4 = "http://json-schema.org/draft-04/schema#"
DRAFT_6 = "http://json-schema.org/draft-06/schema#"
DRAFT_7 = "http://json-schema.org/draft-07/schema"
DRAFT_2019 = "https://json-schema.org/draft/2019-09/schema"
INTEGER = {"type": "integer"}


def nested(levels, wrap, inner):
    return functools.reduce(lambda inside, _: wrap(inside), range(levels), inner)


def holder(inner):
    return {"type": "object", "properties": {"a": inner}, "required": ["a"]}


def doubling(keyword, levels=40, **more):
    """A schema that has 2 ** levels ways through it."""
    steps = {f"s{n}": {keyword: [{"$ref": f"#/$defs/s{n + 1}"}] * 2} for n in range(levels)}
    return {"$ref": "#/$defs/s0", "$defs": {**steps, f"s{levels}": holder(INTEGER)}, **more}


CASES = [
    ({"$schema": DRAFT_4, "minimum": 1, "exclusiveMinimum": True}, 2, 1),
    ({"$schema": DRAFT_4, "$ref": "#/definitions/a", "definitions": {"a": INTEGER}}, 1, "1"),
    ({"$schema": DRAFT_7, "items": True, "additionalItems": False, "maxItems": 1}, [1], [1, 2]),
    ({"$schema": DRAFT_6, "contains": {"const": 1}}, [0, 1], [True]),
    ({"$schema": DRAFT_7, "if": {"minimum": 5}, "then": {"multipleOf": 2}}, 3, 7),
    ({"$schema": DRAFT_7, "$ref": "#/$defs/a", "maximum": 0, "$defs": {"a": INTEGER}}, 1, 0.5),
    ({"$schema": DRAFT_7, "items": {"$ref": "#"}, "pattern": r"^\d$"}, [["1"]], [["1\n"]]),
    (
        {
            "$schema": DRAFT_2019,
            "$recursiveAnchor": True,
            "items": {"$recursiveRef": "#"},
            "maxItems": 1,
        },
        [[1]],
        [[1, 2]],
    ),
    ({"$dynamicAnchor": "n", "items": {"$dynamicRef": "#n"}, "maxItems": 1}, [[1]], [[1, 2]]),
    ({"$ref": "#x", "maximum": 1, "$defs": {"a": {"$anchor": "x", **INTEGER}}}, 1, 2),
    ({"$id": "https://example.com/a", "$ref": "b", "$defs": {"b": {"$id": "b", **INTEGER}}}, 1, ""),
    ({"$ref": DRAFT_7}, INTEGER, {"type": 1}),
    ({"allOf": [holder(INTEGER)], "unevaluatedProperties": False}, {"a": 1}, {"a": 1, "b": 1}),
    ({"prefixItems": [INTEGER], "items": False}, [1], [1, 2]),
    ({"items": [INTEGER], "additionalItems": False}, [1], [1, 2]),
    ({"maximum": 1, "exclusiveMaximum": True}, 0, 1),
    ({"dependencies": {"a": ["b"]}}, {"a": 1, "b": 1}, {"a": 1}),
    ({"$schema": DRAFT_7, "dependencies": {"a": holder(INTEGER), "b": ["a"]}}, {"a": 1}, {"b": 1}),
    (
        {"patternProperties": {r"^\p{Lu}": INTEGER}, "additionalProperties": False},
        {"É": 1},
        {"é": 1},
    ),
    ({"multipleOf": 0.01}, 19.99, 19.999),
    ({"uniqueItems": True}, [1, True, [0], [False]], [{"a": 1}, {"a": 1.0}]),
    ({"type": "number"}, 1.5, float("nan")),
    (True, {"a": None}, {"a": {1}}),
    ({"format": "date"}, "2024-02-29", "2023-02-29"),
    ({"$schema": DRAFT_4, "format": "date"}, "2024-02-29", "20240229"),
    ({"format": "date-time"}, "2024-02-29T10:00:00Z", "2024-02-29T10:00:00Z\n"),
    ({"format": "time"}, "10:00:00+01:00", "25:00:00Z"),
    ({"format": "duration"}, "P1DT2H", "PT"),
    ({"format": "email"}, "ann.lee+x@example.com", "ann lee@example.com"),
    ({"format": "hostname"}, "example.com", ""),
    ({"format": "ipv4"}, "10.0.0.1", "10.0.0.256"),
    ({"format": "ipv6"}, "::1", ":1"),
    ({"format": "uri"}, "https://example.com/a", "example com"),
    ({"format": "uuid"}, "123e4567-e89b-12d3-a456-426614174000", "123e4567"),
    ({"format": "regex"}, r"\p{L}", "("),
    ({"format": "made-up", "type": "string"}, "anything", 1),
]


@pytest.mark.parametrize(("source", "valid", "invalid"), CASES)
def test_validation_alone_and_in_a_list(source, valid, invalid):
    schema = Schema(source)
    assert schema.json_schema == source
    assert (schema.is_valid(valid), schema.is_valid(invalid)) == (True, False)
    many = list_schema(schema)
    assert (many.is_valid([valid]), many.is_valid([valid, invalid])) == (True, False)


def cyclic():
    schema = {}
    schema["items"] = schema
    return schema


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (None, "None is not a schema"),
        ('{"type": "string"}', "cannot be a schema"),
        ([INTEGER], "cannot be a schema"),
        (3, "cannot be a schema"),
        ({"type": "text"}, "at /type: 'text' is not one of .*'string'"),
        ({"type": ["string", "nul"]}, "at /type/1: 'nul' is not one of"),
        (holder({"required": True}), "at /properties/a/required"),
        ({"properties": {"a": "string"}}, "at /properties/a"),
        ({"$schema": DRAFT_4, "items": False}, "at /items"),
        ({"prefixItems": 5}, "at /prefixItems"),
        ({"const": 1, "minimum": 0, "exclusiveMinimum": True}, "at /exclusiveMinimum"),
        ({"$schema": DRAFT_4, "$ref": 5}, r"at /\$ref"),
        ({"$ref": "#/other", "other": {"type": 5}}, "at /other/type"),
        ({"$schema": "http://json-schema.org/draft-03/schema#"}, "draft from 4"),
        ({"enum": {1, 2}}, "must be JSON"),
        ({"maximum": float("inf")}, "must be JSON"),
        ({"$ref": "https://example.com/a.json"}, "never fetched"),
        ({"$defs": {"unused": {"$ref": "other.json#/a"}}}, "never fetched"),
        ({"$ref": DRAFT_7 + "#/nothing"}, "never fetched"),
        ({"$ref": "#/$defs/missing"}, "points to nothing"),
        ({"$ref": "#/title/x", "title": "t"}, "points to nothing"),
        ({"$ref": "#/title", "title": "t"}, "no schema"),
        ({"$id": "http://[", "items": {"$id": "a"}}, "not a valid URI"),
        ({"$ref": "#"}, "loops"),
        ({"$defs": {"a": {"anyOf": [INTEGER, {"not": {"$ref": "#/$defs/a"}}]}}}, "loops"),
        (holder({"pattern": "("}), "at /properties/a cannot be compiled"),
        ({"patternProperties": {"[": {}}}, "cannot be compiled"),
        ({"patternProperties": {r"\p{L}": {}}, "unevaluatedProperties": False}, "unevaluated"),
        ({"description": "é" * 140_000}, "256 KB"),
        (nested(50, lambda inner: {"anyOf": [inner, inner]}, {}), "256 KB"),
        (nested(65, holder, INTEGER), "64 levels"),
        (nested(5000, lambda inner: {"items": inner}, {}), "64 levels"),
        (doubling("allOf", 500), "64 levels"),
        (cyclic(), "64 levels"),
        ({"name": "string", "tags": "array"}, "belong under `properties`"),
    ],
    ids=itertools.count(),
)
def test_a_bad_schema_is_refused_with_its_cause(source, cause):
    with pytest.raises(SchemaError, match=cause):
        Schema(source)


def test_a_schema_at_the_depth_limit_works():
    schema = Schema(nested(64, holder, INTEGER))
    assert schema.is_valid(nested(64, lambda inner: {"a": inner}, 1))
    assert schema.problems(nested(64, lambda inner: {"a": inner}, "1"))[0].path == "/a" * 64


def test_a_value_too_deep_to_check_is_not_valid():
    schema = Schema({"items": {"$ref": "#"}})
    assert schema.is_valid(nested(64, lambda inner: [inner], []))
    assert "128 levels" in schema.problems(nested(5000, lambda inner: [inner], []))[0].message
    roundabout = Schema(nested(20, lambda inner: {"anyOf": [inner]}, {"items": {"$ref": "#"}}))
    assert "to check" in roundabout.problems(nested(100, lambda inner: [inner], []))[0].message


@pytest.mark.parametrize("keyword", ["allOf", "anyOf"])
def test_references_that_fan_out_take_no_exponential_time(keyword):
    schema = Schema(doubling(keyword))
    assert schema.is_valid({"a": 1})
    assert schema.problems({"a": "1"})
    assert len(str(schema.constraint)) < 100_000
    assert len(schema.outline) < 10_000


def test_a_check_that_cannot_be_kept_short_is_given_up():
    schema = Schema(doubling("allOf", unevaluatedProperties=False))
    assert "to check" in schema.problems({"a": 1})[0].message


def test_problems_have_pointers_and_come_from_the_branch_that_was_meant():
    cat = {"properties": {"kind": {"const": "cat"}, "lives": INTEGER}}
    dog = {"properties": {"kind": {"enum": ["dog"]}}, "required": ["bark"]}
    schema = Schema({"properties": {"a/b": {"items": {"anyOf": [cat, dog]}}, "n": INTEGER}})
    text = 'Here: {"a/b": [{"kind": "cat", "lives": null}], "n": "%s"}' % ("x" * 999)
    with pytest.raises(OutputError, match="/a~1b/0/lives: null is not of type") as caught:
        schema.parse(text)
    assert [problem.path for problem in caught.value.problems] == ["/a~1b/0/lives", "/n"]
    assert len(str(caught.value)) < 300
    assert caught.value.raw == text


def test_changing_a_source_or_a_result_does_not_change_the_schema():
    source = {"type": "integer"}
    schema = Schema(source)
    source["type"] = schema.json_schema["type"] = schema.constraint["type"] = "string"
    assert schema.json_schema["type"] == schema.constraint["type"] == "integer"
    assert Schema(source).is_valid("a")


def test_unsafe_keys_go_unless_declared_at_that_place():
    car = {"anyOf": [{"properties": {"constructor": {}}}]}
    schema = Schema(
        {"properties": {"cars": {"items": {"$ref": "#/$defs/car"}}}, "$defs": {"car": car}}
    )
    value = {"constructor": 1, "cars": [{"constructor": {"prototype": 1}, "__proto__": 2}]}
    assert without_unsafe_keys(value, schema) == {"cars": [{"constructor": {}}]}


def test_the_outline_lists_the_fields():
    line = {"properties": {"n": {**INTEGER, "minimum": 1}}, "required": ["n"]}
    fields = {
        "due": {"type": ["string", "null"], "format": "date", "description": "Last\nday"},
        "kind": {"enum": ["a", "b"]},
        "lines": {"type": "array", "items": line},
        "parent": {"$ref": "#"},
    }
    assert Schema({"properties": fields, "required": ["due"]}).outline.splitlines() == [
        "JSON object with these fields:",
        "- due (date as YYYY-MM-DD or null): Last day",
        '- kind (one of "a", "b", optional)',
        "- lines (array of objects, optional)",
        "  - n (integer, at least 1)",
        "- parent (value of the same shape as above, optional)",
    ]
    assert Schema(list[str]).outline == "JSON array of strings"


@pytest.mark.parametrize(
    ("schema", "value", "keyword"),
    [
        ({"minimum": 3}, 2, "minimum"),
        ({"required": ["a"]}, {}, "required"),
        ({"additionalProperties": False}, {"a": 1}, "additionalProperties"),
        ({"items": {"$ref": "#/$defs/a"}, "$defs": {"a": {"format": "date"}}}, ["soon"], "format"),
        ({"anyOf": [{"type": "string", "pattern": "a"}, {"type": "null"}]}, "b", "pattern"),
        ({"anyOf": [{"type": "string"}, {"type": "null"}]}, 1, "anyOf"),
        (False, 1, None),
    ],
)
def test_a_problem_names_the_keyword_that_failed(schema, value, keyword):
    assert [problem.keyword for problem in Schema(schema).problems(value)] == [keyword]


def test_advice_is_apart_from_the_cause():
    with pytest.raises(SchemaError) as caught:
        Schema({"$ref": "other.json"})
    assert caught.value.cause.endswith("never fetched.")
    assert caught.value.advice == 'Copy it into "$defs".'
