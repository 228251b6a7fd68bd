"""What the decoder is asked, and what the ranker makes of its answers."""

import json
from decimal import Decimal
from typing import TypedDict

import pytest

import pagelm
from pagelm._core.prompting.profiles import open_model_profile
from pagelm.backends import Backend, Description, TranscriptSession

TEXT, MAYBE = {"type": "string"}, {"type": ["string", "null"]}


def record(**fields):
    return {"type": "object", "properties": fields, "required": list(fields)}


class Quoter(Backend):
    """Says, for each field, a spelling and how likely it was. Prompted, it gives `repaired`."""

    def __init__(self, *failures, repaired=None, **answers):
        self.failures, self.repaired, self.answers, self.requests = (
            [*failures],
            repaired,
            answers,
            [],
        )

    async def describe(self):
        return Description("Quoter", profile=open_model_profile("any", converted=True))

    async def create(self, spec, history):
        session = Quoting(spec, history)
        session.model = self
        return session


class Quoting(TranscriptSession):
    async def reply(self, transcript, constraint):
        yield json.dumps(self.model.repaired)

    async def quote(self, request):
        self.model.requests.append(request)
        if self.model.failures:
            raise self.model.failures.pop(0)
        [passage] = request["passages"]
        for number, question in enumerate(request["questions"]):
            spelling, chance = self.model.answers[question["opening"].split('"')[-2]]
            start = passage["text"].rfind(spelling)
            places = [[start, start + len(spelling)]] * (start >= 0)
            token = {"text": json.dumps(spelling), "probability": chance, "forks": []}
            yield [token | {"question": number, "places": places}]
        yield [{"read": 9, "nullChances": [0.1] * len(request["questions"])}]


async def extract(text, schema, *failures, **answers):
    model = pagelm.get_model(backend=Quoter(*failures, **answers))
    found = await model.extract_with_evidence(text, schema)
    await model.dispose()
    return found


async def test_a_span_is_where_the_decoder_took_the_value_from():
    found = await extract("Oslo to Oslo", record(x=TEXT), x=("Oslo", 0.99))
    assert found.spans["/x"] == (8, 12)


async def test_numbers_and_dates_are_converted_and_a_guess_is_doubtful():
    schema = record(a={"type": "number"}, b=record(c={"type": "string", "format": "date"}))
    answers = {"a": ("1.284,50", 0.99), "c": ("03/04/2025", 0.99)}
    found = await extract("Pay 1.284,50 on 03/04/2025", schema, **answers)
    assert found.output == {"a": 1284.5, "b": {"c": "2025-04-03"}}
    assert found.confidence["/b/c"] <= 0.5 < found.confidence["/a"]


async def test_a_decimal_has_every_digit_of_the_text():
    class Transfer(TypedDict):
        ether: Decimal

    amount = "1.234567890123456789"
    found = await extract(f"Sent {amount} ETH", Transfer, ether=(amount, 0.99))
    assert found.output == {"ether": Decimal(amount)}


async def test_a_stretch_goes_to_the_field_that_is_surest_of_it():
    answers = {"city": ("Ohio", 0.3), "state": ("Ohio", 0.99)}
    found = await extract("Fly me to Ohio", record(city=MAYBE, state=MAYBE), **answers)
    assert found.output == {"city": None, "state": "Ohio"}


@pytest.mark.parametrize("written", ["Utah", "null"])
async def test_what_the_text_lacks_leaves_its_field_empty(written):
    assert (await extract("To Ohio", record(a=MAYBE), a=(written, 0.99))).output == {"a": None}


@pytest.mark.parametrize(("field", "wrong", "right"), [("vendor", 1, 0), ("customer_name", 0, 1)])
async def test_a_labelled_side_of_a_sale_is_not_taken_for_the_other(field, wrong, right):
    names = "Tern Tools Ltd", "Rook Dental"
    text = f"{names[0]}\nOrder 7\n\nBill to:\n{names[1]}\nTotal 9.00"
    found = await extract(text, record(**{field: TEXT}), **{field: (names[wrong], 0.99)})
    assert found.output == {field: names[right]}


async def test_the_order_of_a_choice_s_options_never_reaches_the_decoder():
    backend = Quoter(a=("y", 0.9))
    model = pagelm.get_model(backend=backend)
    for options in (["x", "y", "z"], ["z", "x", "y"]):
        await model.extract("Some text", record(a={"enum": options}))
    assert backend.requests[0] == backend.requests[1]
    assert model.stats().misses == 1
    await model.dispose()


async def test_a_failure_is_retried_and_partial_values_stream():
    backend = Quoter(pagelm.BackendError("Crash", transient=True), a=("Ada", 0.9), b=("Bo", 0.9))
    model = pagelm.get_model(backend=backend)
    async with model.extract_stream("Ada met Bo", record(a=TEXT, b=TEXT)) as stream:
        events = [event async for event in stream]
    assert isinstance(events[0], pagelm.Retrying)
    assert events[-1] == pagelm.PartialOutput({"a": "Ada", "b": "Bo"})
    assert stream.reply.output == json.loads(stream.text) == {"a": "Ada", "b": "Bo"}
    await model.dispose()


async def test_a_record_that_fails_validation_is_repaired_by_a_prompt():
    schema = record(a=TEXT) | {"not": {"const": {"a": "Ada"}}}
    found = await extract("Ada or Bo", schema, a=("Ada", 0.999), repaired={"a": "Bo"})
    assert (found.output, found.confidence) == ({"a": "Bo"}, {"/a": None})


async def test_a_word_that_was_read_doubtfully_lowers_its_value_s_confidence():
    async def confidence(legibility):
        word = pagelm.Word(pagelm.Span(3, 7), pagelm.Box(1, 0, 0, 1, 1), legibility)
        document = pagelm.Document("To Oslo", words=(word,))
        return (await extract(document, record(a=TEXT), a=("Oslo", 0.99))).confidence["/a"]

    assert await confidence(0.4) == pytest.approx(0.4 * await confidence(1))


@pytest.mark.parametrize("most", [0, 1, 2])
async def test_that_repair_counts_towards_max_repairs(most):
    schema = record(a=TEXT) | {"not": {"const": {"a": "Ada"}}}
    model = pagelm.get_model(
        backend=Quoter(a=("Ada", 0.999), repaired={"a": "Ada"}), max_repairs=most
    )
    events = []
    with pytest.raises(pagelm.OutputError):
        async with model.extract_stream("Ada or Bo", schema) as stream:
            async for event in stream:
                events.append(event)
    await model.dispose()
    attempts = [event.attempt for event in events if isinstance(event, pagelm.Retrying)]
    assert attempts == list(range(1, most + 1))
