"""Follows one of bridge.js's operations, and stops it when nobody waits for it any more."""

import json
from collections.abc import Callable
from typing import Any, Self

from .failures import Failure, Stage, translate


class Operation:
    def __init__(self, handle: Any, stage: Stage) -> None:
        self.done = False
        self.value: Any = None
        self._handle = handle
        self._stage = stage
        self._failure: Failure | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._handle.close()

    async def next_items(self) -> list[Any]:
        """All that has arrived, in one crossing. What came before a failure comes before it."""
        if not self._failure:
            await self._handle.ready()
            news = json.loads(self._handle.take())
            self.value = news.get("value")
            self._failure = Failure(**news["error"]) if "error" in news else None
            self.done = news["done"] and not self._failure
            if news["items"] or not self._failure:
                return list(news["items"])
        raise translate(self._failure, self._stage)

    async def finish(self, on_item: Callable[[Any], object] | None = None) -> Any:
        while not self.done:
            for item in await self.next_items():
                if on_item:
                    on_item(item)
        return self.value


async def result_of(handle: Any, stage: Stage) -> Any:
    with Operation(handle, stage) as operation:
        return await operation.finish()


async def session_from(handle: Any, stage: Stage) -> Any:
    with Operation(handle, stage) as operation:
        await operation.finish()
        return handle.claim()
