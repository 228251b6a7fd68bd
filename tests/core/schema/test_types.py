import dataclasses
import enum
import functools
import json
import re
import subprocess
import sys
from collections.abc import Callable, Sequence
from dataclasses import InitVar, dataclass, field
from datetime import UTC, date, datetime, time
from decimal import Decimal
from pathlib import Path
from typing import (
    Annotated,
    Any,
    ClassVar,
    Final,
    Generic,
    Literal,
    NamedTuple,
    NewType,
    NotRequired,
    TypedDict,
    TypeVar,
)
from uuid import UUID

import annotated_types
import pydantic
import pytest
import typing_extensions

import pagelm
from check_schemas import Engine
from pagelm._core.errors import OutputError, SchemaError
from pagelm._core.schema import Schema, list_schema, signature_schema, to_json

T = TypeVar("T")


class Status(enum.Enum):
    OPEN = "open"
    PAID = "paid"


@dataclass(frozen=True)
class Line:
    """One thing bought."""

    name: Annotated[str, "As printed"]
    count: int = field(default=1, metadata={"description": "How many"})

    def __post_init__(self):
        if self.count < 0:
            raise ValueError("count is negative")


@dataclass
class Tree:
    label: "Status"
    children: "list[Tree]"


class Entry(TypedDict):
    day: "date"
    note: "NotRequired[str]"


class Point(NamedTuple):
    x: float
    y: float = 0.0


@dataclass
class Box(Generic[T]):
    item: T
    next: "Box[T] | None" = None


@dataclass
class DateBox(Box[date]):
    pass


class Payer(pydantic.BaseModel):
    model_config = pydantic.ConfigDict(strict=True)
    name: str = pydantic.Field(alias="fullName", min_length=1)
    since: date
    status: Status
    parent: "Payer | None" = None

    @pydantic.field_validator("name")
    @classmethod
    def is_capitalised(cls, name):
        assert name.istitle(), "not capitalised"
        return name


class Shift(pydantic.BaseModel):
    start: time
    noted: pydantic.NaiveDatetime


PAYER = Payer(fullName="Ann", since=date(2024, 1, 2), status=Status.PAID)


@pytest.mark.parametrize(
    ("hint", "value", "invalid"),
    [
        (Line, Line("Tea", 2), {"name": "Tea", "extra": 1}),
        (list[Line], [Line("Tea")], [{}]),
        (tuple[Line, Line], (Line("a"), Line("b")), [{"name": "a"}, {"name": 1}]),
        (Tree, Tree(Status.OPEN, [Tree(Status.PAID, [])]), {"label": "open", "children": [{}]}),
        (Entry, {"day": date(2024, 2, 29)}, {"day": "2023-02-29"}),
        (Point, Point(1.5, 2.0), [1.5, 2]),
        (Box[Status], Box(Status.OPEN, Box(Status.PAID)), {"item": "open", "next": {"item": 1}}),
        (DateBox, DateBox(date(2024, 1, 2)), {"item": 1}),
        (Literal["a", 1, None], 1, True),
        (int | None, None, "1"),
        (int, 1, True),
        (date | str, date(2024, 1, 2), 1),
        (Line | Point | None, Point(1.0), {"y": 1}),
        (datetime, datetime(2024, 1, 2, 3, 4, tzinfo=UTC), "2024-01-02"),
        (time, time(14, 30), "24:00"),
        (Decimal, Decimal("19.99"), "much"),
        (UUID, UUID(int=1), "1"),
        (set[int], {1, 2}, [1, 1]),
        (tuple[int, ...], (1, 2, 3), [""]),
        (Sequence[Status], [Status.OPEN], ["OPEN"]),
        (dict[int, date], {1: date(2024, 1, 2)}, {"one": "2024-01-02"}),
        (dict[Status, Any], {Status.OPEN: [None]}, {"lost": 1}),
        (dict, {"a": 1}, []),
        (NewType("Id", int), 1, 1.5),
        (typing_extensions.TypeAliasType("Days", list[date]), [date(2024, 1, 2)], [1]),
        (Annotated[int, pydantic.Field(ge=1)], 1, 0),
        (Annotated[Decimal, pydantic.Field(ge=Decimal("0.5"))], Decimal("0.5"), 0.4),
        (Annotated[str, pydantic.Field(pattern=re.compile("^a$"))], "a", "b"),
        (pydantic.JsonValue, {"a": [1]}, float("nan")),
        (Shift, Shift(start=time(9, 30), noted=datetime(2024, 1, 2, 3, 4)), {"start": "soon"}),
        (Payer, PAYER, {"fullName": ""}),
        (list[Payer], [PAYER, PAYER], [{}]),
        (Box[Payer], Box(PAYER), {"item": {**to_json(PAYER), "status": "lost"}}),
    ],
)
def test_a_typed_value_survives_the_trip_through_a_model(hint, value, invalid):
    schema = Schema(hint)
    assert Engine(schema.constraint).can_write(to_json(value))
    assert repr(schema.parse(json.dumps(to_json(value)))) == repr(value)
    assert list_schema(schema).parse(json.dumps([to_json(value)])) == [value]
    assert not schema.is_valid(invalid)


def test_a_dataclass_keeps_its_order_descriptions_and_defaults():
    assert Schema(Line).json_schema == {
        "description": "One thing bought.",
        "type": "object",
        "properties": {
            "name": {"type": "string", "description": "As printed"},
            "count": {"type": "integer", "description": "How many", "default": 1},
        },
        "required": ["name"],
        "additionalProperties": False,
    }
    assert "description" not in Schema(Tree).json_schema


def test_numbers_take_the_hinted_type():
    assert repr(Schema(tuple[int, float, int | float]).parse("[1.0, 1, 1.5]")) == "(1, 1.0, 1.5)"


def test_only_what_the_constructor_takes_is_asked_for():
    @dataclass
    class Order:
        rate: ClassVar[int] = 2
        net: InitVar[int]
        gross: int = field(init=False)
        parent: "Order | None" = None

        def __post_init__(self, net):
            self.gross = net * self.rate

    assert list(Schema(Order).json_schema["properties"]) == ["net", "parent"]
    assert Schema(Order).parse('{"net": 1, "parent": {"net": 2}}').parent.gross == 4


def test_a_field_may_have_the_name_of_its_type():
    @dataclass
    class Visit:
        date: "date | None" = None

    assert Schema(Visit).parse('{"date": "2024-01-02"}').date == date(2024, 1, 2)


def test_a_default_that_hides_the_fields_type_is_refused():
    @dataclass
    class Visit:
        date: date = None

    with pytest.raises(SchemaError, match=r"Visit\.date can only be None.*in quotes"):
        Schema(Visit)


def test_classes_of_the_same_name_stay_apart():
    first, second = (dataclasses.make_dataclass("Item", [("a", kind)]) for kind in (int, str))
    schema = Schema(tuple[first, second, first, second])
    assert schema.is_valid([{"a": 1}, {"a": ""}, {"a": 1}, {"a": ""}])
    assert not schema.is_valid([{"a": 1}, {"a": ""}, {"a": ""}, {"a": ""}])


def test_a_hint_in_quotes_means_the_class_that_python_would_find():
    namesake = dataclasses.make_dataclass("Point", [("name", str)])

    @dataclass
    class Pin:
        class Colour(enum.Enum):
            RED = "red"

        at: "Point"
        colour: "Colour"

    pair = Schema(tuple[namesake, Pin]).parse('[{"name": ""}, {"at": {"x": 1}, "colour": "red"}]')
    assert pair[1] == Pin(Point(1), Pin.Colour.RED)


def test_a_read_only_key_may_be_optional():
    class Row(typing_extensions.TypedDict):
        note: "typing_extensions.ReadOnly[NotRequired[str]]"

    assert Schema(Row).parse("{}") == {}


def test_a_default_that_is_not_json_does_no_harm():
    assert Schema(pydantic.create_model("Cap", most=(float, float("inf")))).parse("{}").most > 1e308


def test_the_model_is_told_the_keys_and_bounds_that_it_must_keep_to():
    schema = Schema(dict[Status, Annotated[int | None, annotated_types.Ge(1)]])
    assert "- paid (integer or null, at least 1, optional)" in schema.outline
    assert not Engine(schema.constraint).can_write({"lost": 1})


def test_a_class_used_many_times_is_not_spelled_out_each_time():
    hint = int
    for level in range(20):
        hint = dataclasses.make_dataclass(f"Level{level}", [("a", hint), ("b", hint)])
    assert len(json.dumps(Schema(hint).constraint)) < 50_000


@pytest.mark.parametrize(
    ("hint", "value", "path", "cause"),
    [
        (list[Line], [{"name": "a", "count": -1}], "/0", "count is negative"),
        (Box[Payer], {"item": {**to_json(PAYER), "fullName": "ann"}}, "/item/fullName", "capital"),
        (float, 10**400, "", "too large"),
        (list[Annotated[str, pydantic.AfterValidator(Status)]], ["lost"], "/0", "not a valid"),
        (Annotated[date, pydantic.Field(gt=date(2020, 1, 1))], "2019-01-01", "", "greater"),
        (Annotated[Decimal, pydantic.Field(decimal_places=2)], 0.125, "", "2 decimal places"),
        (
            pydantic.RootModel[list[Payer | Shift]],
            [{**to_json(PAYER), "fullName": "ann"}],
            "/0/fullName",
            "capital",
        ),
    ],
    ids=["dataclass", "pydantic", "float", "validator", "date", "places", "union"],
)
def test_the_types_own_checks_reject_an_answer(hint, value, path, cause):
    text = f"```json\n{json.dumps(value)}\n```"
    with pytest.raises(OutputError, match=cause) as caught:
        Schema(hint).parse(text)
    assert (caught.value.raw, caught.value.problems[0].path) == (text, path)


@pytest.mark.parametrize(
    ("hint", "cause"),
    [
        (bytes, "cannot be a schema"),
        (Line("a"), "cannot be a schema"),
        (PAYER, "cannot be a schema"),
        (Callable[[int], int], "cannot be a schema"),
        (dict[float, int], "keys"),
        (set[Tree], "no hash"),
        (Annotated[str, annotated_types.Predicate(str.islower)], "cannot state Predicate"),
        (dataclasses.make_dataclass("Odd", [("a", int, pydantic.Field(gt=0))]), "a: Annotated"),
        (dataclasses.make_dataclass("Odd", [("a", Final, 1)]), "'a' is not supported"),
        (dict[str], "cannot be a schema"),
        (enum.Enum("Odd", {"A": b"a"}), "JSON values"),
        (dataclasses.make_dataclass("Odd", [("data", list[bytes])]), "'data' is not supported"),
        (dataclasses.make_dataclass("Odd", [("a", "Missing")]), "Missing"),
        (pydantic.create_model("Odd", run=(Callable, ...)), "pydantic cannot describe"),
        (functools.reduce(lambda inner, _: list[inner], range(70), int), "64 levels"),
    ],
)
def test_a_type_that_is_not_json_is_refused(hint, cause):
    with pytest.raises(SchemaError, match=cause):
        Schema(hint)


def test_pydantic_is_not_imported_for_other_types():
    code = "import sys, pagelm._core.schema as s; s.Schema(int).parse('1'); print(*sys.modules)"
    root = Path(pagelm.__file__).parent.parent
    modules = subprocess.check_output([sys.executable, "-c", code], cwd=root, text=True).split()
    assert "jsonschema" in modules
    assert "pydantic" not in modules


def test_a_signature_becomes_keyword_arguments():
    def book(user, day: "date", status: Status = Status.OPEN, *, key: bytes) -> "Missing":  # noqa: F821
        """Book a day.

        Args:
            day: When to come.
        """

    schema = signature_schema(functools.partial(book, "ann", key=b"secret"))
    assert schema.json_schema["properties"] == {
        "day": {"type": "string", "format": "date", "description": "When to come."},
        "status": {"type": "string", "enum": ["open", "paid"], "default": "open"},
    }
    assert schema.parse('{"day": "2024-01-02"}') == {"day": date(2024, 1, 2)}


def test_a_docstring_describes_an_annotated_parameter_unless_the_hint_does():
    def book(days: pydantic.PositiveInt, name: Annotated[str, "Own"]):
        """Book.

        Args:
            days: How long.
            name: Who.
        """

    described = signature_schema(book).json_schema["properties"].values()
    assert [each["description"] for each in described] == ["How long.", "Own"]


@pytest.mark.parametrize("function", [lambda *a: 0, lambda **k: 0, lambda a, /: 0])
def test_a_parameter_without_a_name_is_refused(function):
    with pytest.raises(SchemaError, match="by name"):
        signature_schema(function)


def test_a_decimal_loses_no_digits():
    assert to_json([Decimal("0.1"), Decimal("0.12345678901234567890")]) == [
        0.1,
        "0.12345678901234567890",
    ]


def test_what_is_not_json_is_a_value_error():
    cycle = []
    cycle.append(cycle)
    deep = functools.reduce(lambda inner, _: [inner], range(5000), [])
    for value in (
        float("nan"),
        Decimal("sNaN"),
        b"",
        object(),
        Line,
        {(1, 2): 1},
        {1: 0, "1": 0},
        cycle,
        deep,
    ):
        with pytest.raises(ValueError, match=r"JSON|itself|nested"):
            to_json({"a": value})
