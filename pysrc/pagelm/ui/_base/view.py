"""A part of the page, with the listeners and tasks that it owns.

An action lands on the state that the visitor saw. A handler runs within its event, an async one
up to its first `await`, so it must read what it acts on before that. A double click or a held key
counts once, since the rest of it would hit whatever the first has drawn.
"""

import asyncio
import sys
import time
import traceback
from collections.abc import Callable, Coroutine
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any, TypeVar

from pagelm import PagelmError
from pagelm._browser.handlers import Handlers

from .dom import fill, proxy, window
from .explain import explain
from .html import notice

V = TypeVar("V", bound="View")
_PRESSED_ONCE = "button:not([data-repeats])"


@dataclass(frozen=True)
class Action:
    """An `event` on a `control`, whose `data-key` says which of several it is."""

    control: Any
    event: Any
    key: str


class View:
    """Markup with `data-click="save"` calls `on_save(action)`; so for input, change and keydown.

    A box's `data-enter` and `data-escape` name the actions of those two keys.
    """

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
        self._nested: list[View] = []
        for kind in ("click", "input", "change", "keydown"):
            self.listen(root, kind, self._dispatch)

    def __getitem__(self, node_id: str) -> Any:
        """A view that a page may have twice names its nodes with `data-node`, and not `id`."""
        if node_id not in self._nodes:
            self._nodes[node_id] = self.root.querySelector(f"#{node_id}, [data-node={node_id}]")
        return self._nodes[node_id]

    def show(self, node_id: str, markup: str = "") -> None:
        if self._shown.get(node_id) != markup and not self.closed:
            self._shown[node_id] = markup
            fill(self[node_id], markup)

    def forget_nodes(self) -> None:
        """Call it after replacing markup that holds ids."""
        self._nodes.clear()
        self._shown.clear()

    def nest(self, view: V) -> V:
        """Make `view` a part of this one: it closes with it, and finishes its input with it."""
        self._nested.append(view)
        self.on_close.callback(view.close)
        return view

    async def finish_input(self) -> bool:
        """Store what is being typed, before an action that would leave it behind.

        False if some of it cannot be stored: its view then shows why, and the action must not
        go on. A view that holds such input overrides this.
        """
        for view in self._nested:
            if not await view.finish_input():
                return False
        return True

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

    def watch_size(self, node: Any, resized: Callable[[], None]) -> None:
        """It is called at the next frame, also when `node` comes into sight or goes out of it."""
        ask = self.per_frame(resized)
        handle = proxy(lambda *_: ask())
        observer = window.ResizeObserver.new(handle)
        observer.observe(node)
        self.on_close.callback(handle.destroy)
        self.on_close.callback(observer.disconnect)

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
        return self._keep_task(asyncio.ensure_future(work))

    def act(self, work: Coroutine[Any, Any, None]) -> "asyncio.Task[None]":
        """`spawn` for what the visitor asks: it begins at once, before any later event."""
        if sys.version_info >= (3, 12):  # as in every page
            task = asyncio.Task(work, loop=asyncio.get_event_loop(), eager_start=True)
            return self._keep_task(task)
        return self.spawn(work)

    def on_browse(self, action: Action) -> None:
        """Open the dialog of the `file_input` whose id is the button's key."""
        self[action.key].click()

    def report(self, error: BaseException) -> None:
        self.show(self.notice_id, notice(explain(error), tone="error"))

    def close(self) -> None:
        self.closed = True
        for task in self._tasks:
            task.cancel()
        self.on_close.close()

    def _keep_task(self, task: "asyncio.Task[None]") -> "asyncio.Task[None]":
        self._tasks.add(task)
        task.add_done_callback(self._reap)
        return task

    def _reap(self, task: "asyncio.Task[None]") -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()):
            self._fail(error)

    def _dispatch(self, event: Any) -> None:
        if event.type == "keydown" and _presses_again(event):
            event.preventDefault()
            return
        attribute = f"data-{event.type}"
        if event.type == "keydown" and _has_own_action(event):
            event.preventDefault()
            attribute = f"data-{event.key.lower()}"
        control = event.target.closest(f"[{attribute}]")
        # Views nest, and the innermost one that knows the action takes it.
        if not control or hasattr(event, "_taken"):
            return
        name, key = control.getAttribute(attribute), control.getAttribute("data-key") or ""
        if handler := getattr(self, f"on_{name}", None):
            event._taken = True
            if event.type == "click":
                repeats = control.hasAttribute("data-repeats") and (name, key) == self._last_clicked
                if event.detail > 1 and not repeats:
                    return
                self._last_clicked = (name, key)
            self._call(handler, Action(control, event, key))

    def _call(self, handler: Callable[..., object], *arguments: Any) -> None:
        try:
            if asyncio.iscoroutine(work := handler(*arguments)):
                self.act(work)
        except Exception as error:
            self._fail(error)

    def _fail(self, error: BaseException) -> None:
        if not isinstance(error, PagelmError):
            traceback.print_exception(error)
        if not self.closed:
            self.report(error)


def _has_own_action(event: Any) -> bool:
    is_pressed = getattr(event, "key", "") in ("Enter", "Escape") and not event.isComposing
    return is_pressed and event.target.hasAttribute(f"data-{event.key.lower()}")


def _presses_again(event: Any) -> bool:
    """Whether Enter is being held on a button, or as a shortcut."""
    if not getattr(event, "repeat", False) or event.key != "Enter":
        return False
    return bool(event.ctrlKey or event.metaKey or event.target.matches(_PRESSED_ONCE))
