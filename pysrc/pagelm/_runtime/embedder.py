"""What the runtime needs of an embedding model, and the one that a model has."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from functools import partial

from pagelm._core.errors import BackendError, InputError, PagelmError, UnavailableError
from pagelm._core.results import Availability, Capabilities
from pagelm._core.vectors import Vector, unit

from .backend import Description, OnProgress
from .backend_handle import answered
from .engine import LONGEST_QUESTION_SECONDS, DownloadProgress, Engine
from .waiting import deadline

MOST_CHARACTERS = 100_000
# A request's vectors are read in one go, which must not block the page.
_MOST_AT_ONCE = 32

LOAD_ADVICE = 'Call `await model.load(task="classify")`.'


class Embedder(ABC):
    """A source of embeddings, for `get_model(embedder=...)`. Only `embed` has to be written.

    Example:
        >>> class Vowels(Embedder):
        ...     async def embed(self, texts):
        ...         return [[1, *map(text.count, "aeiou")] for text in texts]
    """

    @abstractmethod
    async def embed(self, texts: Sequence[str]) -> Sequence[Sequence[float]]:
        """Give each text a vector. This never downloads, and cancelling it aborts the work.

        Args:
            texts: A few texts, of which none is empty.

        Returns:
            One vector for each, all of one size. They need not be unit vectors.

        Raises:
            BackendError: The model failed. If it is `transient`, the request is made again.

        Example:
            >>> async def embed(self, texts):
            ...     return self.encoder.encode(texts).tolist()
        """

    async def describe(self) -> Description:
        """The model's name and size. The default is the name of the class.

        Example:
            >>> async def describe(self):
            ...     return Description("Vowel counts")
        """
        return Description(type(self).__name__)

    async def availability(self) -> Availability:
        """Whether `embed` can be called. It may raise `UnavailableError`, to say why not.

        Example:
            >>> async def availability(self):
            ...     return "available" if self.encoder else "downloadable"
        """
        return "available"

    async def download(self, on_progress: OnProgress) -> None:  # noqa: B027
        """Fetch the model. Only `load(task="classify")` calls this, and the default does nothing.

        Args:
            on_progress: To be called with fractions from 0 to 1.

        Raises:
            BackendError: The download failed.

        Example:
            >>> async def download(self, on_progress):
            ...     self.encoder = await fetch_encoder(on_progress)
        """


class EmbedderHandle:
    def __init__(self, embedder: Embedder, engine: Engine) -> None:
        self._embedder = embedder
        self._engine = engine
        self._is_loaded = False
        self._size = 0

    async def probe(self) -> Capabilities:
        availability: Availability | None
        described = None
        try:
            availability = await answered(self._embedder.availability(), LONGEST_QUESTION_SECONDS)
            described = await answered(self._embedder.describe())
            obstacle = _obstacle(availability)
        except PagelmError as error:
            unknown = isinstance(error, BackendError) and error.transient
            availability, obstacle = None if unknown else "unavailable", error
        self._is_loaded = availability == "available"
        return Capabilities(
            availability,
            reason=str(obstacle) if obstacle else None,
            name=described.name if described else None,
            download_size=described.download_size if described else None,
            cause=obstacle.cause if obstacle else None,
            advice=obstacle.advice if obstacle else "",
        )

    async def is_loaded(self) -> bool:
        """Asked again until it is, since another tab may load it."""
        return self._is_loaded or (await self.probe()).availability == "available"

    async def load(self, on_progress: OnProgress | None) -> Capabilities:
        found = await self.probe()
        if found.availability == "unavailable":
            raise UnavailableError(found.cause, advice=found.advice)
        progress = DownloadProgress(on_progress)
        await self._embedder.download(progress)
        progress.finish()
        return await self.probe()

    async def embed(self, texts: Sequence[str]) -> list[list[float]]:
        if (longest := max(map(len, texts), default=0)) > MOST_CHARACTERS:
            raise InputError(
                f"A text has {longest:,} characters, and at most {MOST_CHARACTERS:,} are embedded.",
                advice="Split it, or pass only its beginning.",
            )
        if not self._is_loaded and (found := await self.probe()).availability != "available":
            raise UnavailableError(found.cause, advice=found.advice)
        vectors: list[list[float]] = []
        for batch in _batches(texts):
            vectors += map(unit, await self._engine.retrying(partial(self._request, batch)))
        return vectors

    async def _request(self, texts: Sequence[str]) -> Sequence[Vector]:
        seconds = self._engine.settings.timeout
        try:
            async with deadline(seconds):
                vectors = await self._embedder.embed(texts)
        except TimeoutError:
            message = f"The embedding model sent nothing for {seconds:g} seconds."
            raise BackendError(message, transient=True) from None
        self._size = self._size or max(map(len, vectors), default=0)
        if len(vectors) != len(texts) or not all(
            len(vector) == self._size and 0 < math.hypot(*vector) < math.inf for vector in vectors
        ):
            raise BackendError("The embedding model did not give one usable vector for each text.")
        return vectors


def _obstacle(availability: Availability) -> PagelmError | None:
    if availability == "available":
        return None
    if availability == "unavailable":
        return UnavailableError("There is no embedding model here.")
    return UnavailableError("The embedding model is not loaded yet.", advice=LOAD_ADVICE)


def _batches(texts: Sequence[str]) -> Iterator[list[str]]:
    batch: list[str] = []
    for text in texts:
        if len(batch) == _MOST_AT_ONCE or sum(map(len, batch)) + len(text) > MOST_CHARACTERS:
            yield batch
            batch = []
        batch.append(text)
    if batch:
        yield batch
