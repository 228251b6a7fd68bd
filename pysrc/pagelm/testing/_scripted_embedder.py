"""A stand-in for the embedding model."""

import asyncio
import re
from collections.abc import Mapping, Sequence

from pagelm._core.results import Availability
from pagelm._runtime.backend import Description, OnProgress
from pagelm._runtime.embedder import Embedder

_SIZE = 2048  # Each new word takes the next dimension, so words differ until there are this many.


class ScriptedEmbedder(Embedder):
    """An embedding model to which texts are as alike as their words are.

    Args:
        meanings: For a text, the words to embed in its place, such as the label it should get.
        availability: "downloadable" makes it need `load(task="classify")`.

    Attributes:
        texts: Every text that it has been given so far.

    Example:
        >>> model = pagelm.get_model(embedder=ScriptedEmbedder({"Charged twice": "billing"}))
    """

    def __init__(
        self, meanings: Mapping[str, str] | None = None, *, availability: Availability = "available"
    ) -> None:
        self.texts: list[str] = []
        self._meanings = dict(meanings or {})
        self._availability = availability
        self._dimensions: dict[str, int] = {}

    async def describe(self) -> Description:
        return Description("The scripted embedder")

    async def availability(self) -> Availability:
        return self._availability

    async def download(self, on_progress: OnProgress) -> None:
        for fraction in (0, 0.5, 1):
            await asyncio.sleep(0)
            on_progress(fraction)
        self._availability = "available"

    async def embed(self, texts: Sequence[str]) -> list[list[float]]:
        await asyncio.sleep(0)
        self.texts += texts
        return [self._word_counts(self._meanings.get(text, text)) for text in texts]

    def _word_counts(self, text: str) -> list[float]:
        counts = [0.0] * _SIZE
        for word in re.findall(r"[^\W_]+", text.lower()) or [text]:
            counts[self._dimensions.setdefault(word, len(self._dimensions) % _SIZE)] += 1
        return counts
