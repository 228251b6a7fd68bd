"""A time is the text's own, and so is its zone."""

import datetime
from dataclasses import dataclass

import pydantic
import pytest

import pagelm

from .test_sources import Quoter, extract, record


@dataclass
class Event:
    starts: datetime.datetime


class Meeting(pydantic.BaseModel):
    starts: datetime.datetime


@pytest.mark.parametrize("kind", [Event, Meeting])
@pytest.mark.parametrize(
    ("text", "written", "meant"),
    [
        ("On 5 March 2026 at 2:30 pm.", "5 March 2026 at 2:30 pm", "2026-03-05T14:30:00"),
        (
            "5 March 2026\nRoom 4, second floor\n2:30 pm",
            "5 March 2026 2:30 pm",
            "2026-03-05T14:30:00",
        ),
        ("5 March 2026, 14:30-15:30", "5 March 2026, 14:30", "2026-03-05T14:30:00"),
        ("5 March 2026, 14:30-15:30", "5 March 2026 15:30", "2026-03-05T15:30:00"),
        ("5 May 2026 at 15:00\n6 May 2026 at 11:00", "5 May 2026 at 15:00", "2026-05-05T15:00:00"),
        ("5 May 2026 14:30:05 -250.00", "5 May 2026 14:30:05", "2026-05-05T14:30:05"),
        ("5 May 2026 14:30 +1200.00", "5 May 2026 14:30", "2026-05-05T14:30:00"),
        ("5 May 2026 14:30 UTC−5", "5 May 2026 14:30", "2026-05-05T14:30:00-05:00"),
        ("5 May 2026 14:30 -0500", "5 May 2026 14:30", "2026-05-05T14:30:00-05:00"),
        ("2026-05-05T14:30:00.125Z", "2026-05-05T14:30:00", "2026-05-05T14:30:00.125000+00:00"),
        ("5 March 2026, 14:30 CST", "5 March 2026, 14:30", "2026-03-05T14:30:00"),
        ("5 March 2026, 9 am UTC", "5 March 2026, 9 am", "2026-03-05T09:00:00+00:00"),
        ("5 March 2026, 9 am (GMT-5)", "5 March 2026, 9 am", "2026-03-05T09:00:00-05:00"),
        ("5 Mar 2026 14:30:05 -0500", "5 Mar 2026 14:30:05", "2026-03-05T14:30:05-05:00"),
        ("2026-03-05T14:30:00+05:30", "2026-03-05T14:30:00", "2026-03-05T14:30:00+05:30"),
    ],
)
async def test_a_moment_has_a_zone_only_if_the_text_states_one(kind, text, written, meant):
    found = await extract(text, kind, starts=(written, 0.999))
    assert found.output.starts.isoformat() == meant
    assert found.confidence["/starts"] > 0.8


async def test_the_decoder_can_write_only_the_text_s_own_moments():
    backend = Quoter(starts=("1 May 2026 18:05", 0.9))
    model = pagelm.get_model(backend=backend)
    await model.extract("Flight: 1 May 2026 18:05 to the island, 2 May 2026 07:40", Event)
    await model.dispose()
    [request] = backend.requests
    rule = request["questions"][0]["rule"]
    assert rule["leave"] == 0
    assert [spelling for spelling, *_ in request["lists"][rule["among"]]] == [
        *("1 May 2026 18:05", "2026-05-01T18:05:00"),
        *("2 May 2026 18:05", "2026-05-02T18:05:00"),
        *("2 May 2026 07:40", "2026-05-02T07:40:00"),
    ]


async def test_a_time_of_day_is_converted():
    @dataclass
    class Hours:
        closes: datetime.time

    found = await extract("Open from 9am to 5:30 pm", Hours, closes=("5:30 pm", 0.99))
    assert found.output.closes == datetime.time(17, 30)


async def test_a_zone_that_the_schema_demands_and_a_missing_time_are_doubtful():
    schema = record(starts={"type": "string", "format": "date-time"})
    found = await extract("5 March 2026 14:30", schema, starts=("5 March 2026 14:30", 0.999))
    assert found.output == {"starts": "2026-03-05T14:30:00Z"}
    assert found.confidence["/starts"] <= 0.5

    found = await extract("On 5 March 2026", Event, starts=("5 March 2026", 0.999))
    assert found.output.starts == datetime.datetime(2026, 3, 5)
    assert found.confidence["/starts"] <= 0.5


def test_a_prompted_model_is_told_that_the_zone_may_be_missing():
    assert "with a zone only if one is stated" in pagelm.Schema(Event).outline
    with pytest.raises(pagelm.OutputError):
        pagelm.Schema(pydantic.AwareDatetime).parse('"2026-03-05T14:30:00"')
