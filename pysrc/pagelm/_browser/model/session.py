"""A session of the Prompt API, or of a task API."""

import json
from collections.abc import AsyncGenerator, Mapping, Sequence
from typing import Any

from pagelm._core.history.messages import Message, ToolCall, ToolResult
from pagelm._core.prompting.draft import Chunk
from pagelm._core.prompting.fingerprint import SessionSpec
from pagelm._core.schema.values import FIRST_INEXACT, with_scalars
from pagelm._runtime.backend import Chunks, Session, estimate_tokens
from pagelm._tasks.table import TASKS

from . import wire
from .operation import Operation, result_of, session_from


class BrowserSession(Session):
    def __init__(self, handle: Any, spec: SessionSpec) -> None:
        self._handle = handle
        self._spec = spec
        self._task = next((task for task in TASKS.values() if task.api == spec.api), None)
        self._awaited_ids: list[str] = []

    @property
    def usage(self) -> int:  # type: ignore[override]
        return int(self._handle.usage)

    @property
    def window(self) -> int | None:  # type: ignore[override]
        return int(self._handle.window) or None

    @property
    def overflowed(self) -> bool:  # type: ignore[override]
        return bool(self._handle.overflowed)

    async def generate(
        self, messages: Sequence[Message], constraint: Any
    ) -> AsyncGenerator[Chunks, None]:
        if self._task:
            path = json.dumps(self._task.result_path)
            handle = self._handle.perform(self._task.method, path, *self._input(messages))
        else:
            schema = None if constraint is None else json.dumps(constraint)
            handle = self._handle.generate(schema, *self._input(messages))
        self._awaited_ids = []
        with Operation(handle, "request") as operation:
            while not operation.done:
                if items := await operation.next_items():
                    yield [self._chunk(item) for item in items if item is not None]

    async def quote(self, request: Mapping[str, Any]) -> AsyncGenerator[list[Any], None]:
        with Operation(self._handle.quote(json.dumps(request)), "request") as operation:
            while not operation.done:
                yield list(filter(None, await operation.next_items()))
            yield [operation.value]

    async def measure(self, messages: Sequence[Message]) -> int:
        tokens = await result_of(self._handle.measure(*self._input(messages)), "request")
        if tokens is None:
            return estimate_tokens(sum(len(message.text) for message in messages))
        return int(tokens)

    async def clone(self) -> Session | None:
        if not self._handle.canClone:  # a polyfill
            return None
        return BrowserSession(await session_from(self._handle.clone(), "request"), self._spec)

    def destroy(self) -> None:
        self._handle.destroy()

    def _input(self, messages: Sequence[Message]) -> tuple[str, Any]:
        # The log may have renamed the browser's calls, but it keeps their results in order.
        results = [
            part.call_id for m in messages for part in m.parts if isinstance(part, ToolResult)
        ]
        return wire.prompts(messages, dict(zip(results, self._awaited_ids, strict=False)))

    def _chunk(self, item: str | dict[str, Any]) -> Chunk:
        if isinstance(item, str):
            return item
        self._awaited_ids.append(item["id"])
        return ToolCall(item["id"], item["name"], with_scalars(item["arguments"], _as_held))


def _as_held(value: Any, _path: object) -> Any:
    """JavaScript rounds a long integer and writes it like an exact one. A float owns up to that."""
    return float(value) if isinstance(value, int) and abs(value) >= FIRST_INEXACT else value
