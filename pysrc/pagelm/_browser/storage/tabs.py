"""A store's users in other tabs: Web Locks keep them apart, and a BroadcastChannel in touch."""

import asyncio
import json
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from typing import Any

from pagelm._browser.handlers import Handlers
from pagelm._core.errors import StorageError
from pagelm._runtime.store.peers import Notice, Peers, busy

from .storage_errors import translated

# A tab that closes announces nothing. Queueing for its lock would tell us at once, but would also
# hold that lock for a moment and refuse somebody's turn, so we look instead.
_LOOK_SECONDS = 0.25


class Tabs(Peers):
    def __init__(self, database: str) -> None:
        super().__init__()
        self._database = database
        self._name = f"pagelm:{json.dumps(database)}:"
        self._channel: Any = None
        self._handlers = Handlers()
        self._held_elsewhere: set[str] = set()
        self._watcher: asyncio.Future[None] | None = None

    async def is_locked(self, id: str) -> bool:
        if id in self._held:
            return True
        locked = id in await self._locked_ids()
        if locked:
            self._watch({id})
        return locked

    def announce(self, notice: Notice) -> None:
        import js

        channel = self._channel or js.BroadcastChannel.new(self._name)
        channel.postMessage(json.dumps({"id": notice.id, "kind": notice.kind}))
        if channel is not self._channel:
            channel.close()
        super().announce(notice)

    def listen(self, listener: Callable[[Notice], None]) -> Callable[[], None]:
        if self._channel is None:
            with translated(self._database):
                import js

                self._channel = js.BroadcastChannel.new(self._name)
            self._handlers.add(self._channel, "message", self._receive)
            self._watch(set())
        return super().listen(listener)

    def _forget(self, key: object) -> None:
        super()._forget(key)
        if self._channel is not None and not self._listeners:
            self._handlers.remove_all()
            self._channel.close()
            self._channel = None

    @asynccontextmanager
    async def _lock_out_others(self, id: str) -> AsyncIterator[None]:
        locks = self._lock_manager()

        import js
        from pyodide.ffi import create_proxy, to_js

        granted = asyncio.get_running_loop().create_future()
        release = js.Promise.withResolvers()

        def hold(lock: Any) -> Any:
            granted.set_result(bool(lock))
            return release.promise

        callback = create_proxy(hold)
        options = to_js({"ifAvailable": True}, dict_converter=js.Object.fromEntries)
        ended = asyncio.ensure_future(locks.request(self._name + id, options, callback))
        ended.add_done_callback(lambda _: callback.destroy())
        try:
            await asyncio.wait([granted, ended], return_when=asyncio.FIRST_COMPLETED)
            if not granted.done():
                with translated(self._database):
                    ended.result()
            if not granted.result():
                self._watch({id})
                raise busy(id)
            yield
        finally:
            release.resolve()
            # Only then can the lock be taken again.
            await asyncio.wait([ended])

    def _receive(self, event: Any) -> None:
        match json.loads(event.data):
            case {"id": str(id), "kind": "changed" | "locked" | "unlocked" as kind}:
                if kind == "locked":
                    self._watch({id})
                elif kind == "unlocked":
                    self._held_elsewhere.discard(id)
                self._deliver(Notice(id, kind))

    def _watch(self, ids: set[str]) -> None:
        self._held_elsewhere |= ids
        if self._channel is not None and (self._watcher is None or self._watcher.done()):
            self._watcher = asyncio.ensure_future(self._notice_closed_tabs())

    async def _notice_closed_tabs(self) -> None:
        """Runs only while someone listens here and a turn is under way elsewhere."""
        with suppress(StorageError):  # where locks do not work, nobody holds one
            while self._channel is not None:
                before = set(self._held_elsewhere)
                locked = await self._locked_ids()
                freed = (before & self._held_elsewhere) - locked
                self._held_elsewhere = (self._held_elsewhere - freed) | (locked - self._held)
                for id in freed:
                    self._deliver(Notice(id, "unlocked"))
                if not self._held_elsewhere:
                    return
                await asyncio.sleep(_LOOK_SECONDS)

    async def _locked_ids(self) -> set[str]:
        with translated(self._database):
            names = [lock.name for lock in (await self._lock_manager().query()).held]
        return {name.removeprefix(self._name) for name in names if name.startswith(self._name)}

    def _lock_manager(self) -> Any:
        with translated(self._database):
            import js

        if locks := getattr(js.navigator, "locks", None):
            return locks
        raise StorageError(
            "This page has no Web Locks, which keep two tabs from running the same tool call.",
            advice="Serve it over HTTPS or from localhost, or use pagelm.MemoryStore().",
        )
