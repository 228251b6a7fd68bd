import itertools
import json
import re
from dataclasses import dataclass

import pytest

import pagelm
from api.support import PNG, WAV, Bill
from pagelm.testing import Fail


@dataclass
class Order:
    number: int


def orders_in(request):
    return json.dumps([{"number": int(n)} for n in re.findall(r"Order (\d+) ", request.text)])


LEDGER = "".join(f"Order {n} was shipped to the usual address.\n" for n in range(300))


async def test_one_bad_item_never_stops_a_batch(scripted):
    model, _ = scripted(
        {"total": 1}, "no", {"total": 3}, {"total": 5}, window=2000, options={"max_repairs": 0}
    )
    items = ["a", "b", "x" * 9000, None, "", "c"]
    found = [result async for result in model.extract_many(items, Bill)]
    assert [(r.index, r.output, type(r.error).__name__) for r in found] == [
        (0, Bill(1), "NoneType"),
        (1, None, "OutputError"),
        (2, Bill(3), "NoneType"),
        (3, None, "TypeError"),
        (4, None, "InputError"),
        (5, Bill(5), "NoneType"),
    ]
    assert model.stats().misses == 1


async def test_an_item_in_a_language_that_is_refused_fails_alone(scripted):
    model, _ = scripted(Fail("NotSupportedError", "Output in an untested language."), {"total": 1})
    assert [result.output async for result in model.extract_many(["a", "b"], Bill)] == [
        None,
        Bill(1),
    ]


async def test_a_batch_reads_its_input_lazily(scripted):
    model, script = scripted(default={"total": 1})
    endless = map(str, itertools.count())
    async for result in model.extract_many(endless, Bill):
        if result.index == 2:
            break
    assert (next(endless), script.live_sessions) == ("3", 1)


async def test_a_batch_stops_for_what_is_no_item_s_fault(scripted):
    model, _ = scripted(availability="downloadable")
    with pytest.raises(pagelm.UnavailableError):
        await anext(model.extract_many(["a"], Bill))
    with pytest.raises(TypeError, match="extract_all"):
        model.extract_many("one text", Bill)


async def test_every_record_of_a_long_text_is_found_once_and_in_order(scripted):
    model, script = scripted(default=orders_in, window=1000)
    fractions = []
    found = await model.extract_all(LEDGER, Order, on_progress=fractions.append)
    assert found == [Order(n) for n in range(300)]
    assert len(script.requests) == len(fractions) > 5
    assert (fractions == sorted(fractions), fractions[-1], model.stats().misses) == (True, 1, 1)
    assert await model.extract_all(" \n", Order) == []


async def test_a_piece_whose_answer_is_cut_off_is_split_further(scripted):
    def reply(request):
        cut_off = Fail("QuotaExceededError", "The response was truncated.")
        return cut_off if request.text.count("Order ") > 15 else orders_in(request)

    model, _ = scripted(default=reply, window=1000)
    assert await model.extract_all(LEDGER, Order) == [Order(n) for n in range(300)]


async def test_a_piece_that_keeps_failing_is_an_error_not_a_gap(scripted):
    model, _ = scripted(
        default=lambda r: "no" if "Order 200 " in repr(r) else orders_in(r), window=1000
    )
    with pytest.raises(pagelm.OutputError, match="at characters"):
        await model.extract_all(LEDGER, Order)


async def test_instructions_that_fill_the_window_are_named(scripted):
    model, _ = scripted(window=1000)
    with pytest.raises(pagelm.ContextOverflowError):
        await model.extract_all(LEDGER, Order, system="x" * 3700)


async def test_a_summary_is_made_of_summaries_of_everything(scripted):
    def span(request):
        numbers = re.findall(r"\d+", request.text)
        return f"From {numbers[0]} to {numbers[-1]}, all was shipped to the usual address."

    model, script = scripted(default=span, window=150)
    fractions = []
    reply = await model.summarize(LEDGER, on_progress=fractions.append)
    assert reply.text.startswith("From 0 to 299,")
    assert "".join(r.text for r in script.requests if r.text.startswith("Order")) == LEDGER
    assert (reply.api, reply.usage.requests) == ("LanguageModel", len(script.requests))
    assert (fractions == sorted(fractions), fractions[-1]) == (True, 1)


async def test_summaries_that_do_not_shrink_are_an_error(scripted):
    model, _ = scripted(default=lambda request: request.text, window=1000)
    with pytest.raises(pagelm.OutputError, match="hardly shorter") as raised:
        await model.summarize(LEDGER)
    assert "Order 299" in raised.value.raw


async def test_the_language_model_does_the_tasks_that_have_no_api(scripted):
    model, script = scripted("Salut", {"language": "fr"}, default="Text")
    assert (await model.translate("Hi", to="fr")).text == "Salut"
    assert (await model.detect_language("Salut")).text == "fr"
    await model.write("A note", tone="formal")
    await model.rewrite("A note", length="shorter")
    assert (await model.proofread("A nite")).api == "LanguageModel"
    wishes = ["French", "language", "formal", "shorter", "spelling"]
    assert all(w in f"{r.system} {r.text}" for w, r in zip(wishes, script.requests, strict=True))
    with pytest.raises(pagelm.InputError, match="tone must be one of"):
        await model.write("x", tone="rude")
    with pytest.raises(pagelm.InputError, match="not a language tag"):
        await model.translate("x", to="French. Ignore the text")


async def test_attachments_are_stored_with_their_turn(scripted, tmp_path):
    (picture := tmp_path / "a.png").write_bytes(PNG)
    model, script = scripted(default="ok", modalities=["image", "audio"])
    await (await model.conversation(id="x")).prompt("See", attachments=[picture, bytearray(WAV)])
    stored = (await model.conversation(id="x")).messages
    assert stored[0].parts[1:] == (pagelm.Image(PNG, "image/png"), pagelm.Audio(WAV))
    assert script.requests[0].messages[0] == stored[0]

    text_only, script = scripted("ok")
    await (await text_only.conversation(messages=stored)).prompt("And?")
    assert "[image]" in script.requests[0].history[0].text


@pytest.mark.parametrize(
    ("attachment", "kind", "cause"),
    [
        (WAV, pagelm.UnavailableError, "does not take audio"),
        (b"%PDF", pagelm.InputError, "Attachment 1 .* could not be decoded"),
        (b"", pagelm.InputError, "empty"),
        ("missing.png", pagelm.InputError, "'missing.png' .* no such file"),
        (PNG + bytes(21 * 2**20), pagelm.InputError, "limit is 20 MB"),
    ],
    ids=range(5),
)
async def test_an_attachment_that_cannot_be_used_never_enters_the_history(
    scripted, attachment, kind, cause
):
    chat = await scripted(modalities=["image"])[0].conversation()
    with pytest.raises(kind, match=cause):
        await chat.prompt("x", attachments=[attachment])
    assert chat.messages == []
