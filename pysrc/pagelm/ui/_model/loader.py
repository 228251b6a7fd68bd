"""The model that the components of a page share, and how far it is from answering."""

import asyncio
import functools
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any, Literal

from pagelm import Capabilities, Model, PagelmError, UnavailableError, get_model
from pagelm.ui._base.explain import explain

LoaderState = Literal["starting", "downloadable", "downloading", "ready", "echo", "unavailable"]
ModelChoice = Literal["built-in", "fallback"]

_ANSWERING = ("ready", "echo")
_SECONDS_BETWEEN_LOOKS = 2


class Loader:
    """A model that was handed in is only probed and loaded. Its own, the loader also switches."""

    def __init__(self, model: Model | None = None) -> None:
        self.switches = model is None
        self.model = get_model(backend="built-in") if model is None else model
        self.fallback: Any = None  # the page's open model
        self.known: dict[ModelChoice, Capabilities] = {}
        self.progress: float | None = None
        self.error: str | None = None
        self._selected: tuple[ModelChoice, Any] = ("built-in", None)
        self._job: asyncio.Task[None] | None = None
        self._listeners: list[Callable[[], None]] = []
        self._changed = asyncio.Event()

    @property
    def state(self) -> LoaderState:
        if self.progress is not None:
            return "downloading"
        if self._job:
            return "starting"
        capabilities = self.model.capabilities
        if capabilities.availability == "available":
            return "echo" if capabilities.is_echo else "ready"
        return (
            "unavailable" if capabilities.availability in ("unavailable", None) else "downloadable"
        )

    @property
    def alternatives(self) -> list[ModelChoice]:
        """The other models that may work here."""
        if not self.fallback:
            return []
        both: list[ModelChoice] = ["built-in", "fallback"]
        return [
            backend
            for backend in both
            if (backend, self._source(backend)) != self._selected
            and (known := self.known.get(backend, Capabilities())).availability != "unavailable"
            and not known.is_echo
        ]

    def subscribe(self, listener: Callable[[], None]) -> Callable[[], None]:
        """Call `listener` after each change. The model is let go with the last listener."""

        def unsubscribe() -> None:
            self._listeners.remove(listener)
            if not self._listeners:
                self.cancel()
                if self.switches:
                    self._disposal = asyncio.ensure_future(self.model.dispose())

        self._listeners.append(listener)
        if len(self._listeners) == 1:
            self.check()
        return unsubscribe

    def offer(self, fallback: Any) -> None:
        """Make `fallback` the page's open model."""
        if self.switches and fallback and fallback != self.fallback:
            self.fallback = fallback
            self.known.pop("fallback", None)
            if self.state not in ("ready", "downloading"):
                self.check()

    def check(self) -> None:
        self._begin(self._find_best)

    def probe(self) -> None:
        if not self._job:
            self._begin(self._probe)

    def load(self) -> None:
        self._begin(self._load, progress=0)

    def choose(self, backend: ModelChoice) -> None:
        """Switch models. It downloads only if its size is known, and so was on the button."""
        self._select(backend, self._source(backend))
        if backend in self.known:
            self.load()
        else:
            self._begin(self._probe)

    def choose_file(self, file: Any) -> None:
        async def load_or_go_back() -> None:
            try:
                await self._load()
            finally:
                if self.error:
                    self._select(*before)
                    await self._probe()

        before = self._selected
        self._select("fallback", file)
        self._begin(load_or_go_back, progress=0)

    def cancel(self) -> None:
        if self._job:
            self._job.cancel()

    async def usable(self) -> None:
        """Wait until a model can answer, or raise if there is none to wait for."""
        while self.state not in _ANSWERING:
            if not self._job:  # Another tab, or the page's own code, may have loaded it since.
                await self._probe()
                self._notify()
            if self.state == "unavailable" and not self.alternatives:
                raise self.obstacle
            if self.state not in _ANSWERING:
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._changed.wait(), _SECONDS_BETWEEN_LOOKS)

    @property
    def obstacle(self) -> UnavailableError:
        known = self.model.capabilities
        cause = known.cause or self.error or "The model did not answer."
        return UnavailableError(cause, advice=known.advice)

    def _source(self, backend: ModelChoice) -> Any:
        return self.fallback if backend == "fallback" else None

    def _select(self, backend: ModelChoice, source: Any) -> None:
        if (backend, source) != self._selected:
            self._selected = (backend, source)
            self.model.switch(backend=backend, fallback=source)

    async def _probe(self) -> None:
        backend, source = self._selected
        capabilities = await self.model.probe()
        if source == self._source(backend) and capabilities.availability:
            self.known[backend] = capabilities

    async def _find_best(self) -> None:
        """The built-in model if it is ready and real, else the open model if it is downloaded."""
        if self.switches:
            self._select("built-in", None)
        await self._probe()
        found = self.model.capabilities
        if self.fallback and (found.availability != "available" or found.is_echo):
            self._select("fallback", self.fallback)
            try:
                await self._probe()
            finally:
                if self.model.capabilities.availability != "available":
                    self._select("built-in", None)
            await self._probe()

    async def _load(self) -> None:
        try:
            await self.model.load(on_progress=self._set_progress)
        except PagelmError as error:
            self.error = explain(error)
        await self._probe()

    def _set_progress(self, fraction: float) -> None:
        self.progress = fraction
        self._notify()

    def _begin(
        self, work: Callable[[], Coroutine[Any, Any, None]], *, progress: float | None = None
    ) -> None:
        self.cancel()
        self.progress, self.error = progress, None
        self._job = asyncio.ensure_future(work())
        self._job.add_done_callback(self._end)
        self._notify()

    def _end(self, job: "asyncio.Task[None]") -> None:
        error = None if job.cancelled() else job.exception()
        if job is self._job:
            self._job = self.progress = None
            self.error = explain(error) if error else self.error
            self._notify()

    def _notify(self) -> None:
        self._changed.set()
        self._changed = asyncio.Event()
        for listener in list(self._listeners):
            listener()


@functools.cache
def page_loader() -> Loader:
    return Loader()


def loader_for(model: Model | None) -> Loader:
    return page_loader() if model is None else Loader(model)


def model_name(capabilities: Capabilities) -> str:
    if capabilities.is_echo:
        return "Echo placeholder"
    if capabilities.backend == "fallback":
        return capabilities.name or "Open model"
    return capabilities.name or "Built-in model"
