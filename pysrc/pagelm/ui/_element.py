"""What the views of both elements share: options, the model's status, events and one job."""

import asyncio
from collections.abc import Coroutine, Mapping
from typing import Any

from pagelm import OutputError, Reply
from pagelm._browser.host import read_web_file

from ._attachments import AttachmentsView
from ._dom import js_value, proxy, window
from ._html import Html, working
from ._loader import loader_for
from ._status import StatusView
from ._view import View, explain


class ElementView(View):
    """`options` come from Python, and win over the element's attributes of the same name."""

    kind: str
    start_id: str

    def __init__(self, element: Any, options: Mapping[str, Any]) -> None:
        if release := getattr(element, "_signal", None):
            release("removed")
        super().__init__(element.shadowRoot or _paint(element, self.kind))
        self.element = element
        self.options = dict(options)
        self.job: asyncio.Task[None] | None = None
        self.loader = loader_for(options.get("model"))
        self._offer_fallback()
        self.attachments = AttachmentsView(self, self.loader)
        self.on_close.callback(self.attachments.close)
        self.on_close.callback(StatusView(self["status"], self.loader).close)
        element._signal = signal = proxy(self.signal)
        self.on_close.callback(signal.destroy)
        self.on_close.callback(delattr, element, "_signal")
        self[self.start_id].disabled = False
        self.swap(self.start_id, "stop", False)

    def option(self, name: str) -> Any:
        if (value := self.options.get(name)) is not None:
            return value
        return self.element.getAttribute(name) if self.element.hasAttribute(name) else None

    def configure(self, name: str, value: Any) -> None:
        self.options[name] = value
        self.signal(name)

    def signal(self, name: str) -> None:
        """The element was removed, or the option `name` has changed."""
        if name == "removed":
            self.close()
        elif name == "fallback":
            self._offer_fallback()
        else:
            self._call(self.option_changed, name)

    def option_changed(self, name: str) -> None:
        raise NotImplementedError

    def job_ended(self) -> None:
        raise NotImplementedError

    def begin(self, work: Coroutine[Any, Any, None]) -> None:
        """Run `work` as the element's one job, with Stop in place of the button that starts it."""

        def end(job: "asyncio.Task[None]") -> None:
            if job is self.job and not self.closed:
                self.job = None
                self.swap(self.start_id, "stop", False)
                self.job_ended()

        self.stop()
        self.job = self.spawn(work)
        self.job.add_done_callback(end)
        self.swap(self.start_id, "stop", True)

    def stop(self) -> None:
        if self.job:
            self.job.cancel()

    def on_stop(self, _: object) -> None:
        self.stop()

    def progress_note(self, doing: str) -> Html:
        """What the job is `doing`, unless it is still waiting for a model."""
        if self.loader.state in ("ready", "echo"):
            return working(doing)
        if self.loader.state in ("starting", "downloading"):
            return working("Waiting for the model…")
        return working("Load a model above to go on", tone="warn")

    def announce(self, reply: Reply, output: Any = None) -> None:
        detail = {"text": reply.text, "output": output, "status": reply.status}
        self._emit("pagelm-result", {**detail, "backend": reply.backend})

    def announce_error(self, error: BaseException) -> None:
        detail: dict[str, Any] = {"name": type(error).__name__, "message": explain(error)}
        if isinstance(error, OutputError):
            problems = [{"path": each.path, "message": each.message} for each in error.problems]
            detail.update(raw=error.raw, problems=problems)
        self._emit("pagelm-error", detail)

    def _emit(self, name: str, detail: dict[str, Any]) -> None:
        init = js_value({"detail": detail, "bubbles": True, "composed": True})
        self.element.dispatchEvent(window.CustomEvent.new(name, init))

    def _offer_fallback(self) -> None:
        fallback = self.option("fallback")
        if isinstance(fallback, str):
            fallback = {"": True, "true": True, "false": False}.get(fallback.strip(), fallback)
        self.loader.offer(fallback)


def _paint(element: Any, kind: str) -> Any:
    """Give `element` its markup and styles from the wheel, as elements.js does from the site."""
    sheet = window.CSSStyleSheet.new()
    sheet.replaceSync(read_web_file("ui/base.css") + read_web_file(f"ui/{kind}.css"))
    root = element.attachShadow(js_value({"mode": "open"}))
    root.adoptedStyleSheets = window.Array.of(sheet)
    root.innerHTML = read_web_file(f"ui/{kind}.html")
    return root
