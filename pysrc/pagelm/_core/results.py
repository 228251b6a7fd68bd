"""What calls give back."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from html import escape
from typing import Any, Generic, Literal, TypeVar

from .documents.evidence import Span
from .evidence_html import evidence_html
from .history.messages import Message

T = TypeVar("T")

Availability = Literal["unavailable", "downloadable", "downloading", "available"]
BackendName = Literal["built-in", "fallback"]
Status = Literal["done", "needs_approval", "step_limit"]

LANGUAGE_MODEL = "LanguageModel"


@dataclass(frozen=True)
class Capabilities:
    """What has been proved about a model. `None` means not known yet.

    `reason` says why the model is not available. `cause` and `advice` are its two halves.
    """

    availability: Availability | None = None
    reason: str | None = None
    backend: BackendName | None = None
    tools: bool | None = None
    response_constraint: bool | None = None
    image: bool | None = None
    audio: bool | None = None
    is_echo: bool | None = None
    context_window: int | None = None
    name: str | None = None
    download_size: int | None = None
    evidence: Mapping[str, str] = field(default_factory=dict, hash=False)
    cause: str | None = field(default=None, compare=False, repr=False)
    advice: str = field(default="", compare=False, repr=False)
    sampling_mode: bool | None = None


@dataclass(frozen=True)
class Usage:
    """What the model read and wrote, failed attempts included."""

    input_tokens: int = 0
    output_tokens: int = 0
    requests: int = 0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
            self.requests + other.requests,
        )


@dataclass(frozen=True)
class Reply:
    """How a call ended.

    `text` is all that the model said during the call, `output` the validated value if there was a
    schema, and `messages` the turn from its prompt on. `backend` and `api` say who answered.
    An extraction's reply has `spans` and `confidence`, as an `Extraction` has.
    """

    text: str
    output: Any = None
    status: Status = "done"
    messages: tuple[Message, ...] = ()
    usage: Usage = field(default_factory=Usage)
    backend: BackendName | None = None
    api: str = LANGUAGE_MODEL
    spans: Mapping[str, Span | None] = field(default_factory=dict, hash=False)
    confidence: Mapping[str, float | None] = field(default_factory=dict, hash=False)
    # How sure LanguageDetector was of its best guess, from 0 to 1.
    language_confidence: float | None = None


@dataclass(frozen=True)
class Extraction(Generic[T]):
    """An extracted value, and the evidence for it.

    Attributes:
        output: What `extract()` returns.
        spans: Where each string and number is in the text, by JSON Pointer, as `locate()` gives it.
        confidence: For each scalar and null, the chance from 0 to 1 that it is right. It is None
            where the model gives no probabilities, as Chrome's built-in model does not.
        text: The text that the spans point into. A notebook shows it, with the values marked.

    Example:
        >>> found = await model.extract_with_evidence(text, Bill)
        >>> doubtful = [path for path, sure in found.confidence.items() if sure and sure < 0.7]
    """

    output: T
    spans: Mapping[str, Span | None] = field(hash=False)
    confidence: Mapping[str, float | None] = field(hash=False)
    text: str = field(default="", repr=False, compare=False)

    def _repr_html_(self) -> str:
        return evidence_html(self.output, self.text, self.spans, self.confidence)


@dataclass(frozen=True)
class Classification(Generic[T]):
    """The label that a text was given.

    Attributes:
        label: One of the labels, as it was passed: for an Enum, the member.
        confidence: The chance from 0 to 1 that it is right. It is None if a language model that
            gives no probabilities decided.
        scores: The chance of each label. From embeddings they add up to 1. A language model says
            nothing of the labels that it did not choose, so theirs are None.
        decided_by: Which kind of model chose the label.

    Example:
        >>> verdict = await model.classify("Charged twice", ["billing", "bug"])
        >>> verdict.label, verdict.scores["bug"]
    """

    label: T
    confidence: float | None
    scores: Mapping[T, float | None] = field(hash=False)
    decided_by: Literal["embeddings", "language model"]


@dataclass(frozen=True)
class BatchResult:
    """One item of a batch.

    Attributes:
        index: Its place among the texts, from 0.
        output: Its value, unless it failed.
        error: What it raised, if it failed.
        spans: As in an `Extraction`.
        confidence: As in an `Extraction`.
        text: As in an `Extraction`.

    Example:
        >>> async for result in model.extract_many(texts, Bill):
        ...     print(result.index, result.error or result.output)
    """

    index: int
    output: Any = None
    error: Exception | None = None
    spans: Mapping[str, Span | None] = field(default_factory=dict, hash=False)
    confidence: Mapping[str, float | None] = field(default_factory=dict, hash=False)
    text: str = field(default="", repr=False, compare=False)

    def _repr_html_(self) -> str:
        if self.error:
            return f"<pre>{escape(f'{type(self.error).__name__}: {self.error}')}</pre>"
        return evidence_html(self.output, self.text, self.spans, self.confidence)


@dataclass(frozen=True)
class SessionInfo:
    fingerprint: str
    kind: str
    hits: int
    in_use: bool
    idle_seconds: float
    context_usage: int


@dataclass(frozen=True)
class Timing:
    """Seconds from the start of one request, with its session's set-up included."""

    first_chunk: float
    total: float
    cached: bool


@dataclass(frozen=True)
class Stats:
    hits: int
    misses: int
    evictions: int
    live_sessions: int
    sessions: tuple[SessionInfo, ...] = ()
    timings: tuple[Timing, ...] = ()


@dataclass(frozen=True)
class ConversationInfo:
    """A stored conversation. Times are seconds since the epoch."""

    id: str
    title: str
    created: float
    updated: float
