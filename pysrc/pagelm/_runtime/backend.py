"""What the runtime needs of a model. `_browser` and `pagelm.testing` each provide one."""

import math
from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from pagelm._core.errors import BackendError, UnavailableError
from pagelm._core.history.messages import Media, Message
from pagelm._core.prompting.draft import Chunk
from pagelm._core.prompting.fingerprint import SessionSpec
from pagelm._core.results import Availability

OnProgress = Callable[[float], object]

CHARACTERS_PER_TOKEN = 4


def estimate_tokens(characters: int) -> int:
    return math.ceil(characters / CHARACTERS_PER_TOKEN)


class SessionLostError(BackendError):
    """The browser has destroyed the session."""


class RefusedError(BackendError):
    """The model will not answer this text."""


class ConstraintRefusedError(BackendError):
    """The request may succeed without its constraint."""


class TruncatedError(BackendError):
    """The answer reached the model's own limit on output."""


@dataclass(frozen=True)
class Description:
    name: str
    download_size: int | None = None


class Session(Protocol):
    @property
    def usage(self) -> int: ...

    @property
    def window(self) -> int | None: ...

    @property
    def overflowed(self) -> bool:
        """Whether the browser has dropped something that the session was fed."""

    def generate(
        self, messages: Sequence[Message], constraint: Any
    ) -> AsyncGenerator[list[Chunk], None]:
        """Yield the chunks that are ready; none is a sign of life. Closing aborts the request."""

    async def measure(self, messages: Sequence[Message]) -> int: ...

    async def clone(self) -> "Session": ...

    def destroy(self) -> None: ...


class Backend(ABC):
    """Methods raise PagelmError only. One that is cancelled leaves no session behind."""

    @abstractmethod
    async def describe(self) -> Description: ...

    @abstractmethod
    async def availability(self, spec: SessionSpec) -> Availability: ...

    @abstractmethod
    async def explain_unavailable(self, spec: SessionSpec) -> str | UnavailableError:
        """The cause alone, or an error that also has advice."""

    @abstractmethod
    async def reads_tools(self, spec: SessionSpec) -> bool: ...

    @abstractmethod
    async def create(self, spec: SessionSpec, history: Sequence[Message]) -> Session:
        """A session that has read `history`. It never downloads."""

    @abstractmethod
    async def download(self, spec: SessionSpec, on_progress: OnProgress) -> None: ...

    @abstractmethod
    async def decode(self, source: object, media_type: str) -> Media:
        """Tell an image from a sound in bytes or a browser object, or raise InputError."""
