"""What all of a model's calls share: its settings, its cache, and the choice of who answers."""

import asyncio
import logging
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from typing import TypeVar

from pagelm._core.errors import BackendError, UnavailableError
from pagelm._core.history.messages import Modality
from pagelm._core.prompting.fingerprint import SessionSpec
from pagelm._core.results import BackendName, Capabilities, Timing

from .backend import Backend, CannotStartError, OnProgress
from .backend_handle import QUESTION_SECONDS, BackendHandle, answered
from .session_cache import SessionCache
from .settings import Settings

T = TypeVar("T")

logger = logging.getLogger("pagelm")

_TIMINGS_KEPT = 50
# On a cold start a browser can be slow to say what it has, so each retry waits longer, up to this.
LONGEST_QUESTION_SECONDS = 20.0

# Back ends in order of preference, each with the name that replies report.
Lineup = Sequence[tuple[BackendName, Backend]]


class Engine:
    def __init__(self, settings: Settings, browser: Backend) -> None:
        self.settings = settings
        self._browser = browser
        self.cache = SessionCache(settings.max_sessions, settings.idle_timeout)
        self.timings: deque[Timing] = deque(maxlen=_TIMINGS_KEPT)
        self.handles: tuple[BackendHandle, ...] = ()  # in order of preference
        self._chosen: BackendHandle | None = None
        self._known: list[BackendHandle] = []

    @property
    def capabilities(self) -> Capabilities:
        return self._chosen.capabilities if self._chosen else Capabilities()

    @property
    def task_host(self) -> BackendHandle:
        """Whose task APIs are asked. Choosing the open model does not hide the browser's own."""
        first = self.handles[0]
        return self._handle_for(self._browser, "built-in") if first.is_fallback else first

    def use(self, lineup: Lineup) -> None:
        self.handles = tuple(self._handle_for(backend, name) for name, backend in lineup)
        self._chosen = None

    def _handle_for(self, backend: Backend, name: BackendName) -> BackendHandle:
        """Always the same one, so that switching back finds its sessions."""
        for handle in self._known:
            if handle.backend is backend and handle.name == name:
                return handle
        self._known.append(BackendHandle(backend, name, self.settings.base_spec, self.cache))
        return self._known[-1]

    async def choose(
        self, *, thorough: bool = False, trial: bool = True, seconds: float | None = None
    ) -> BackendHandle:
        """The first that can answer now, else the first that may yet, else the last.

        Only a `thorough` look repeats settled questions. Without a `trial` no session is made.
        """
        handles, awaited = self.handles, None
        for chosen in handles:
            last = chosen is handles[-1]
            tried = trial and (thorough or not last)  # a trial may show that the next is needed
            known = await chosen.examine(afresh=thorough, trial=tried, seconds=seconds)
            if known.availability == "available" and (last or not known.is_echo):
                break
            # Silence is not a refusal, and must not cost the visitor a download of the next one.
            if known.availability in ("downloadable", "downloading", None):
                awaited = awaited or chosen
        else:
            chosen = awaited or chosen
        if handles == self.handles:
            self._chosen = chosen
        return chosen

    async def probe(self, *, trial: bool) -> Capabilities:
        if trial:
            self._forget_failed_starts()
        return (await self.choose(thorough=True, trial=trial)).capabilities

    async def ready(self) -> BackendHandle:
        self.handles[-1].forget_failed_start()  # there is no other to turn to
        handle = await self._choose_patiently(thorough=False)
        handle.require_available()
        return handle

    async def retrying(self, question: Callable[[], Awaitable[T]]) -> T:
        """For questions that have no draft to withdraw."""
        for retry in range(1, self.settings.max_retries + 1):
            try:
                return await question()
            except BackendError as error:
                if not error.transient:
                    raise
            await asyncio.sleep(self.settings.backoff(retry))
        return await question()

    async def load(self, on_progress: OnProgress | None) -> Capabilities:
        progress = DownloadProgress(on_progress)
        loaded: list[BackendHandle] = []
        self._forget_failed_starts()
        # Only once it is loaded can a model turn out to be the placeholder, or unable to run.
        while (handle := await self._choose_patiently(thorough=True)) not in loaded:
            loaded.append(handle)
            if handle.capabilities.availability == "unavailable":
                break
            try:
                await self._download(handle, progress)
            except CannotStartError as error:
                handle.learn_failed_start(error)
        handle.require_available()
        progress.finish()
        return handle.capabilities

    async def load_spec(self, spec: SessionSpec, on_progress: OnProgress | None) -> None:
        """Download a task API's own model."""
        progress = DownloadProgress(on_progress)
        await self.task_host.backend.download(spec, progress)
        progress.finish()

    async def _choose_patiently(self, *, thorough: bool) -> BackendHandle:
        seconds = QUESTION_SECONDS

        async def choose() -> BackendHandle:
            nonlocal seconds
            handle = await self.choose(thorough=thorough, seconds=seconds)
            if handle.capabilities.availability is None:
                seconds = min(2 * seconds, LONGEST_QUESTION_SECONDS)
                handle.require_available()
            return handle

        return await self.retrying(choose)

    def _forget_failed_starts(self) -> None:
        for handle in self.handles:
            handle.forget_failed_start()

    async def _download(self, handle: BackendHandle, progress: OnProgress) -> None:
        base, known = self.settings.base_spec, handle.capabilities
        await handle.backend.download(base, progress)
        handle.started = True
        kinds: tuple[Modality, ...] = ("image", "audio")
        spec = replace(base, modalities=frozenset(kind for kind in kinds if getattr(known, kind)))
        if spec.modalities and await answered(handle.backend.availability(spec)) == "downloadable":
            try:
                await handle.backend.download(spec, progress)
            except UnavailableError as error:
                logger.warning("The model is loaded for text only. %s", error)


class DownloadProgress:
    """Reports fractions that only rise, and 1 only when everything is ready."""

    def __init__(self, callback: OnProgress | None) -> None:
        self._callback = callback
        self._reported = -1.0

    def __call__(self, fraction: float) -> None:
        if self._reported < fraction < 1:
            self._report(fraction)

    def finish(self) -> None:
        self._report(1.0)

    def _report(self, fraction: float) -> None:
        self._reported = fraction
        report_progress(self._callback, fraction)


def report_progress(callback: OnProgress | None, fraction: float) -> None:
    """A fault in a progress bar must not cost the work that it shows."""
    try:
        if callback:
            callback(fraction)
    except Exception:
        logger.exception("on_progress failed.")
