"""One record from a text that does not fit the window."""

import re
from dataclasses import dataclass
from typing import Annotated

import pytest

import pagelm
from pagelm.testing import ScriptedEmbedder, ScriptedModel


@dataclass
class Lease:
    landlord: str
    deposit: Annotated[float, "what the tenant pays as security"]
    guarantor: str | None


def lease(clause, landlord="Ida Voss", at=140):
    clauses = [f"Clause {n}. The rooms shall be kept clean and in good repair." for n in range(300)]
    clauses.insert(at, clause)
    return "\n\n".join([f"A lease granted by {landlord}.", *clauses])


def reader(request):
    amount = re.search(r"EUR (\d+)", request.text)
    return {"landlord": "Ida Voss", "deposit": int(amount[1]) if amount else 0, "guarantor": None}


def was_read(found, part):
    return any(part in found.text[start:end] for start, end in found.read)


@pytest.mark.parametrize("window", [1000, 3000])
async def test_only_the_passages_that_matter_are_read(scripted, window):
    text = lease("The tenant leaves EUR 950 as security.")
    model, script = scripted(reader, window=window)
    found = await model.extract_with_evidence(text, Lease)
    assert found.output == Lease("Ida Voss", 950, None)
    assert text[: found.spans["/deposit"].end].endswith("EUR 950")
    assert script.requests[-1].text == "\n\n".join(text[start:end] for start, end in found.read)
    assert sum(end - start for start, end in found.read) < len(text) / 2


async def test_a_text_that_fits_is_read_whole(scripted):
    text = lease("The tenant leaves EUR 950 as security.")
    model, _ = scripted(reader, window=50_000)
    assert (await model.extract_with_evidence(text, Lease)).read == ((0, len(text)),)


async def test_examples_show_which_passage_when_the_name_does_not(scripted):
    def case(number):
        text = lease(f"Die Kaution beträgt EUR {number}01.", f"Owner {number}", 37 * number)
        return text, Lease(f"Owner {number}", number * 100 + 1, None)

    text = lease("Die Kaution beträgt EUR 950.")
    model, _ = scripted(default=reader, window=1500)
    assert not was_read(await model.extract_with_evidence(text, Lease), "Kaution")
    found = await model.extract_with_evidence(text, Lease, examples=map(case, range(1, 5)))
    assert found.output.deposit == 950
    assert found.confidence["/guarantor"] < 0.8


async def test_a_loaded_embedding_model_finds_a_passage_by_its_meaning():
    class Synonyms(ScriptedEmbedder):
        async def embed(self, texts):
            return [[1, 0] if re.search("deposit|Kaution", text) else [0, 1] for text in texts]

    script = ScriptedModel(reader, window=1500)
    model = pagelm.get_model(backend=script, embedder=Synonyms())
    await model.load(task="classify")
    assert (await model.extract(lease("Die Kaution beträgt EUR 950."), Lease)).deposit == 950
    await model.dispose()


async def test_instructions_that_leave_no_room_are_still_refused(scripted):
    model, _ = scripted(window=300)
    with pytest.raises(pagelm.ContextOverflowError):
        await model.extract(lease("None."), Lease, system="Be exact. " * 200)
