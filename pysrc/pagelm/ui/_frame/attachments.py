"""Files that are chosen, dropped or pasted to go with a text."""

from typing import Any

from pagelm import InputError
from pagelm.ui._base.dom import TEXT_FILES, append_text, chosen_files, read_text
from pagelm.ui._base.explain import explain
from pagelm.ui._base.html import button, join, shorten, tag
from pagelm.ui._base.view import Action, View
from pagelm.ui._model.loader import Loader

_MEDIA = ("image", "audio")


class AttachmentsView(View):
    """A text file goes into the owner's box. Images and sound need a model that takes them."""

    def __init__(self, owner: View, loader: Loader) -> None:
        super().__init__(owner["attachments"])
        self.files: list[Any] = []
        self._owner = owner
        self._loader = loader
        # These two are never redrawn, or what is chosen in an open dialog would be lost.
        self.root.innerHTML = join(
            button("Add a file…", "attach", "quiet", id="attach"),
            tag("input", id="picker", type="file", multiple=True, hidden=True,
                data_change="attached"),
            tag("span.chips", id="chips"),
        )  # fmt: skip
        self.accept_drops(owner.root, self.add)
        self.listen(owner["input"], "paste", self._paste)
        self.on_close.callback(loader.subscribe(self._draw))
        self._draw()

    async def add(self, files: list[Any]) -> None:
        refusals = []
        for file in files:
            try:
                await self._add_one(file)
            except InputError as error:
                refusals.append(explain(error))
        if refusals:
            raise InputError(" ".join(refusals))

    async def _add_one(self, file: Any) -> None:
        kind = file.type.partition("/")[0]
        if kind in self._kinds():
            self.replace([*self.files, file])
        elif kind in _MEDIA:
            raise InputError(f"{file.name} cannot be attached: this model takes no {kind}.")
        else:
            append_text(self._owner["input"], await read_text(file))

    def replace(self, files: list[Any]) -> None:
        self.files = files
        self._draw()

    def report(self, error: BaseException) -> None:
        self._owner.report(error)

    def on_attach(self, _: Action) -> None:
        self["picker"].click()

    def on_attached(self, action: Action) -> None:
        self.spawn(self.add(chosen_files(action.control)))

    def on_detach(self, action: Action) -> None:
        del self.files[int(action.key)]
        self._draw()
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
        self["picker"].accept = ",".join([TEXT_FILES, *(f"{kind}/*" for kind in kinds)])
        self["attach"].title = " or ".join(["A text file", *kinds])
        chips = (
            tag(
                "span.chip",
                shorten(name := getattr(file, "name", type(file).__name__), 28),
                button("×", "detach", "quiet", index, aria_label=f"Remove {name}"),
            )
            for index, file in enumerate(self.files)
        )
        self.show("chips", join(chips))
