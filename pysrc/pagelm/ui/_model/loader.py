"""The model that the components of a page share, and how far it is from answering."""

import asyncio
import functools
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any, Literal, NamedTuple

from pagelm import Capabilities, Model, PagelmError, UnavailableError, get_model
from pagelm.backends import OpenAICompatible
from pagelm.ui._base.dom import window
from pagelm.ui._base.explain import explain
from pagelm.ui._base.preferences import read_setting, write_setting

from .site_models import site_models

LoaderState = Literal["starting", "downloadable", "downloading", "ready", "echo", "unavailable"]

BUILT_IN, OPEN_MODEL = "built-in", "fallback"
_LAST_LOADED = "pagelm/1/open-model"
_ANSWERING = ("ready", "echo")
_SECONDS_BETWEEN_LOOKS = 2
_SECONDS_FOR_THE_LIST = 5


class Choice(NamedTuple):
    """Who answers, as `Model.switch()` takes it."""

    backend: Literal["built-in", "fallback"]
    source: Any = None


class Loader:
    """A model that was handed in is only probed and loaded. Its own, the loader also switches."""

    def __init__(self, model: Model | None = None) -> None:
        self.switches = model is None
        self.model = get_model(backend="built-in") if model is None else model
        # Besides the two usual keys, the site's further models have their names.
        self.choices = {BUILT_IN: Choice("built-in")}
        self.known: dict[str, Capabilities] = {}
        self.progress: float | None = None
        self.error: str | None = None
        self._selected = self.choices[BUILT_IN]
        self._failed: Choice | None = None  # it is on the device, and did not start
        self._trial_is_due = False
        self._listing: asyncio.Task[None] | None = None
        self._job: asyncio.Task[None] | None = None
        self._watching: asyncio.Task[None] | None = None
        self._listeners: list[Callable[[], None]] = []
        self._changed = asyncio.Event()

    @property
    def state(self) -> LoaderState:
        if self.progress is not None:
            return "downloading"
        if self._job:
            return "starting"
        capabilities = self.model.capabilities
        if capabilities.availability == "available" and self._selected != self._failed:
            return "echo" if capabilities.is_echo else "ready"
        return (
            "unavailable" if capabilities.availability in ("unavailable", None) else "downloadable"
        )

    @property
    def fallback(self) -> Any:
        """The page's open model."""
        return self.choices[OPEN_MODEL].source if OPEN_MODEL in self.choices else None

    @property
    def server(self) -> str | None:
        """The address of the server that answers, if one does."""
        return self.model.capabilities.address

    @property
    def alternatives(self) -> list[str]:
        """The keys of the other choices that may work here."""
        if not self.fallback:
            return []
        return [
            key
            for key, choice in self.choices.items()
            if choice != self._selected
            and (known := self.known.get(key, Capabilities())).availability != "unavailable"
            and not known.is_echo
        ]

    def subscribe(self, listener: Callable[[], None]) -> Callable[[], None]:
        """Call `listener` after each change. The model is let go with the last listener."""

        def unsubscribe() -> None:
            self._listeners.remove(listener)
            if not self._listeners:
                self.cancel()
                if self._watching:
                    self._watching.cancel()
                if self.switches:
                    self._disposal = asyncio.ensure_future(self.model.dispose())

        self._listeners.append(listener)
        if len(self._listeners) == 1:
            self.check()
            self._watching = asyncio.ensure_future(self._watch())
        return unsubscribe

    def offer(self, fallback: Any) -> None:
        """Make `fallback` the page's open model."""
        if self.switches and fallback and fallback != self.fallback:
            self.choices[OPEN_MODEL] = Choice("fallback", fallback)
            self.known.pop(OPEN_MODEL, None)
            if self.state not in ("ready", "downloading"):
                self.check()

    def check(self) -> None:
        self._begin(self._probe if self.server else self._find_best)

    def probe(self) -> None:
        if not self._job:
            known = self.model.capabilities
            # An open model is put on trial only once it has been started, which a load does.
            is_idle = self.state == "ready" and known.backend == "fallback"
            self._begin(self._load if is_idle and known.is_echo is None else self._probe)

    def load(self) -> None:
        self._begin(self._load, progress=0)

    def list_site_models(self) -> None:
        """Add the site's further models to the choices. The site may be slow to name them."""
        if self.fallback is True and not self._listing:
            self._listing = asyncio.ensure_future(self._list_site_models())

    def choose(self, key: str) -> None:
        """Switch models. It downloads only if its size is known, and so was on the button."""
        self._select(self.choices[key])
        if key in self.known:
            self.load()
        else:
            self._begin(self._probe)

    def choose_file(self, file: Any) -> None:
        self._try(Choice("fallback", file))

    def choose_server(self, address: str, name: str) -> None:
        self._try(Choice("fallback", OpenAICompatible(address, model=name, local_only=True)))

    def _try(self, choice: Choice) -> None:
        async def load_or_go_back() -> None:
            try:
                await self.model.load(on_progress=self._set_progress)
            except PagelmError as error:
                self._select(before)
                await self._probe()
                self.error = f"{explain(error)} The model was not changed."
            else:
                await self._probe()

        before = self._selected
        self._select(choice)
        self._begin(load_or_go_back, progress=0)

    def cancel(self) -> None:
        if self._job:
            self._job.cancel()

    async def usable(self) -> None:
        """Wait until a model can answer, or raise if there is none to wait for."""
        if self._job and self.progress is None:
            await asyncio.wait([self._job])
        if self._trial_is_due and not self._job:
            await self._probe()
            self._notify()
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

    def _select(self, choice: Choice) -> None:
        if choice != self._selected:
            self._selected = choice
            self.model.switch(backend=choice.backend, fallback=choice.source)

    def _key_of(self, choice: Choice) -> str | None:
        return next((key for key, each in self.choices.items() if each == choice), None)

    async def _probe(self, *, trial: bool = True) -> None:
        choice = self._selected
        capabilities = await self.model.probe(trial=trial)
        self._trial_is_due = not trial
        if capabilities.availability and (key := self._key_of(choice)):
            self.known[key] = capabilities
        if capabilities.availability == "available" and choice != self._failed:
            self.error = None  # another tab, or the browser, has got it since

    async def _watch(self) -> None:
        """Nothing tells a page that a server has stopped, or that another tab has got the model."""
        while True:
            await asyncio.sleep(_SECONDS_BETWEEN_LOOKS)
            may_change = self.server or (self.error and self.state == "downloadable")
            if may_change and not (self._job or window.document.hidden):
                before = self.state
                await self.model.probe(trial=False)
                if self.state != before and not self._job:
                    self.error = None
                    self._notify()

    async def _find_best(self) -> None:
        """The built-in model if it is ready and real, else an open model that is downloaded."""
        if self.switches:
            self._select(self.choices[BUILT_IN])
        # A trial loads the built-in model into memory, for seconds, so it waits for the first use.
        await self._probe(trial=False)
        found = self.model.capabilities
        if self.fallback and (found.availability != "available" or found.is_echo):
            self._select(await self._preferred_open_model())
            try:
                await self._probe(trial=False)
            finally:
                if self.model.capabilities.availability != "available":
                    self._select(self.choices[BUILT_IN])
            await self._probe(trial=False)

    async def _preferred_open_model(self) -> Choice:
        if (key := read_setting(_LAST_LOADED) or OPEN_MODEL) != OPEN_MODEL:
            self.list_site_models()
            if self._listing:
                await asyncio.wait([self._listing], timeout=_SECONDS_FOR_THE_LIST)
        is_there = self.known.get(key, Capabilities()).availability == "available"
        return self.choices[key if is_there else OPEN_MODEL]

    async def _list_site_models(self) -> None:
        for name, url in await site_models():
            self.known[name] = await get_model(backend="fallback", fallback=url).probe(trial=False)
            self.choices[name] = Choice("fallback", url)
        self._notify()

    async def _load(self) -> None:
        try:
            await self.model.load(on_progress=self._set_progress)
        except PagelmError as error:
            await self._probe()
            found = self.model.capabilities
            if found.availability != "available":
                self.error = explain(error)
            elif found.is_echo is None:  # no trial has shown that it answers after all
                self.error, self._failed = explain(error), self._selected
        else:
            await self._probe()
            if self._selected.backend == "fallback" and (key := self._key_of(self._selected)):
                write_setting(_LAST_LOADED, key)

    def _set_progress(self, fraction: float) -> None:
        self.progress = fraction
        self._notify()

    def _begin(
        self, work: Callable[[], Coroutine[Any, Any, None]], *, progress: float | None = None
    ) -> None:
        self.cancel()
        self.progress, self.error, self._failed = progress, None, None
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


def model_name(capabilities: Capabilities) -> str:
    if capabilities.is_echo:
        return "Echo placeholder"
    if capabilities.backend == "fallback":
        return capabilities.name or "Open model"
    return capabilities.name or "Built-in model"
