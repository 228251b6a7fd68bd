"""Starts the app, and each of its views when it is first visited."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from pagelm import StorageError
from pagelm.ui import ModelBar, PageModel
from pagelm.ui._base.dom import window
from pagelm.ui._base.view import View

from .batch.saved_batch import stored_header
from .batch.view import BatchView
from .chat.view import ChatsView
from .extract.view import ExtractionView
from .inspect.view import InspectView
from .schema_editor.view import SchemaEditor
from .write.view import WriteView


class App(View):
    """CSS shows the section that the address names, so the tabs work before Python does."""

    notice_id = "app-notice"

    def __init__(self) -> None:
        super().__init__(window.document.body)
        self._bar = ModelBar(fallback=True, servers=True).mount(self["status"])
        self._promise: str = self["promise"].textContent
        self.on_close.callback(PageModel().subscribe(self._say_where_texts_go))
        self._editor = editor = SchemaEditor(self["schema"])
        self._makers: dict[str, Callable[[Any], View]] = {
            "extract": lambda section: ExtractionView(section, editor),
            "batch": lambda section: BatchView(section, editor),
            "chat": ChatsView,
            "write": WriteView,
            "inspect": InspectView,
        }
        self._views: dict[str, View] = {}
        self.listen(window.window, "hashchange", self._visit)
        self._visit()
        self.spawn(self._go_on_with_batch())

    def _say_where_texts_go(self) -> None:
        """A page cannot know that a server keeps them to itself."""
        server = urlsplit(PageModel().model.capabilities.address or "").netloc
        goes = f"What you type goes to your server at {server}"
        self["promise"].textContent = goes if server else self._promise

    async def _go_on_with_batch(self) -> None:
        with suppress(StorageError):  # the Batch view says so when it is visited
            if (header := await stored_header()) and (header.running or header.updating):
                self._start_view("batch")

    def _start_view(self, name: str) -> None:
        if name not in self._views:
            self._views[name] = self._makers[name](self[name])

    def _visit(self, _: object = None) -> None:
        name = window.location.hash.removeprefix("#")
        name = name if name in self._makers else "extract"
        self._start_view(name)
        # Extract and Batch share their fields, so the one editor goes where the visitor is.
        if place := self[name].querySelector(".schema-place"):
            place.append(self._editor.root)
        for link in self.root.querySelectorAll("nav a"):
            link.ariaCurrent = "page" if link.hash == f"#{name}" else "false"
        window.document.title = f"{name.title()} · pagelm"


def start() -> App:
    app = App()
    window.document.documentElement.dataset.ready = ""
    return app
