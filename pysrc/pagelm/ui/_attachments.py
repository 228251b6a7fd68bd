"""The images and sounds that wait to be sent with a text."""

from typing import Any

from pagelm import InputError

from ._dom import chosen_files
from ._html import button, join, shorten, tag
from ._loader import Loader
from ._view import Action, View


class AttachmentsView(View):
    """Its button shows only for a model that takes images or sound."""

    def __init__(self, owner: View, loader: Loader) -> None:
        super().__init__(owner["attachments"])
        self.files: list[Any] = []
        self._owner = owner
        self._loader = loader
        self.accept_drops(owner["input"], self.add)
        self.listen(owner["input"], "paste", self._paste)
        self.on_close.callback(loader.subscribe(self._draw))
        self._draw()

    def add(self, files: list[Any]) -> None:
        for file in files:
            if file.type.partition("/")[0] not in self._kinds():
                takes = " and ".join(["text", *self._kinds()])
                raise InputError(f"{file.name} cannot be attached: this model takes {takes} only.")
        self.replace([*self.files, *files])

    def replace(self, files: list[Any]) -> None:
        self.files = files
        self._draw()

    def report(self, error: BaseException) -> None:
        self._owner.report(error)

    def on_attach(self, _: Action) -> None:
        self.root.querySelector("input").click()

    def on_attached(self, action: Action) -> None:
        self.add(chosen_files(action.control))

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
        return [kind for kind in ("image", "audio") if getattr(capabilities, kind)]

    def _draw(self) -> None:
        kinds = self._kinds()
        accept = ",".join(f"{kind}/*" for kind in kinds)
        picker = join(
            button(f"Attach {' or '.join(kinds)}", "attach", "quiet"),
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
        self.root.innerHTML = join(picker if kinds else None, chips)
