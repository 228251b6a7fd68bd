"""What all of a model's calls share: its settings, its cache, and the choice of who answers."""

import asyncio
import logging
from collections import deque
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import TypeVar

from pagelm._core.errors import BackendError, UnavailableError
from pagelm._core.history.messages import Modality
from pagelm._core.prompting.fingerprint import SessionSpec
from pagelm._core.results import BackendName, Capabilities, Timing

from .backend import Backend, OnProgress
from .backend_handle import BackendHandle, answered
from .session_cache import SessionCache
from .settings import Settings

T = TypeVar("T")

logger = logging.getLogger("pagelm")

_TIMINGS_KEPT = 50


class Engine:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.cache = SessionCache(settings.max_sessions, settings.idle_timeout)
        self.timings: deque[Timing] = deque(maxlen=_TIMINGS_KEPT)
        self.built_in: BackendHandle | None = None
        self.fallback: BackendHandle | None = None
        self._chosen: BackendHandle | None = None
        self._handles: dict[Backend, BackendHandle] = {}

    @property
    def capabilities(self) -> Capabilities:
        return self._chosen.capabilities if self._chosen else Capabilities()

    def use(self, built_in: Backend | None, fallback: Backend | None) -> None:
        self.built_in = self._handle_for(built_in, "built-in")
        self.fallback = self._handle_for(fallback, "fallback")
        self._chosen = None

    async def choose(self, *, thorough: bool = False) -> BackendHandle:
        """The backend that would answer now. Only a `thorough` look repeats settled questions."""
        built_in, fallback = self.built_in, self.fallback
        chosen = built_in or fallback
        assert chosen
        known = await chosen.examine(afresh=thorough, trial=thorough or bool(built_in and fallback))
        if built_in and fallback and (known.availability != "available" or known.is_echo):
            spare = await fallback.examine(afresh=thorough)
            coming = known.availability in ("downloadable", "downloading")
            if spare.availability == "available" or not coming:
                chosen = fallback
                await fallback.examine(trial=thorough)
        if (built_in, fallback) == (self.built_in, self.fallback):
            self._chosen = chosen
        return chosen

    async def ready(self) -> BackendHandle:
        async def choose() -> BackendHandle:
            handle = await self.choose()
            handle.require_available()
            return handle

        return await self.retrying(choose)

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
        progress = _DownloadProgress(on_progress)
        loaded: list[BackendHandle] = []
        # Only once it is loaded can the built-in model turn out to be the placeholder.
        while (handle := await self.choose(thorough=True)) not in loaded:
            loaded.append(handle)
            if handle.capabilities.availability in ("unavailable", None):
                handle.require_available()
            await self._download(handle, progress)
        handle.require_available()
        progress.finish()
        return handle.capabilities

    async def load_spec(self, spec: SessionSpec, on_progress: OnProgress | None) -> None:
        """Download a task API's own model."""
        assert self.built_in
        progress = _DownloadProgress(on_progress)
        await self.built_in.backend.download(spec, progress)
        progress.finish()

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

    def _handle_for(self, backend: Backend | None, name: BackendName) -> BackendHandle | None:
        if backend and backend not in self._handles:
            self._handles[backend] = BackendHandle(
                backend, name, self.settings.base_spec, self.cache
            )
        return self._handles[backend] if backend else None


class _DownloadProgress:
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
