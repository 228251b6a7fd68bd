"""What the views of both elements share: options, the model's status, events and one job."""

from collections.abc import Mapping
from typing import Any

import pagelm
from pagelm import Document, OutputError, Reply
from pagelm.ui._base.dom import js_value, proxy, styled_root, window
from pagelm.ui._base.explain import explain
from pagelm.ui._base.job import JobView
from pagelm.ui._model.loader import Loader, page_loader
from pagelm.ui._model.status import StatusView

from .attachments import AttachmentsView


class ElementView(JobView):
    """`options` come from Python, and win over the element's attributes of the same name."""

    kind: str
    reads_pictures = False  # even if the model could look at them

    def __init__(self, element: Any, options: Mapping[str, Any]) -> None:
        if release := getattr(element, "_signal", None):
            release("removed")
        super().__init__(element.shadowRoot or styled_root(element, self.kind))
        self.element = element
        self.options = dict(options)
        self.loader = Loader(model) if (model := options.get("model")) else page_loader()
        self._offer_fallback()
        self.attachments = self.nest(
            AttachmentsView(
                self, self.loader, self.take_documents, reads_pictures=self.reads_pictures
            )
        )
        if window.document.querySelector("[data-pagelm-status]"):  # a ModelBar speaks for all
            self["status"].replaceChildren()
        else:
            self.on_close.callback(StatusView(self["status"], self.loader).close)
        element._signal = signal = proxy(self.signal)
        self.on_close.callback(signal.destroy)
        self.on_close.callback(delattr, element, "_signal")
        self[self.start_id].disabled = False
        self.show_running(False)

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

    def take_documents(self, documents: list[Document]) -> None:
        raise NotImplementedError

    def announce(self, reply: Reply, output: Any = None, **more: Any) -> None:
        detail = {"text": reply.text, "output": output, "status": reply.status, **more}
        self._emit("pagelm-result", {**detail, "backend": reply.backend})

    def announce_error(self, error: BaseException) -> None:
        detail: dict[str, Any] = {"name": _public_name(error), "message": explain(error)}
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


def _public_name(error: BaseException) -> str:
    """The nearest class that pagelm exports: a private one must not become part of an event."""
    names = [kind.__name__ for kind in type(error).__mro__]
    return next((name for name in names if name in pagelm.__all__), names[0])
