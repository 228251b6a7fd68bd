"""What the runtime needs of a model. `pagelm.backends` makes it public."""

import math
import re
from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from pagelm._core.errors import BackendError, InputError, UnavailableError
from pagelm._core.history.messages import Audio, Image, Media, Message
from pagelm._core.prompting.dialects import Dialect
from pagelm._core.prompting.draft import Chunk
from pagelm._core.prompting.fingerprint import SessionSpec
from pagelm._core.prompting.likelihoods import Likelihoods
from pagelm._core.prompting.profiles import ModelProfile
from pagelm._core.results import Availability, Usage

OnProgress = Callable[[float], object]
# What a session yields at one time.
Chunks = Sequence[Chunk | Likelihoods]

CHARACTERS_PER_TOKEN = 4

_SIGNATURES: dict[type[Image] | type[Audio], bytes] = {
    Image: rb"\x89PNG|\xff\xd8\xff|GIF8|RIFF....WEBP",
    Audio: rb"RIFF....WAVE|ID3|OggS|fLaC|\xff[\xe0-\xff]",
}


def estimate_tokens(characters: int) -> int:
    return math.ceil(characters / CHARACTERS_PER_TOKEN)


def estimate_size(messages: Sequence[Message]) -> int:
    """The tokens of `messages`, calls and results included."""
    return sum(estimate_tokens(len(Dialect().render(message).text)) for message in messages)


def silent_for(seconds: float) -> BackendError:
    advice = "If it needs longer, raise the `timeout` option."
    message = f"The model sent nothing for {seconds:g} seconds."
    return BackendError(message, advice=advice, transient=True)


class SessionLostError(BackendError):
    """The session no longer exists. One that came from the cache is rebuilt, once.

    Example:
        >>> error = SessionLostError("The worker has ended.", transient=True)
    """


class RefusedError(BackendError):
    """The model will not answer this text. The prompt is left out of later turns.

    Example:
        >>> error = RefusedError("A content filter stopped the answer.")
    """


class ConstraintRefusedError(BackendError):
    """The request may succeed without its constraint, and is made again without it.

    Example:
        >>> error = ConstraintRefusedError("The schema could not be compiled.")
    """


class TruncatedError(BackendError):
    """The answer reached the model's own limit on output. It counts as an invalid answer.

    Example:
        >>> error = TruncatedError("The answer reached 1,024 tokens.")
    """


class CannotStartError(UnavailableError):
    """The model said that it was available, and cannot run here. The fallback takes over.

    Example:
        >>> error = CannotStartError("There is too little memory for the model.")
    """


@dataclass(frozen=True)
class Description:
    """What a user is told about a back end.

    Attributes:
        name: The model's name, as a page shows it.
        download_size: How many bytes `load()` would fetch, if that is known.
        profile: How the model is best asked.
        address: Where texts are sent, if the model does not run in the browser.

    Example:
        >>> description = Description("Parrot", download_size=2_000_000)
    """

    name: str
    download_size: int | None = None
    profile: ModelProfile = field(default_factory=ModelProfile)
    address: str | None = None


class Session(ABC):
    """A model's memory of one history. It has one user at a time, and is destroyed if it fails.

    Subclass this for a model that remembers what it has read, and `TranscriptSession` for one
    that is sent the whole history each time.

    Attributes:
        usage: How many tokens it has read and written.
        window: How many tokens it can hold, if that is known. Old turns are trimmed to fit.
        overflowed: Whether the model has dropped something that it was fed.
        counted: The `Usage` of its last request, if the model reports one.

    Example:
        >>> class Nodding(Session):
        ...     async def generate(self, messages, constraint):
        ...         yield ["Yes."]
    """

    usage: int = 0
    window: int | None = None
    overflowed: bool = False
    counted: Usage | None = None

    @property
    def is_reasoning(self) -> bool:
        """Whether the model is at work on reasoning, which it does not yield."""
        return False

    @abstractmethod
    def generate(
        self, messages: Sequence[Message], constraint: Any
    ) -> AsyncGenerator[Chunks, None]:
        """Answer, and remember both `messages` and the answer. Closing it aborts the request.

        Args:
            messages: What the session has not read yet.
            constraint: A JSON Schema for the answer, or None. It may be ignored, because the
                prompt describes it too and the answer is validated.

        Yields:
            The chunks that are ready. An empty list is a sign of life, which puts off the timeout.
            `Likelihoods` may come beside the text.

        Raises:
            BackendError: The model failed. If it is `transient`, the request is made again.
            ContextOverflowError: There is no room. Old turns are trimmed, and it is made again.

        Example:
            >>> async def generate(self, messages, constraint):
            ...     yield ["You said: ", messages[-1].text]
        """

    async def measure(self, messages: Sequence[Message]) -> int:
        """Count the tokens that messages would take. The default counts four characters as one.

        Args:
            messages: What may be fed to the session next.

        Example:
            >>> async def measure(self, messages):
            ...     return sum(len(message.text.split()) for message in messages)
        """
        return estimate_size(messages)

    async def clone(self) -> "Session | None":
        """An independent copy, or None, the default, to have a session created afresh.

        Example:
            >>> async def clone(self):
            ...     return copy.deepcopy(self)
        """
        return None

    def destroy(self) -> None:  # noqa: B027
        """Free what the session holds. It may be called in the middle of a request.

        Example:
            >>> def destroy(self):
            ...     self.connection.close()
        """


class Backend(ABC):
    """A source of answers, for `get_model(backend=...)`. Only `create` has to be written.

    The defaults describe a model that is always available, reads only text and has no tool calls
    of its own. Methods raise `PagelmError` only, and one that is cancelled leaves no session.

    Example:
        >>> class Agreeable(Backend):
        ...     async def create(self, spec, history):
        ...         return Nodding()
    """

    @abstractmethod
    async def create(self, spec: SessionSpec, history: Sequence[Message]) -> Session:
        """Make a session. This never downloads.

        Args:
            spec: The system prompt, worked examples, tools and options.
            history: What the session must have read after those.

        Returns:
            The session.

        Raises:
            CannotStartError: The model cannot run on this device.

        Example:
            >>> async def create(self, spec, history):
            ...     return Counting(spec, history)
        """

    async def describe(self) -> Description:
        """The model's name and size. The default is the name of the class.

        Example:
            >>> async def describe(self):
            ...     return Description("Parrot", download_size=2_000_000)
        """
        return Description(type(self).__name__)

    async def availability(self, spec: SessionSpec) -> Availability:
        """Say whether a session can be made. The default refuses task APIs and attachments.

        Args:
            spec: What the session would be created with.

        Example:
            >>> async def availability(self, spec):
            ...     return await super().availability(spec) if self.weights else "downloadable"
        """
        return "unavailable" if spec.stateless or spec.modalities else "available"

    async def explain_unavailable(self, spec: SessionSpec) -> str | UnavailableError:
        """Say why `availability` said "unavailable": the cause alone, or an error that has advice.

        Args:
            spec: What `availability` was asked about.

        Example:
            >>> async def explain_unavailable(self, spec):
            ...     return "This device has too little memory."
        """
        return f"{(await self.describe()).name} is unavailable."

    async def reads_tools(self, spec: SessionSpec) -> bool:
        """Say whether sessions take `spec.tools` and yield calls. If not, tools are prompted.

        Args:
            spec: What a session would be created with.

        Example:
            >>> async def reads_tools(self, spec):
            ...     return True
        """
        return False

    async def reads_sampling_mode(self, spec: SessionSpec) -> bool:
        """Say whether sessions heed `spec.options["samplingMode"]`.

        Args:
            spec: What a session would be created with.

        Example:
            >>> async def reads_sampling_mode(self, spec):
            ...     return True
        """
        return False

    async def download(self, spec: SessionSpec, on_progress: OnProgress) -> None:  # noqa: B027
        """Fetch the model. Only `load()` calls this, and the default does nothing.

        Args:
            spec: What a session will be created with.
            on_progress: To be called with fractions from 0 to 1.

        Raises:
            BackendError: The download failed.
            CannotStartError: The model cannot run on this device.

        Example:
            >>> async def download(self, spec, on_progress):
            ...     self.weights = await fetch_weights(on_progress)
        """

    async def decode(self, source: object, media_type: str) -> Media:
        """Tell whether an attachment is an image or a sound. The default goes by its first bytes.

        Args:
            source: The attachment: bytes, or the object that the caller gave.
            media_type: Its media type, or "" if that is not known.

        Returns:
            An `Image` or an `Audio`.

        Raises:
            InputError: It is neither.

        Example:
            >>> async def decode(self, source, media_type):
            ...     if media_type == "image/svg+xml":
            ...         return pagelm.Image(source, media_type)
            ...     return await super().decode(source, media_type)
        """
        for kind, signature in _SIGNATURES.items():
            if isinstance(source, bytes) and re.match(signature, source, re.DOTALL):
                return kind(source, media_type)
        raise InputError("it could not be decoded as an image or as audio.")
