"""For `get_model(backend=...)`: a model on a server, and the classes for writing your own.

To write one, subclass `Backend` and `TranscriptSession`. docs/servers.md has a whole example.

Attributes:
    Availability: The type of "unavailable", "downloadable", "downloading" and "available".
    Chunk: The type of what a session yields: a piece of text, or a whole `ToolCall`.
    OnProgress: The type of a function that is called with fractions from 0 to 1.
"""

from ._core.prompting.draft import Chunk
from ._core.prompting.fingerprint import SessionSpec
from ._core.prompting.likelihoods import Likelihoods
from ._core.prompting.profiles import ModelProfile
from ._core.results import Availability
from ._http.openai_compatible import OpenAICompatible
from ._runtime.backend import (
    Backend,
    CannotStartError,
    ConstraintRefusedError,
    Description,
    OnProgress,
    RefusedError,
    Session,
    SessionLostError,
    TruncatedError,
)
from ._runtime.embedder import Embedder
from ._runtime.transcript_session import TranscriptSession

__all__ = [
    "Availability",
    "Backend",
    "CannotStartError",
    "Chunk",
    "ConstraintRefusedError",
    "Description",
    "Embedder",
    "Likelihoods",
    "ModelProfile",
    "OnProgress",
    "OpenAICompatible",
    "RefusedError",
    "Session",
    "SessionLostError",
    "SessionSpec",
    "TranscriptSession",
    "TruncatedError",
]
