"""The one session cache. Every session that a model holds is an entry in it."""

import asyncio
import time
import weakref
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from pagelm._core.errors import BackendError, ForVisitors
from pagelm._core.history.messages import Message
from pagelm._core.results import SessionInfo

from .backend import Session, SessionLostError

T = TypeVar("T")
Create = Callable[[], Awaitable[Session]]

WARM = "warm"


@dataclass(eq=False)
class CachedSession:
    session: Session
    fingerprint: str
    kind: str
    history: tuple[Message, ...] = ()
    owner: object = None
    in_use: bool = True
    hits: int = 0
    # Whether this use began with a session from the cache, or with a clone of one.
    cached: bool = False
    last_used: float = 0


class SessionCache:
    """An entry that is handed out has one user, who must `keep` or `discard` it."""

    def __init__(self, max_idle: int, idle_timeout: float) -> None:
        self.hits = self.misses = self.evictions = 0
        self._clearings = 0
        self._max_idle = max_idle
        self._idle_timeout = idle_timeout
        self._entries: dict[CachedSession, None] = {}  # least recently used first
        self._warming = weakref.WeakValueDictionary[str, asyncio.Lock]()
        self._sweep: asyncio.TimerHandle | None = None
        self._now: Callable[[], float] = time.monotonic

    def take(self, fingerprint: str, history: Sequence[Message] = ()) -> CachedSession | None:
        """The idle session that has read exactly `history`."""
        self._evict()
        key = (fingerprint, tuple(history))  # a message that is the same object is not looked into
        entry = next((e for e in self._idle() if (e.fingerprint, e.history) == key), None)
        if entry:
            entry.in_use = entry.cached = True
            entry.hits += 1
            self.hits += 1
        return entry

    async def build(self, fingerprint: str, kind: str, create: Create) -> CachedSession:
        self.misses += 1
        return await self.adopt(fingerprint, kind, create)

    async def adopt(self, fingerprint: str, kind: str, create: Create) -> CachedSession:
        raise_if_disposed = self.disposal_check()
        entry = CachedSession(await create(), fingerprint, kind)
        self._entries[entry] = None
        try:
            raise_if_disposed()
        except BackendError:
            self.discard(entry)
            raise
        return entry

    def disposal_check(self) -> Callable[[], None]:
        """A function that raises once the cache has been cleared, for work that began before."""
        clearings = self._clearings

        def raise_if_disposed() -> None:
            if self._clearings != clearings:
                raise BackendError(
                    "The model was disposed during this request.",
                    advice=ForVisitors("Make it again."),
                )

        return raise_if_disposed

    async def with_warm(
        self,
        fingerprint: str,
        create: Create,
        use: Callable[[CachedSession], Awaitable[T]],
        *,
        keep: bool,
    ) -> T:
        """Let `use` have the session that has read only the instructions, without prompting it."""
        async with self._warming.setdefault(fingerprint, asyncio.Lock()):
            while True:
                entry = self.take(fingerprint) or await self.build(fingerprint, WARM, create)
                sound = keep or entry.cached
                try:
                    return await use(entry)
                except BackendError as error:
                    sound = False
                    lost = isinstance(error, SessionLostError) and entry in self._entries
                    if not (lost and entry.cached):
                        raise
                finally:
                    (self.keep if sound else self.discard)(entry)

    async def clone_warm(self, fingerprint: str, create: Create) -> CachedSession:
        if not self._max_idle:
            return await self.build(fingerprint, "call", create)

        async def clone(warm: CachedSession) -> CachedSession:
            async def copy() -> Session:
                return await warm.session.clone() or await create()

            entry = await self.adopt(fingerprint, "call", copy)
            entry.cached = warm.cached
            return entry

        return await self.with_warm(fingerprint, create, clone, keep=True)

    def keep(
        self, entry: CachedSession, history: Sequence[Message] = (), owner: object = None
    ) -> None:
        """Put back a session that has read `history`. An owner holds one session at most."""
        if entry not in self._entries:
            return
        if owner is not None:
            self.forget(owner)
        self._now = asyncio.get_running_loop().time  # the clock that the sweep's timer runs on
        entry.history, entry.owner = tuple(history), owner
        entry.in_use, entry.last_used = False, self._now()
        self._entries[entry] = self._entries.pop(entry)
        self._evict()

    def discard(self, entry: CachedSession) -> None:
        if entry in self._entries:
            del self._entries[entry]
            entry.session.destroy()

    def forget(self, owner: object) -> None:
        for entry in self._idle():
            if entry.owner is owner:
                self.discard(entry)

    def forget_warm(self, fingerprint: str) -> None:
        for entry in self._idle():
            if (entry.fingerprint, entry.history) == (fingerprint, ()):
                self.discard(entry)

    def clear(self) -> None:
        self._clearings += 1
        if self._sweep:
            self._sweep.cancel()
            self._sweep = None
        for entry in list(self._entries):
            self.discard(entry)

    def describe(self) -> tuple[SessionInfo, ...]:
        now = self._now()
        return tuple(
            SessionInfo(
                fingerprint=entry.fingerprint,
                kind=entry.kind,
                hits=entry.hits,
                in_use=entry.in_use,
                idle_seconds=0 if entry.in_use else now - entry.last_used,
                context_usage=entry.session.usage,
            )
            for entry in self._entries
        )

    def _idle(self) -> list[CachedSession]:
        return [entry for entry in self._entries if not entry.in_use]

    def _evict(self) -> None:
        idle, now = self._idle(), self._now()
        while idle and (
            len(idle) > self._max_idle or now - idle[0].last_used >= self._idle_timeout
        ):
            self.discard(idle.pop(0))
            self.evictions += 1
        if idle and not self._sweep:
            due = idle[0].last_used + self._idle_timeout - now
            self._sweep = asyncio.get_running_loop().call_later(min(due, 60), self._on_sweep)

    def _on_sweep(self) -> None:
        self._sweep = None
        self._evict()
