"""One back end, and the probe that finds out what it really does without any download."""

import itertools
from collections.abc import Awaitable, Callable, Sequence
from contextlib import aclosing
from dataclasses import replace
from typing import Any, TypeVar

from pagelm._core.errors import (
    BackendError,
    ForVisitors,
    OutputError,
    PagelmError,
    UnavailableError,
)
from pagelm._core.history.messages import Message, Modality, said
from pagelm._core.prompting.decoder import ECHO_HEADER
from pagelm._core.prompting.fingerprint import SessionSpec
from pagelm._core.prompting.profiles import ModelProfile
from pagelm._core.results import Availability, BackendName, Capabilities
from pagelm._core.schema import read_json

from .backend import Backend, CannotStartError, ConstraintRefusedError, Session
from .session_cache import SessionCache
from .waiting import Shared, deadline

T = TypeVar("T")

QUESTION_SECONDS = 5.0
TRIAL_SECONDS = 20.0

# The model is not shown the constraint, so it gives this answer only if it is forced to.
TRIAL_PROMPT = "Say hello."
TRIAL_ANSWER = {"probe": "k7"}
TRIAL_CONSTRAINT = {
    "type": "object",
    "properties": {"probe": {"type": "string", "enum": ["k7"]}},
    "required": ["probe"],
    "additionalProperties": False,
}
_TRIAL_LENGTH = 120

_SAMPLE_TOOL = {"name": "probe", "description": "A probe.", "inputSchema": {"type": "object"}}
_MODALITIES: tuple[Modality, ...] = ("image", "audio")
_FEATURES = ("tools", *_MODALITIES, "sampling_mode")
_WAITING = {
    "downloadable": ("The model is not loaded yet.", "Call `await model.load()` from a click."),
    "downloading": ("The model is still downloading.", "Wait for it with `await model.load()`."),
}
_serial = itertools.count(1)


class BackendHandle:
    """A backend, and what has been proved about it. A failure proves nothing, and is not kept."""

    def __init__(
        self, backend: Backend, name: BackendName, base: SessionSpec, cache: SessionCache
    ) -> None:
        self.backend = backend
        self.name = name
        self.capabilities = Capabilities()
        self.profile = ModelProfile()
        self.identity = f"{name}:{next(_serial)}"
        self.refused_constraints: set[str] = set()
        self.is_fallback = name == "fallback"
        # Starting an open model takes seconds and much memory, which a probe may not spend.
        self.started = not self.is_fallback
        self._base = base
        self._cache = cache
        self._seconds: float | None = None
        self._failed_start: CannotStartError | None = None
        self._survey = Shared(self._ask_availability)
        self._trial = Shared(self._run_trial)

    async def examine(
        self, *, afresh: bool = False, trial: bool = False, seconds: float | None = None
    ) -> Capabilities:
        """Ask what is not known yet. A `trial` lets the model write a few words, once."""
        known = self.capabilities
        if afresh or known.availability != "available" or any(map(self._is_unknown, _FEATURES)):
            self._seconds = seconds
            await self._survey()
        known = self.capabilities
        if trial and self.started and known.availability == "available" and known.is_echo is None:
            await self._trial()
        return self.capabilities

    async def create(self, spec: SessionSpec, history: Sequence[Message] = ()) -> Session:
        try:
            session = await self.backend.create(spec, history)
        except CannotStartError as error:
            if not (spec.native_tools or spec.stateless or spec.modalities):  # these can fail alone
                self.learn_failed_start(error)
            raise
        self.started = True
        return session

    def learn_failed_start(self, error: CannotStartError) -> None:
        """availability() may go on saying "available", and is not believed from now on."""
        self._failed_start = error
        self.learn(f"A session could not be created. {error.cause}", is_echo=None)
        self._learn_availability(error.cause, "unavailable", error)

    def forget_failed_start(self) -> None:
        self._failed_start = None

    def require_available(self) -> None:
        known = self.capabilities
        if known.availability is None:
            raise BackendError(known.cause or "", advice=known.advice, transient=True)
        if known.availability != "available":
            raise UnavailableError(known.cause, advice=known.advice)

    def learn(self, evidence: str, **facts: Any) -> None:
        reasons = dict.fromkeys(facts, evidence)
        merged = {**self.capabilities.evidence, **reasons}
        self.capabilities = replace(self.capabilities, backend=self.name, evidence=merged, **facts)

    def learn_window(self, spec: SessionSpec, session: Session) -> None:
        if not spec.stateless and session.window != self.capabilities.context_window:
            self.learn("A session reported it.", context_window=session.window)

    async def _ask_availability(self) -> None:
        if self._failed_start:
            return
        try:
            availability = await answered(self.backend.availability(self._base), self._seconds)
            obstacle = await self._obstacle(availability)
            described = await answered(self.backend.describe(), self._seconds)
        except PagelmError as error:
            unknown = isinstance(error, BackendError) and error.transient
            self._learn_availability(str(error), None if unknown else "unavailable", error)
            return
        self.profile = described.profile
        self.capabilities = replace(
            self.capabilities,
            name=described.name,
            download_size=described.download_size,
            address=described.address,
        )
        if availability != "unavailable":
            await self._ask_features()
        self._learn_availability(f'availability() said "{availability}".', availability, obstacle)

    async def _obstacle(self, availability: Availability) -> PagelmError | None:
        if availability == "available":
            return None
        if availability == "unavailable":
            why = await self.backend.explain_unavailable(self._base)
            return UnavailableError(why) if isinstance(why, str) else why
        cause, advice = _WAITING[availability]
        return UnavailableError(cause, advice=advice)

    def _learn_availability(
        self, evidence: str, availability: Availability | None, obstacle: PagelmError | None
    ) -> None:
        self.learn(evidence, availability=availability)
        self.capabilities = replace(
            self.capabilities,
            reason=f"{obstacle.cause} {obstacle.advice}".rstrip() if obstacle else None,
            cause=obstacle.cause if obstacle else None,
            advice=obstacle.advice if obstacle else "",
        )

    async def _ask_features(self) -> None:
        try:
            if self.capabilities.tools is None:
                await self._ask_tools()
            for kind in _MODALITIES:
                if getattr(self.capabilities, kind) is None:
                    spec = replace(self._base, modalities=frozenset([kind]))
                    await self._ask_feature(kind, f"{kind} input", spec)
            if self.capabilities.sampling_mode is None:
                await self._ask_sampling()
        except PagelmError as error:
            open_questions = filter(self._is_unknown, _FEATURES)
            self.learn(str(error), **dict.fromkeys(open_questions))

    async def _ask_tools(self) -> None:
        if await answered(self.backend.reads_tools(self._base), self._seconds):
            options = {**self._base.options, **self.profile.tool_options}
            spec = replace(self._base, tools=(_SAMPLE_TOOL,), native_tools=True, options=options)
            await self._ask_feature("tools", "tools, which it reads,", spec)
        else:
            self.learn("availability() does not read the `tools` option.", tools=False)

    async def _ask_sampling(self) -> None:
        read = await answered(self.backend.reads_sampling_mode(self._base), self._seconds)
        verb = "reads" if read else "does not read"
        self.learn(f"The model {verb} the `samplingMode` option.", sampling_mode=read)

    async def _ask_feature(self, name: str, asked_for: str, spec: SessionSpec) -> None:
        try:
            availability = await answered(self.backend.availability(spec), self._seconds)
        except PagelmError as error:
            if isinstance(error, BackendError) and error.transient:
                raise
            self.learn(str(error), **{name: False})
        else:
            evidence = f'availability() with {asked_for} said "{availability}".'
            self.learn(evidence, **{name: availability != "unavailable"})

    def _is_unknown(self, name: str) -> bool:
        return getattr(self.capabilities, name) is None

    async def _run_trial(self) -> None:
        entry = None
        try:
            async with deadline(TRIAL_SECONDS) as extend:
                entry = await self._cache.adopt(
                    self._base.fingerprint(self.identity),
                    "probe",
                    lambda: self.create(self._base),
                )
                self.learn_window(self._base, entry.session)
                await self._judge(entry.session, extend)
        except (PagelmError, TimeoutError) as error:
            cause = str(error) or f"It took more than {TRIAL_SECONDS:g} seconds."
            self.learn(f"A trial failed. {cause}", response_constraint=None, is_echo=None)
            if entry and entry.session.is_reasoning:  # or each call would wait for another trial
                self.learn("It reasons before it answers.", is_echo=False)
        finally:
            if entry:
                self._cache.discard(entry)

    async def _judge(self, session: Session, on_life: Callable[[], None]) -> None:
        try:
            text = await _first_words(session, TRIAL_CONSTRAINT, on_life)
        except ConstraintRefusedError as error:
            self.learn(str(error), response_constraint=False)
            text = await _first_words(session, None, on_life)
        else:
            evidence = f"Under a constraint that it was not shown, it wrote {text!r}."
            self.learn(evidence, response_constraint=_is_trial_answer(text))
        self.learn(f"Asked to say hello, it wrote {text!r}.", is_echo=ECHO_HEADER in text)


async def answered(question: Awaitable[T], seconds: float | None = None) -> T:
    """Some of the browser's promises never settle."""
    seconds = seconds or QUESTION_SECONDS
    try:
        async with deadline(seconds):
            return await question
    except TimeoutError:
        message = f"The browser did not answer within {seconds:g} seconds."
        raise BackendError(message, advice=ForVisitors("Try again."), transient=True) from None


async def _first_words(session: Session, constraint: Any, on_life: Callable[[], None]) -> str:
    text = ""
    async with aclosing(session.generate([said("user", TRIAL_PROMPT)], constraint)) as batches:
        async for batch in batches:
            if not batch:
                on_life()
            text += "".join(chunk for chunk in batch if isinstance(chunk, str))
            if len(text) >= _TRIAL_LENGTH or ECHO_HEADER in text:
                break
    if not text.strip():
        raise BackendError("The model wrote nothing.", transient=True)
    return text[:_TRIAL_LENGTH]


def _is_trial_answer(text: str) -> bool:
    try:
        return text.lstrip().startswith("{") and bool(read_json(text) == TRIAL_ANSWER)
    except OutputError:
        return False
