"""What calls give back."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from html import escape
from typing import Any, Generic, Literal, TypeVar

from .evidence_html import evidence_html
from .history.messages import Message
from .spans import Span

T = TypeVar("T")

Availability = Literal["unavailable", "downloadable", "downloading", "available"]
BackendName = Literal["built-in", "fallback"]
Status = Literal["done", "needs_approval", "step_limit"]

LANGUAGE_MODEL = "LanguageModel"


@dataclass(frozen=True)
class Capabilities:
    """What a probe has proved about a model. A field is None until it is known.

    Attributes:
        availability: "unavailable", "downloadable", "downloading" or "available".
        reason: Why the model is not available, and what to do.
        backend: "built-in" for the first choice of model, and "fallback" for any other.
        tools: Whether it has native tool calls. Tools work without them too.
        response_constraint: Whether it can be held to a schema while it writes.
        image: Whether it takes images.
        audio: Whether it takes sound.
        is_echo: Whether it is Chromium's placeholder, which only repeats the prompt.
        context_window: How many tokens it can hold.
        name: Its name, as a page shows it.
        download_size: How many bytes `load()` would fetch.
        evidence: How each of these was proved, by the field's name.
        cause: The first half of `reason`, which says what is wrong.
        advice: The second half of `reason`, which says what to do.
        sampling_mode: Whether it heeds a mode that is given as `sampling`.
        address: The server that texts are sent to, or None if the model runs in the browser.

    Example:
        >>> found = await model.probe(trial=False)
        >>> needs_download = found.availability == "downloadable"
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
    address: str | None = None


@dataclass(frozen=True)
class Usage:
    """What the model read and wrote, failed attempts included.

    Attributes:
        input_tokens: How many tokens it read.
        output_tokens: How many it wrote. Those of a failed attempt are estimated.
        requests: How often it was asked.

    Example:
        >>> Usage(20, 5, 1) + Usage(30, 7, 1)
        Usage(input_tokens=50, output_tokens=12, requests=2)
    """

    input_tokens: int = 0
    output_tokens: int = 0
    requests: int = 0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
            self.requests + other.requests,
        )


@dataclass(frozen=True, order=True)
class Change:
    """One correction that `proofread()` made.

    Attributes:
        span: What is replaced, in the text that was given. For an insertion it is empty.
        replacement: What takes its place.

    Example:
        >>> for change in (await model.proofread(text)).changes:
        ...     print(text[change.span.start : change.span.end], "->", change.replacement)
    """

    span: Span
    replacement: str


@dataclass(frozen=True)
class Reply:
    """How a call ended.

    Attributes:
        text: All that the model said during the call.
        output: The validated value, if there was a schema.
        status: "done", "needs_approval" if the turn has paused, or "step_limit" if it had to
            answer after `max_steps` steps with tool calls.
        messages: The turn, from its prompt on.
        usage: What the model read and wrote.
        backend: "built-in" if the first choice of model answered, and "fallback" otherwise.
        api: "LanguageModel", or the task API that answered, such as "Translator". It is "ELD" for
            the site's own language detector.
        spans: For an extraction, as in an `Extraction`.
        confidence: For an extraction, as in an `Extraction`.
        language_confidence: How sure `LanguageDetector` was of its best guess, from 0 to 1.
        read: For an extraction, as in an `Extraction`.
        unused: For an extraction, as in an `Extraction`. For `proofread()`, the lines that the
            model's answer did not account for, which are left as they were.
        changes: For `proofread()`, each correction, in order.

    Example:
        >>> reply = await model.prompt("How many legs has a spider?", schema=int)
        >>> legs = reply.output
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
    language_confidence: float | None = None
    read: tuple[Span, ...] = ()
    unused: tuple[Span, ...] = ()
    changes: tuple[Change, ...] = ()


@dataclass(frozen=True)
class Extraction(Generic[T]):
    """An extracted value, and the evidence for it.

    Attributes:
        output: What `extract()` returns.
        spans: Where each string and number is in the text, by JSON Pointer, as `locate()` gives it.
        confidence: For each scalar and null, the chance from 0 to 1 that it is right. It is None
            where the model gives no probabilities, as Chrome's built-in model does not.
        text: The text that the spans point into. A notebook shows it, with the values marked.
        read: The parts of the text that were read: all of it, or passages of a long one.
        unused: The lines that look like the records of a list, and gave none.

    Example:
        >>> found = await model.extract_with_evidence(text, Bill)
        >>> doubtful = [path for path, sure in found.confidence.items() if sure and sure < 0.8]
    """

    output: T
    spans: Mapping[str, Span | None] = field(hash=False)
    confidence: Mapping[str, float | None] = field(hash=False)
    text: str = field(default="", repr=False, compare=False)
    read: tuple[Span, ...] = ()
    unused: tuple[Span, ...] = ()

    def _repr_html_(self) -> str:
        return evidence_html(
            self.output, self.text, self.spans, self.confidence, self.read, self.unused
        )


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
        read: As in an `Extraction`.
        unused: As in an `Extraction`.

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
    read: tuple[Span, ...] = ()
    unused: tuple[Span, ...] = ()

    def _repr_html_(self) -> str:
        if self.error:
            return f"<pre>{escape(f'{type(self.error).__name__}: {self.error}')}</pre>"
        return evidence_html(
            self.output, self.text, self.spans, self.confidence, self.read, self.unused
        )


@dataclass(frozen=True)
class SessionInfo:
    """One session in a model's cache.

    Attributes:
        fingerprint: A digest of all that shapes it, such as the system prompt and the tools.
        kind: "warm" if it has read only instructions and is there to be cloned, "call" if it
            serves a one-shot call, "conversation", or the name of a task API.
        hits: How often it has been reused.
        in_use: Whether a request has it now.
        idle_seconds: How long ago it was last used.
        context_usage: How many tokens it holds.

    Example:
        >>> tokens = sum(session.context_usage for session in model.stats().sessions)
    """

    fingerprint: str
    kind: str
    hits: int
    in_use: bool
    idle_seconds: float
    context_usage: int


@dataclass(frozen=True)
class Timing:
    """How long one request took, with its session's set-up included.

    Attributes:
        first_chunk: Seconds until the answer began.
        total: Seconds until it ended.
        cached: Whether its session came from the cache.

    Example:
        >>> waits = [timing.first_chunk for timing in model.stats().timings]
    """

    first_chunk: float
    total: float
    cached: bool


@dataclass(frozen=True)
class Stats:
    """What a model's session cache has done.

    Attributes:
        hits: How often a cached session was reused.
        misses: How often one had to be built.
        evictions: How many were destroyed for lack of room, or because they were idle.
        live_sessions: How many exist now.
        sessions: Details of each.
        timings: The last 50 requests, oldest first.

    Example:
        >>> stats = model.stats()
        >>> summary = f"{stats.hits} hits, {stats.misses} misses"
    """

    hits: int
    misses: int
    evictions: int
    live_sessions: int
    sessions: tuple[SessionInfo, ...] = ()
    timings: tuple[Timing, ...] = ()


@dataclass(frozen=True)
class ConversationInfo:
    """A stored conversation, as `Store.list()` gives it.

    Attributes:
        id: What to open it by.
        title: Its first prompt, unless it has been renamed.
        created: When it began, in seconds since 1970.
        updated: When it was last written to, in seconds since 1970.

    Example:
        >>> titles = {info.id: info.title for info in await store.list()}
    """

    id: str
    title: str
    created: float
    updated: float
