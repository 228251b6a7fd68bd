"""Files that are chosen, dropped or pasted to go with a text."""

import asyncio
from collections.abc import Callable
from typing import Any

from pagelm import Document, InputError
from pagelm.ui._base.dom import chosen_files, js_value, window
from pagelm.ui._base.explain import explain
from pagelm.ui._base.files import DOCUMENT_FILES, read_for_a_box
from pagelm.ui._base.html import button, join, shorten, tag, working
from pagelm.ui._base.view import Action, View
from pagelm.ui._model.loader import Loader

_MEDIA = ("image", "audio")


class AttachmentsView(View):
    """Documents go to `receive`. Images and sound need a model that takes them."""

    def __init__(
        self, owner: View, loader: Loader, receive: Callable[[list[Document]], None]
    ) -> None:
        super().__init__(owner["attachments"])
        self.files: list[Any] = []
        self._owner = owner
        self._loader = loader
        self._receive = receive
        self._readings: set[asyncio.Task[Any]] = set()
        # These two are never redrawn, or what is chosen in an open dialog would be lost.
        self.root.innerHTML = join(
            button("Add a file…", "attach", "quiet", id="attach"),
            tag("input", id="picker", type="file", multiple=True, hidden=True,
                data_change="attached"),
            tag("span.chips", id="chips"),
            tag("div.row", tag("div", id="reading", role="status"),
                button("Cancel", "cancel_reading", "quiet"), id="reading-line", hidden=True),
            tag("div.notes", id="reading-notes"),
        )  # fmt: skip
        self.accept_drops(owner.root, self.add)
        self.listen(owner["input"], "paste", self._paste)
        self.on_close.callback(loader.subscribe(self._draw))
        self._draw()

    async def add(self, files: list[Any]) -> None:
        documents, refusals = [], []
        self.show("reading-notes")
        for file in files:
            try:
                if (kind := file.type.partition("/")[0]) in self._kinds():
                    self.replace([*self.files, file])
                elif kind in _MEDIA:
                    raise InputError(f"{file.name} cannot be attached: this model takes no {kind}.")
                else:
                    documents.append(await self._read(file))
            except InputError as error:
                refusals.append(explain(error))
        if documents:
            self._receive(documents)
            notes = (f"{each.name}: {note}" for each in documents for note in each.notes)
            self.show("reading-notes", join(tag("p.hint", note) for note in notes))
        if refusals:
            raise InputError(" ".join(refusals))

    async def _read(self, file: Any) -> Document:
        def report(fraction: float) -> None:
            self.show("reading", working(f"Reading {shorten(file.name, 28)}… {fraction:.0%}"))
            self["reading-line"].hidden = False

        self._readings.add(reading := asyncio.ensure_future(read_for_a_box(file, report)))
        try:
            return await reading
        finally:
            self._readings.discard(reading)
            self["reading-line"].hidden = not self._readings

    def on_cancel_reading(self, _: Action) -> None:
        for reading in self._readings:
            reading.cancel()
        self._owner["input"].focus()

    def replace(self, files: list[Any]) -> None:
        self.files = files
        self._draw()
        self._owner["input"].dispatchEvent(window.Event.new("change", js_value({"bubbles": True})))

    def report(self, error: BaseException) -> None:
        self._owner.report(error)

    def on_attach(self, _: Action) -> None:
        self["picker"].click()

    def on_attached(self, action: Action) -> None:
        self.spawn(self.add(chosen_files(action.control)))

    def on_detach(self, action: Action) -> None:
        self.replace([file for n, file in enumerate(self.files) if n != int(action.key)])
        self._owner["input"].focus()

    def _paste(self, event: Any) -> None:
        # Office programs copy a picture of the text along with the text.
        if not event.clipboardData.getData("text/plain"):
            self._call(self.add, list(event.clipboardData.files))

    def _kinds(self) -> list[str]:
        capabilities = self._loader.model.capabilities
        return [kind for kind in _MEDIA if getattr(capabilities, kind)]

    def _draw(self) -> None:
        kinds = self._kinds()
        self["picker"].accept = ",".join([DOCUMENT_FILES, *(f"{kind}/*" for kind in kinds)])
        self["attach"].title = " or ".join(["A document", *kinds])
        chips = (
            tag(
                "span.chip",
                shorten(name := getattr(file, "name", type(file).__name__), 28),
                button("×", "detach", "quiet", index, aria_label=f"Remove {name}"),
            )
            for index, file in enumerate(self.files)
        )
        self.show("chips", join(chips))
