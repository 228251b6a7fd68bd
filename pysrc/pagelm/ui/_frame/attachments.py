"""Files that are chosen, dropped or pasted to go with a text."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from pagelm import Document, InputError, UnavailableError
from pagelm.ui._base.documents import DOCUMENT_FILES
from pagelm.ui._base.dom import chosen_files, js_value, window
from pagelm.ui._base.explain import explain
from pagelm.ui._base.html import button, chip, file_input, join, tag
from pagelm.ui._base.reading import ReadingView, camera
from pagelm.ui._base.view import Action, View
from pagelm.ui._model.loader import Loader

_MEDIA = ("image", "audio")


class AttachmentsView(View):
    """Documents go to `receive`. Images and sound are attached if the model takes them.

    A picture is read if the model takes none, or with `reads_pictures` if it has text.
    """

    def __init__(
        self,
        owner: View,
        loader: Loader,
        receive: Callable[[list[Document]], None],
        *,
        reads_pictures: bool = False,
    ) -> None:
        super().__init__(owner["attachments"])
        self.files: list[Any] = []
        self._owner = owner
        self._loader = loader
        self._receive = receive
        self._reads_pictures = reads_pictures
        self._adding: set[asyncio.Task[None]] = set()
        self.root.innerHTML = join(
            button("Add a file…", "browse", "quiet", "picker", id="attach"),
            file_input("picker", "attached", multiple=True),
            camera("attached"),
            tag("span.chips", id="chips"),
            tag("div", id="reading"),
            tag("div.notes", id="reading-notes"),
        )
        self._reading = self.nest(ReadingView(self["reading"], self._focus_owner))
        self.accept_drops(owner.root, self.add)
        self.listen(owner.root, "paste", self._paste)
        self.on_close.callback(loader.subscribe(self._draw))
        self._draw()

    def add(self, files: list[Any]) -> None:
        self._adding.add(adding := self.act(self._add(files)))
        adding.add_done_callback(self._adding.discard)

    async def finish_input(self) -> bool:
        """Wait for the files that are being read. False if one fails, or is cancelled."""
        ended = (await asyncio.wait(self._adding))[0] if self._adding else ()
        return not any(each.cancelled() or each.exception() for each in ended)

    async def _add(self, files: list[Any]) -> None:
        documents, refusals = [], []
        self.show("reading-notes")
        for file in files:
            try:
                if document := await self._take(file):
                    documents.append(document)
            except InputError as error:
                refusals.append(explain(error))
        if documents:
            self._receive(documents)
        if refusals:
            raise InputError(" ".join(refusals))

    def show_notes(self, documents: list[Document]) -> None:
        notes = (f"{each.name}: {note}" for each in documents for note in each.notes)
        self.show("reading-notes", join(tag("p.hint", note) for note in notes))

    async def _take(self, file: Any) -> Document | None:
        """None if it was attached as it is."""
        kind = file.type.partition("/")[0]
        if kind not in self._kinds():
            if kind == "audio":
                raise InputError(f"{file.name} cannot be attached: this model takes no audio.")
            return await self._reading.read(file)
        if kind == "image" and self._reads_pictures:
            with suppress(InputError, UnavailableError):
                return await self._reading.read(file)
        self.replace([*self.files, file])
        return None

    def _focus_owner(self) -> None:
        box = self._owner["input"]
        (box if box.checkVisibility() else self["attach"]).focus()

    def replace(self, files: list[Any]) -> None:
        self.files = files
        self._draw()
        self._owner["input"].dispatchEvent(window.Event.new("change", js_value({"bubbles": True})))

    def report(self, error: BaseException) -> None:
        self._owner.report(error)

    def on_attached(self, action: Action) -> None:
        self.add(chosen_files(action.control))

    def on_detach(self, action: Action) -> None:
        self.replace([file for n, file in enumerate(self.files) if n != int(action.key)])
        self._focus_owner()

    def _paste(self, event: Any) -> None:
        # Office programs copy a picture of the text along with the text.
        if event.clipboardData.files.length and not event.clipboardData.getData("text/plain"):
            self.add(list(event.clipboardData.files))

    def _kinds(self) -> list[str]:
        capabilities = self._loader.model.capabilities
        return [kind for kind in _MEDIA if getattr(capabilities, kind)]

    def _draw(self) -> None:
        kinds = self._kinds()
        self["picker"].accept = ",".join([DOCUMENT_FILES, *(f"{kind}/*" for kind in kinds)])
        self["attach"].title = " or ".join(
            ["A document", "a picture", *["a sound"] * ("audio" in kinds)]
        )
        chips = (chip(name_of(file), "detach", n) for n, file in enumerate(self.files))
        self.show("chips", join(chips))


def name_of(attachment: Any) -> str:
    """An `Image` or an `Audio` has none of its own."""
    return getattr(attachment, "name", type(attachment).__name__)
