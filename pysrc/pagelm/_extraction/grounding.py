"""Holds an answer against the passages that it is said to come from, by their words."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from pagelm._documents.splitting import sentences
from pagelm._values.terms import SHORTEST_STEM, are_forms_of_one, terms

# Documents seldom ask, so these would count as rare and telling. In other languages they do.
FUNCTION_WORDS = frozenset(
    terms("""
    what when where which who whom whose why how much many do does did is are was were be been
    has have had can could would should will i me my we our you your it its they their he his she
    her this that these those there a an the of to in on at for by with from as and or not no yes s
    """)
)
_LEAST_FROM_THE_TEXT = 0.4  # of what an answer adds to its question
_HALF = 0.5


class Words:
    def __init__(self, text: str) -> None:
        self._by_stem: defaultdict[str, set[str]] = defaultdict(set)
        for term in terms(text):
            self._by_stem[term[:SHORTEST_STEM]].add(term)

    def __contains__(self, term: str) -> bool:
        return any(are_forms_of_one(term, each) for each in self._by_stem[term[:SHORTEST_STEM]])


def share(wanted: Iterable[str], text: str, rarity: Mapping[str, float]) -> float:
    """How much of `wanted` the text has, with rare terms weighing most."""
    words, weights = Words(text), {term: rarity[term] for term in wanted}
    return sum(each for term, each in weights.items() if term in words) / (
        sum(weights.values()) or 1
    )


def telling_terms(text: str) -> list[str]:
    return [term for term in dict.fromkeys(terms(text)) if term not in FUNCTION_WORDS]


class Grounds:
    """`rarity` weighs each term of the question and of the answer."""

    def __init__(
        self, question: str, answer: str, passages: Sequence[str], rarity: Mapping[str, float]
    ) -> None:
        self._passages = passages
        self._rarity = rarity
        self._asked, known = telling_terms(question), Words(question)
        self._added = [term for term in telling_terms(answer) if term not in known]

    @property
    def fit(self) -> float:
        """How much of the question's wording the best passage has."""
        return max(map(self._fit, self._passages))

    @property
    def is_from_elsewhere(self) -> bool:
        """The answer is made up, or says in the model's own words that there is none."""
        return bool(self._added) and self._support(" ".join(self._passages)) < _LEAST_FROM_THE_TEXT

    def passages_by_support(self, least: float) -> list[int]:
        """The positions of those with `least` of the best one's. Equals keep their order."""
        support = [self._fit(each) + self._support(each) for each in self._passages]
        enough = [at for at, each in enumerate(support) if each >= least * max(support)]
        return sorted(enough, key=lambda at: -support[at])

    def quotation(self) -> str | None:
        """The text's own sentences, if the answer adds nothing or may mix up two of them.

        A small model takes a name from one sentence and gives it the deeds of another.
        """
        found = [sentence for passage in self._passages for sentence in sentences(passage)]
        fitting = max(found, key=self._fit)
        source = max(found, key=lambda each: (self._support(each), self._fit(each)))
        if self._added and (
            self._support(fitting) >= _HALF * self._support(source)
            or self._fit(source) >= self._fit(fitting)
        ):
            return None
        return " ".join(f"“{' '.join(each.split())}”" for each in dict.fromkeys([fitting, source]))

    def _fit(self, text: str) -> float:
        return share(self._asked, text, self._rarity)

    def _support(self, text: str) -> float:
        return share(self._added, text, self._rarity)
