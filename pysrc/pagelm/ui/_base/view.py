"""A part of the page, with the listeners and tasks that it owns."""

import asyncio
import time
import traceback
from collections.abc import Callable, Coroutine
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

from pagelm import PagelmError
from pagelm._browser.handlers import Handlers

from .dom import fill, proxy, window
from .explain import explain
from .html import notice


@dataclass(frozen=True)
class Action:
    """An `event` on a `control`, whose `data-key` says which of several it is."""

    control: Any
    event: Any
    key: str


class View:
    """Markup with `data-click="save"` calls `on_save(action)`; so for input, change and keydown."""

    notice_id = "notice"

    def __init__(self, root: Any) -> None:
        self.root = root
        self.closed = False
        self.on_close = ExitStack()
        self._handlers = Handlers()
        self.on_close.callback(self._handlers.remove_all)
        self._nodes: dict[str, Any] = {}
        self._last_clicked = ("", "")
        self._shown: dict[str, str] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        for kind in ("click", "input", "change", "keydown"):
            self.listen(root, kind, self._dispatch)

    def __getitem__(self, node_id: str) -> Any:
        if node_id not in self._nodes:
            self._nodes[node_id] = self.root.querySelector(f"#{node_id}")
        return self._nodes[node_id]

    def show(self, node_id: str, markup: str = "") -> None:
        if self._shown.get(node_id) != markup and not self.closed:
            self._shown[node_id] = markup
            fill(self[node_id], markup)

    def forget_nodes(self) -> None:
        """Call it after replacing markup that holds ids."""
        self._nodes.clear()
        self._shown.clear()

    def listen(self, target: Any, kind: str, listener: Callable[[Any], object]) -> None:
        self._handlers.add(target, kind, listener)

    def accept_drops(self, target: Any, receive: Callable[[list[Any]], object]) -> None:
        def handle(event: Any) -> None:
            if "Files" in list(event.dataTransfer.types):
                event.preventDefault()
                if event.type == "drop":
                    self._call(receive, list(event.dataTransfer.files))

        self.listen(target, "dragover", handle)
        self.listen(target, "drop", handle)

    def per_frame(self, draw: Callable[[], None]) -> Callable[[], None]:
        """A function that asks for `draw` at the next frame, however often it is called."""
        request = 0
        rest_until = 0.0

        def frame(_: float) -> None:
            nonlocal request, rest_until
            request = 0
            if (started := time.monotonic()) < rest_until:
                ask()
                return
            draw()
            # A slow drawing skips frames, and so takes a quarter of the thread at most.
            rest_until = started + 4 * (time.monotonic() - started)

        def ask() -> None:
            nonlocal request
            if not request and not self.closed:
                request = window.requestAnimationFrame(handle)

        handle = proxy(frame)
        self.on_close.callback(handle.destroy)
        self.on_close.callback(lambda: window.cancelAnimationFrame(request))
        return ask

    def spawn(self, work: Coroutine[Any, Any, None]) -> "asyncio.Task[None]":
        """Run `work` until it ends or the view closes. A failure is reported."""
        task = asyncio.ensure_future(work)
        self._tasks.add(task)
        task.add_done_callback(self._reap)
        return task

    def report(self, error: BaseException) -> None:
        self.show(self.notice_id, notice(explain(error), tone="error"))

    def close(self) -> None:
        self.closed = True
        for task in self._tasks:
            task.cancel()
        self.on_close.close()

    def _reap(self, task: "asyncio.Task[None]") -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()):
            self._fail(error)

    def _dispatch(self, event: Any) -> None:
        attribute = f"data-{event.type}"
        control = event.target.closest(f"[{attribute}]")
        # Views nest, and the innermost one that knows the action takes it.
        if not control or hasattr(event, "_taken"):
            return
        name, key = control.getAttribute(attribute), control.getAttribute("data-key") or ""
        if handler := getattr(self, f"on_{name}", None):
            event._taken = True
            if event.type == "click":
                # A double click must not press what took the button's place: Stop, or another
                # call's Approve.
                if event.detail > 1 and (name, key) != self._last_clicked:
                    return
                self._last_clicked = (name, key)
            self._call(handler, Action(control, event, key))

    def _call(self, handler: Callable[[Any], object], argument: Any) -> None:
        try:
            if asyncio.iscoroutine(work := handler(argument)):
                self.spawn(work)
        except Exception as error:
            self._fail(error)

    def _fail(self, error: BaseException) -> None:
        if not isinstance(error, PagelmError):
            traceback.print_exception(error)
        if not self.closed:
            self.report(error)
