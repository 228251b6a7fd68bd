import enum
from dataclasses import dataclass

import pydantic
import pytest

from pagelm import OutputError, Schema, locate
from pagelm._core.schema import list_schema, to_json


class Colour(enum.Enum):
    RED = enum.auto()
    GREEN = enum.auto()


class Status(enum.IntEnum):
    OK = 200
    GONE = 410


@dataclass
class Paint:
    colour: Colour | None = Colour.GREEN


@pytest.mark.parametrize("base", [enum.Enum, enum.IntEnum, enum.Flag])
def test_members_that_are_only_counted_go_by_name(base):
    size = base("Size", "SMALL MEDIUM LARGE")
    assert Schema(size).constraint["enum"] == ["SMALL", "MEDIUM", "LARGE"]
    assert Schema(size).parse('"LARGE"') is size.LARGE
    assert Schema(dict[size, int]).convert(to_json({size.LARGE: 1})) == {size.LARGE: 1}


def test_a_member_is_still_known_by_its_number():
    schema = list_schema(Schema(Paint))
    assert schema.json_schema["items"]["properties"]["colour"]["default"] == "GREEN"
    assert schema.parse('[{"colour": 1}, {"colour": "RED"}]') == [Paint(Colour.RED)] * 2
    assert Schema(Colour | int).parse("1") == 1
    for wrong in ("3", "true"):
        with pytest.raises(OutputError):
            Schema(Colour).parse(wrong)


def test_numbers_that_stay_are_explained():
    class Pot(pydantic.BaseModel):
        colour: Colour
        grains: int

    assert Schema(Status).outline == "JSON one of 200 for OK, 410 for GONE"
    assert "1 for RED, 2 for GREEN" in Schema(Pot).outline
    assert Schema(Pot).parse('{"colour": 1, "grains": 1e23}') == Pot(colour=1, grains=10**23)


class JsNull:
    """Stands for Pyodide's. tests/browser/test_schemas.py tries the real one."""


def test_javascripts_null_is_none():
    value = {"colour": JsNull()}
    assert to_json([value]) == [{"colour": None}]
    assert Schema(Paint).is_valid(value)
    assert Schema(Paint).convert(value) == Paint(None)
    assert not Schema(str).is_valid(JsNull())
    assert Schema({"const": JsNull()}).is_valid(None)
    assert locate(value | {"name": "Ann"}, "Ann") == {"/name": (0, 3)}
