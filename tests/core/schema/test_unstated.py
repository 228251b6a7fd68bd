import json
from dataclasses import dataclass, field

import pytest

from pagelm import OutputError, Schema
from pagelm._core.schema import NullMeansUnstated, NullOffered


@dataclass
class Part:
    name: str
    count: int = 1
    size: int | None = 5
    parts: "list[Part]" = field(default_factory=list)


UNSTATED = {"name": "a", "count": None, "size": None, "parts": [{"name": "b", "parts": None}]}


def test_null_leaves_out_an_optional_field_unless_it_is_a_value_there():
    schema = NullOffered(Part)
    assert Schema(schema.constraint).is_valid(UNSTATED)
    assert schema.parse(json.dumps(UNSTATED)) == Part("a", 1, None, [Part("b")])


def test_a_required_field_is_still_required():
    schema = NullOffered(Part)
    assert not Schema(schema.constraint).is_valid({"name": None})
    with pytest.raises(OutputError) as caught:
        schema.parse('{"name": null}')
    assert [problem.path for problem in caught.value.problems] == ["/name"]


@pytest.mark.parametrize(
    ("hint", "text", "value"),
    [
        (Part | None, '{"name": "a", "count": null}', Part("a")),
        (tuple[int, Part], '[2, {"name": "a", "count": null}]', (2, Part("a"))),
        (dict[str, Part], '{"x": {"name": "a", "count": null}}', {"x": Part("a")}),
        ({"properties": {"a": {}, "b": {"enum": [1]}}}, '{"a": null, "b": null}', {"a": None}),
    ],
)
def test_it_holds_wherever_the_record_is(hint, text, value):
    assert NullOffered(hint).parse(text) == value


@pytest.mark.parametrize(("kind", "may"), [(NullOffered, True), (NullMeansUnstated, False)])
def test_only_a_constraint_that_offers_null_lets_it_be_written(kind, may):
    assert Schema(kind(Part).constraint).is_valid(UNSTATED) == may
