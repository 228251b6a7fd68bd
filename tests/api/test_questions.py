import json
from dataclasses import replace
from pathlib import Path

import pytest

import pagelm
from api.support import PNG, events_of, texts
from pagelm import Document
from pagelm.backends import ModelProfile
from pagelm.testing import Fail, ScriptedModel

FILLER = "".join(f"Clause {n} concerns the garden, its fence and the shed.\n\n" for n in range(400))
TERMS = "The lease ends in May 2027. Ann Lee pays the rent. Bo Chan repairs the roof."
LEASE = Document(FILLER + TERMS, "lease.pdf", page_starts=(0, len(FILLER)), original=b"%PDF")
ENDS = "When does the lease end?"


class Small(ScriptedModel):
    async def describe(self):
        return replace(await super().describe(), profile=ModelProfile(imitates=True))


async def test_an_answer_cites_its_page_in_one_of_several_documents(scripted):
    model, script = scripted("In May 2027.")
    answer = await model.ask(ENDS, ["A lease is a contract.", LEASE])
    best = answer.citations[0]
    assert (answer.text, best.text, best.page) == ("In May 2027.", TERMS, 2)
    assert best.document is LEASE
    assert not any("garden" in each.text for each in answer.citations)
    [request] = script.requests
    assert all(each.text in request.text for each in answer.read)
    assert len(request.text) < len(LEASE) / 3


@pytest.mark.parametrize("reply", ["NOT_STATED", "Not stated.", "Sorry: **NOT\\_STATED**"])
async def test_what_the_documents_do_not_say_is_none(scripted, reply):
    answer = await scripted(reply)[0].ask("Are dogs allowed?", LEASE)
    assert (answer.text, answer.citations) == (None, ())


async def test_a_small_window_gets_fewer_and_shorter_passages(scripted):
    model, _ = scripted("In May 2027.", window=160)
    assert TERMS in (await model.ask(ENDS, FILLER + TERMS)).citations[0].text


async def test_an_emails_attachments_are_searched(scripted):
    mail = Document("Here it is.", "mail.eml", attachments=(LEASE,))
    assert (await scripted("May 2027")[0].ask(ENDS, mail)).citations[0].document is LEASE


@pytest.mark.parametrize(
    ("question", "replies", "text"),
    [
        (ENDS, ["The lease ends in May 2027."], "The lease ends in May 2027."),
        (ENDS, ["The lease ends in December 1999."], None),
        (ENDS, ["I am sorry, I cannot find that information."], None),
        (ENDS, [ENDS], "“The lease ends in May 2027.”"),
        ("Who pays the rent?", ["Bo Chan"], "“Ann Lee pays the rent.” “Bo Chan repairs the roof.”"),
        ("Who won the cup?", ["Bo Chan won the cup.", "No"], None),
        ("Who mends leaks and drains for Ann?", ["Bo Chan", "Yes."], "Bo Chan"),
    ],
)
@pytest.mark.parametrize("document", [LEASE, TERMS], ids=["long", "short"])
async def test_a_small_models_answer_is_held_against_the_text(question, replies, text, document):
    model = pagelm.get_model(backend=Small(*replies))
    assert (await model.ask(question, document)).text == text
    await model.dispose()


@pytest.mark.parametrize(
    ("question", "documents", "error", "words"),
    [
        (" ", LEASE, pagelm.InputError, "question is empty"),
        (LEASE, ENDS, pagelm.InputError, "limit is 2,000"),
        (ENDS, [], pagelm.InputError, "no text"),
        (ENDS, [" \n"], pagelm.InputError, "no text"),
        (ENDS, b"%PDF", TypeError, "read_document"),
    ],
    ids=["blank", "swapped", "none", "blank document", "bytes"],
)
async def test_bad_input_is_refused_by_name(scripted, question, documents, error, words):
    with pytest.raises(error, match=words):
        await scripted()[0].ask(question, documents)


async def test_a_conversation_stores_a_document_once_and_its_citations_survive(scripted):
    model, script = scripted(Fail(), "May 2027", "NOT_STATED", options={"max_retries": 0})
    store = pagelm.MemoryStore()
    with pytest.raises(pagelm.BackendError):
        await (await model.conversation(id="a", store=store)).prompt(ENDS, documents=LEASE)
    chat = await model.conversation(id="a", store=store)
    assert (await chat.resume()).text == "May 2027"
    events = await events_of(chat.stream("Dogs?", documents=chat.documents_of(0)))
    assert events[0] == pagelm.TextDelta("The documents do not say.")
    exported = await store.export_json("a")
    assert [each["type"] for each in json.loads(exported)["records"]].count("document") == 1

    copy = await model.conversation(id=await store.import_json(exported, id="b"), store=store)
    best = copy.citations_of(1)[0]
    assert (best.text, best.page, best.document.original) == (TERMS, 2, b"%PDF")
    assert copy.citations_of(3) == []
    script.add("Ann Lee", "Gladly")
    await copy.regenerate()
    await copy.prompt("Thanks")
    assert texts(script.requests[-1].history) == [ENDS, "May 2027", "Dogs?", "Ann Lee"]


@pytest.mark.parametrize(
    ("kind", "damage"),
    [
        ("document", {"document": "{}"}),
        ("document", {"original": "?"}),
        ("prompt", {"documents": ["other"]}),
        ("step", {"citations": [{"document": "lease", "start": 0, "end": 99}]}),
        ("step", {"citations": [{"document": "other", "start": 0, "end": 1}]}),
    ],
)
async def test_a_file_with_a_damaged_document_or_citation_is_not_imported(kind, damage):
    data = json.loads((Path(__file__).parents[1] / "fixtures/format-3/export.json").read_bytes())
    next(each for each in data["records"] if each["type"] == kind).update(damage)
    with pytest.raises(pagelm.StorageError, match="is damaged"):
        await pagelm.MemoryStore().import_json(json.dumps(data))


async def test_a_question_about_documents_takes_no_picture(scripted):
    chat = await scripted(modalities=["image"])[0].conversation()
    with pytest.raises(pagelm.InputError, match="text alone"):
        await chat.prompt(ENDS, documents=LEASE, attachments=[PNG])
    assert chat.messages == []
