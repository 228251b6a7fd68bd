"""Files that are chosen, dropped or pasted to go with a text."""

from typing import Any

from pagelm import InputError

from ._dom import TEXT_FILES, append_text, chosen_files, fill, read_text
from ._html import button, join, shorten, tag
from ._loader import Loader
from ._view import Action, View

_MEDIA = ("image", "audio")


class AttachmentsView(View):
    """A text file goes into the owner's box. Images and sound need a model that takes them."""

    def __init__(self, owner: View, loader: Loader) -> None:
        super().__init__(owner["attachments"])
        self.files: list[Any] = []
        self._markup = ""
        self._owner = owner
        self._loader = loader
        self.accept_drops(owner.root, self.add)
        self.listen(owner["input"], "paste", self._paste)
        self.on_close.callback(loader.subscribe(self._draw))
        self._draw()

    async def add(self, files: list[Any]) -> None:
        for file in files:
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
        self.root.querySelector("input").click()

    async def on_attached(self, action: Action) -> None:
        await self.add(chosen_files(action.control))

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
        accept = ",".join([TEXT_FILES, *(f"{kind}/*" for kind in kinds)])
        title = " or ".join(["A text file", *kinds])
        picker = join(
            button("Add a file…", "attach", "quiet", title=title),
            tag(
                "input",
                type="file",
                accept=accept,
                multiple=True,
                hidden=True,
                data_change="attached",
            ),
        )
        chips = (
            tag(
                "span.chip",
                shorten(name := getattr(file, "name", type(file).__name__), 28),
                button("×", "detach", "quiet", index, aria_label=f"Remove {name}"),
            )
            for index, file in enumerate(self.files)
        )
        if (markup := join(picker, chips)) != self._markup:
            self._markup = markup
            fill(self.root, markup)
