"""Finds the passages that a query is about: by their words, and by meaning where that is loaded."""

import heapq
import logging
import math
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from pagelm._core.errors import BackendError
from pagelm._core.spans import Span
from pagelm._core.vectors import Vector, dot
from pagelm._documents.document import Document
from pagelm._documents.passages import PASSAGE_SIZE, passages
from pagelm._runtime.embedder import EmbedderHandle
from pagelm._runtime.waiting import Pacer
from pagelm._values.terms import SHORTEST_STEM, are_forms_of_one, terms

logger = logging.getLogger("pagelm")

_TEXTS_KEPT, _CHARACTERS_KEPT = 64, 4_000_000
_MOST_EMBEDDED = 200
_EMBEDDED_AT_ONCE = 16
_FEWEST_TO_JUDGE_BY = 50  # passages
_SATURATION, _LENGTH_WEIGHT = 1.2, 0.75  # BM25's usual k1 and b
_OTHER_FORM = 0.6  # what another form of a word counts for

_Place = tuple[int, int]  # a text's position, and the number of one of its passages


class Hit(NamedTuple):
    """A passage of `texts[source]`. Its `score`, from 0 to 1, compares it with the others only.

    `shared` is how much of the query's wording it has, from 0 to 1, with rare words weighing
    most. `likeness` is the cosine of their embeddings, if they were made.
    """

    source: int
    span: Span
    score: float
    shared: float
    likeness: float | None


class PassageIndex:
    def __init__(self, text: str, size: int) -> None:
        self.text = text
        self.spans: list[Span] = []
        self.lengths: list[int] = []
        self.vectors: dict[int, Vector] = {}
        self._unread = passages(text, size)
        # For each term, the number of a passage as often as it stands there.
        self._places: dict[str, array[int]] = {}
        self._by_stem: defaultdict[str, list[str]] = defaultdict(list)

    async def complete(self, pause: Pacer) -> None:
        """Callers share the work, and one that is cancelled leaves the rest to the next."""
        for span in self._unread:
            found = list(terms(self.text[span.start : span.end]))
            for term in found:
                if term not in self._places:
                    self._places[term] = array("I")
                    self._by_stem[term[:SHORTEST_STEM]].append(term)
                self._places[term].append(len(self.spans))
            self.spans.append(span)
            self.lengths.append(len(found))
            await pause()

    async def counts(self, term: str, pause: Pacer) -> dict[int, float]:
        """How often each passage has `term`, in any of its forms."""
        counts: defaultdict[int, float] = defaultdict(float)
        for form in self._by_stem.get(term[:SHORTEST_STEM], ()):
            if are_forms_of_one(term, form):
                for number, count in Counter(self._places[form]).items():
                    counts[number] += count if form == term else count * _OTHER_FORM
            await pause()
        return counts


class Search:
    """A model has one, which keeps the indexes of the texts that it was last asked about."""

    def __init__(self, embedder: EmbedderHandle) -> None:
        self._embedder = embedder
        self._kept: dict[tuple[str, tuple[int, ...], int], PassageIndex] = {}  # the latest is last

    async def index(self, text: str, size: int = PASSAGE_SIZE) -> PassageIndex:
        return (await self._indexes([text], size))[0]

    async def _indexes(self, texts: Sequence[str], size: int) -> list[PassageIndex]:
        """These stay, however large they are. Others make room for them."""
        found, pause = [], Pacer()
        for text in texts:
            # A copy without the boxes and the file, which the cache must not keep alive.
            pages = text.page_starts if isinstance(text, Document) else ()
            key = (text.text if isinstance(text, Document) else text, pages, size)
            index = self._kept.pop(key, None)
            self._kept[key] = index or PassageIndex(Document(key[0], page_starts=pages), size)
            found.append(self._kept[key])
        characters = sum(len(each.text) for each in self._kept.values())
        for key in list(self._kept)[: len(self._kept) - len(set(found))]:
            if len(self._kept) > _TEXTS_KEPT or characters > _CHARACTERS_KEPT:
                characters -= len(self._kept.pop(key).text)
        for each in found:
            await each.complete(pause)
        return found

    async def rank(
        self,
        query: str,
        texts: Sequence[str],
        *,
        limit: int = 10,
        size: int = PASSAGE_SIZE,
        most_embedded: int = _MOST_EMBEDDED,
        wanted: Sequence[str] = (),
    ) -> list[Hit]:
        """The best `limit` passages of all `texts`, the best first, and among equals the earliest.

        Embedding is slow, so it is spent on the `most_embedded` passages whose words fit best.
        `wanted` are the terms to look for, if not all of the query's.
        """
        indexes = await self._indexes(texts, size)
        scores, shared = await _by_words(wanted or terms(query), indexes)
        best = heapq.nlargest(max(limit, most_embedded), scores, key=scores.__getitem__)
        likeness = await self._by_meaning(query, indexes, best[:most_embedded])
        top = max(scores.values(), default=0) or 1
        low, high = min(likeness.values(), default=0), max(likeness.values(), default=0)
        hits = []
        for place in best:
            score = scores[place] / top
            if high > low:  # each model has a range of cosines of its own
                score = (score + (likeness.get(place, low) - low) / (high - low)) / 2
            span = indexes[place[0]].spans[place[1]]
            hits.append(Hit(place[0], span, score, shared[place], likeness.get(place)))
        return heapq.nlargest(limit, hits, key=lambda hit: hit.score)

    async def rarity(
        self, wanted: Iterable[str], texts: Sequence[str], size: int
    ) -> dict[str, float]:
        """How much it says that a passage has each term. In a short text, all of them are rare."""
        indexes = await self._indexes(texts, size)
        weighed = await _weighed(wanted, indexes, fewest=_FEWEST_TO_JUDGE_BY)
        return {term: rarity for term, (rarity, _) in weighed.items()}

    async def _by_meaning(
        self, query: str, indexes: list[PassageIndex], places: list[_Place]
    ) -> dict[_Place, float]:
        if not (places and query.strip() and await self._embedder.is_loaded()):
            return {}
        new = [(indexes[at], number) for at, number in places if number not in indexes[at].vectors]
        try:
            [wanted] = await self._embedder.embed([query])
            for first in range(0, len(new), _EMBEDDED_AT_ONCE):
                batch = new[first : first + _EMBEDDED_AT_ONCE]
                texts = [index.text[slice(*index.spans[number])] for index, number in batch]
                vectors = await self._embedder.embed(texts)
                for (index, number), vector in zip(batch, vectors, strict=True):
                    index.vectors[number] = array("f", vector)
        except BackendError as error:
            logger.warning("Passages are chosen by their words alone. %s", error)
            return {}
        likeness, pause = {}, Pacer()
        for at, number in places:
            likeness[at, number] = dot(wanted, indexes[at].vectors[number])
            await pause()
        return likeness


async def _weighed(
    wanted: Iterable[str], indexes: list[PassageIndex], fewest: int = 0
) -> dict[str, tuple[float, list[dict[int, float]]]]:
    """Each term's rarity, and how often the passages of each index have it."""
    total = max(sum(len(index.spans) for index in indexes), fewest)
    weighed, pause = {}, Pacer()
    for term in dict.fromkeys(wanted):
        counts = [await index.counts(term, pause) for index in indexes]
        holders = sum(map(len, counts))
        weighed[term] = math.log(1 + (total - holders + 0.5) / (holders + 0.5)), counts
    return weighed


async def _by_words(
    wanted: Iterable[str], indexes: list[PassageIndex]
) -> tuple[dict[_Place, float], dict[_Place, float]]:
    """Each passage's BM25 score, and its share of the query's terms."""
    places = [(at, n) for at, index in enumerate(indexes) for n in range(len(index.spans))]
    scores, shared = dict.fromkeys(places, 0.0), dict.fromkeys(places, 0.0)
    usual = sum(sum(index.lengths) for index in indexes) / (len(places) or 1)
    weighed, pause = (await _weighed(wanted, indexes)).values(), Pacer()
    whole = sum(rarity for rarity, _ in weighed)
    for rarity, counts in weighed:
        for at, index in enumerate(indexes):
            for number, count in counts[at].items():
                length = 1 - _LENGTH_WEIGHT + _LENGTH_WEIGHT * index.lengths[number] / usual
                scores[at, number] += rarity * count / (count + _SATURATION * length)
                shared[at, number] += rarity / whole
                if not number % 64:
                    await pause()
    return scores, shared
