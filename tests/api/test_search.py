import asyncio

import pytest

import pagelm
from pagelm._extraction import search as searching
from pagelm._extraction.search import Search
from pagelm.testing import ScriptedEmbedder, ScriptedModel

LEASE = "The rent is 900 a month.\n\nThe lease ends in May 2027.\n\nNo dogs may be kept here."


def search_with(embedder=None):
    embedder = embedder or ScriptedEmbedder(availability="downloadable")
    return Search(pagelm.get_model(backend=ScriptedModel([]), embedder=embedder)._embedder)


async def best(search, query, *texts, size=24):
    [hit] = await search.rank(query, texts, limit=1, size=size)
    return texts[hit.source][hit.span.start : hit.span.end]


@pytest.mark.parametrize(
    ("query", "wanted", "other"),
    [
        ("DOG allowed?", "No dogs may be kept here.", "The rent is 900 a month."),
        ("resilie", "Le bail est résilié en mai.", "Le loyer est de 900 euros."),
        ("Когда кончается аренда?", "Срок аренды истекает в мае.", "Собак держать тут нельзя."),
        ("家賃はいくら", "毎月の家賃は九万円です。", "犬を飼ってはいけません。"),
        ("ค่าเช่าเท่าไร", "ค่าเช่าเดือนละเก้าพันบาท", "ห้ามเลี้ยงสุนัขในห้อง"),
        ("किराया कितना", "किराया नौ सौ रुपये है।", "करीना कुत्ता नहीं रखती।"),
        ("room 101", "Ann works in room 101.", "Bo works in room 1012."),
    ],
)
async def test_words_find_a_passage_among_several_texts(query, wanted, other):
    assert await best(search_with(), query, other, wanted, other, size=100) == wanted


async def test_meaning_finds_what_shares_no_word_and_a_text_is_embedded_once():
    embedder = ScriptedEmbedder({"Pets?": "dogs", "Price?": "rent"})
    search = search_with(embedder)
    assert await best(search, "Pets?", LEASE) == "No dogs may be kept here."
    assert await best(search, "Price?", LEASE) == "The rent is 900 a month."
    assert sorted(embedder.texts) == sorted(["Pets?", "Price?", *LEASE.split("\n\n")])


async def test_the_embedding_model_is_not_downloaded():
    embedder = ScriptedEmbedder(availability="downloadable")
    [hit] = await search_with(embedder).rank("lease", [LEASE], limit=1)
    assert (hit.likeness, await embedder.availability()) == (None, "downloadable")


async def test_only_the_likeliest_passages_of_a_long_text_are_embedded():
    embedder = ScriptedEmbedder()
    await search_with(embedder).rank("lease", [LEASE], size=24, most_embedded=1)
    assert embedder.texts == ["lease", "The lease ends in May 2027."]


async def test_the_index_that_was_used_longest_ago_is_forgotten(monkeypatch):
    monkeypatch.setattr(searching, "_TEXTS_KEPT", 2)
    search = search_with()
    one, two = await search.index("one"), await search.index("two")
    assert await search.index("one") is one
    await search.index("three")
    assert await search.index("one") is one
    assert await search.index("two") is not two


async def test_texts_that_are_searched_together_are_all_kept(monkeypatch):
    monkeypatch.setattr(searching, "_TEXTS_KEPT", 2)
    search = search_with()
    one = await search.index("one")
    await search.rank("two", ["one", "two", "three"])
    assert await search.index("one") is one


async def test_indexing_pauses_and_goes_on_after_a_cancel(monkeypatch):
    monkeypatch.setattr("pagelm._runtime.waiting._SECONDS_BETWEEN_PAUSES", -1)
    search = search_with()
    task = asyncio.ensure_future(search.index(LEASE, 24))
    await asyncio.sleep(0)
    assert task.cancel()
    index = await search.index(LEASE, 24)
    assert [LEASE[start:end] for start, end in index.spans] == LEASE.split("\n\n")


async def test_blank_texts_have_no_passages():
    assert await search_with().rank("rent", ["", " \n"]) == []
