"""How everyone who uses a store takes turns, and hears of each other's changes."""

import logging
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext
from dataclasses import dataclass
from typing import Literal

from pagelm._core.errors import BusyError, ForVisitors, about_conversation

logger = logging.getLogger("pagelm")


@dataclass(frozen=True)
class Notice:
    id: str
    kind: Literal["changed", "locked", "unlocked"]
    source: object = None


class Peers:
    """The users of one store object. The browser's subclass adds those in other tabs."""

    def __init__(self) -> None:
        self._held: set[str] = set()
        self._listeners: dict[object, Callable[[Notice], None]] = {}

    @asynccontextmanager
    async def lock(self, id: str, source: object = None) -> AsyncIterator[None]:
        if id in self._held:
            raise busy(id)
        self._held.add(id)
        taken = False
        try:
            async with self._lock_out_others(id):
                taken = True
                self.announce(Notice(id, "locked", source))
                yield
        finally:
            self._held.remove(id)
            if taken:
                self.announce(Notice(id, "unlocked", source))

    async def is_locked(self, id: str) -> bool:
        return id in self._held

    def announce(self, notice: Notice) -> None:
        self._deliver(notice)

    def listen(self, listener: Callable[[Notice], None]) -> Callable[[], None]:
        key = object()
        self._listeners[key] = listener
        return lambda: self._forget(key)

    def _forget(self, key: object) -> None:
        self._listeners.pop(key, None)

    def _lock_out_others(self, id: str) -> AbstractAsyncContextManager[None]:
        return nullcontext()

    def _deliver(self, notice: Notice) -> None:
        for key, listener in list(self._listeners.items()):
            try:
                if key in self._listeners:
                    listener(notice)
            except Exception:
                # The change is already stored, so its author must not see a failure.
                logger.exception("An on_change callback failed")


def busy(id: str) -> BusyError:
    return BusyError(
        about_conversation(id, "is in the middle of a turn, here or in another tab."),
        advice=ForVisitors("Try again when that turn has ended."),
    )
