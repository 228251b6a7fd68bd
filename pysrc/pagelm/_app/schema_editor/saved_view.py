"""The editor's "Saved" tab: fields and examples under a name."""

from collections.abc import Callable
from typing import Any

from pagelm import InputError
from pagelm.ui._base.dom import chosen_files, download, read_bytes
from pagelm.ui._base.html import Html, button, file_input, join, notice, plural, tag
from pagelm.ui._base.view import Action, View

from .field_sets import (
    MAX_FILE_BYTES,
    FieldSet,
    delete_set,
    exported,
    imported,
    save_set,
    saved_sets,
)


class SavedView(View):
    """`current` gives what the editor holds, and `use` puts a saved set there."""

    notice_id = "sets-notice"

    def __init__(
        self, root: Any, current: Callable[[], FieldSet], use: Callable[[str, FieldSet], None]
    ) -> None:
        super().__init__(root)
        self._current, self._use = current, use
        self._sets: dict[str, FieldSet] = {}
        self._deleted: tuple[str, FieldSet] | None = None
        name = tag(
            "input",
            id="set-name",
            placeholder="Name",
            aria_label="Name for these fields",
            data_enter="save_set",
        )
        root.innerHTML = join(
            tag(
                "div.row",
                name,
                button("Save these fields", "save_set"),
                button("Import…", "browse", "quiet.push", "set-file"),
                file_input("set-file", "set_file", accept=".json"),
            ),
            tag("div", id=self.notice_id),
            tag("div", id="sets"),
        )

    async def refresh(self) -> None:
        self._sets = await saved_sets()
        empty = tag("p.hint", "Fields that you save are listed here, with their examples.")
        lines = [_line(*each) for each in self._sets.items()]
        self.show("sets", tag("ul.sets", lines) if lines else empty)

    async def on_save_set(self, _: Action) -> None:
        await self._add(self["set-name"].value, self._current())
        self["set-name"].value = ""

    def on_use_set(self, action: Action) -> None:
        self.show(self.notice_id, notice(f"“{action.key}” is in use.", tone="good"))
        self._use(action.key, self._sets[action.key])

    async def on_export_set(self, action: Action) -> None:
        content = exported(action.key, self._sets[action.key])
        await download(f"{action.key}.fields.json", "application/json", content)

    async def on_delete_set(self, action: Action) -> None:
        self._deleted = (action.key, self._sets[action.key])
        await delete_set(action.key)
        await self.refresh()
        self.show(self.notice_id, notice(f"“{action.key}” is deleted.", button("Undo", "undelete")))
        self[self.notice_id].querySelector("button").focus()

    async def on_undelete(self, _: Action) -> None:
        if self._deleted:
            await save_set(*self._deleted)
            self.show(self.notice_id)
            await self.refresh()
            self["set-name"].focus()

    async def on_set_file(self, action: Action) -> None:
        for file in chosen_files(action.control):
            if file.size > MAX_FILE_BYTES:
                raise InputError(f"{file.name} is over the limit of 20 MB for exported fields.")
            await self._add(*imported(file.name, await read_bytes(file)))

    async def _add(self, name: str, fields: FieldSet) -> None:
        name = await save_set(name, fields)
        self._use(name, fields)
        self.show(self.notice_id, notice(f"“{name}” is saved, and in use.", tone="good"))
        await self.refresh()


def _line(name: str, fields: FieldSet) -> Html:
    def act(label: str, style: str) -> Html:
        return button(label, f"{label.lower()}_set", style, name, aria_label=f"{label} {name}")

    return tag(
        "li.row",
        tag("bdi.file-name", name),
        tag("span.hint", plural(len(fields.examples), "example")),
        tag("div.row.push", act("Use", "link"), act("Export", "quiet"), act("Delete", "quiet")),
    )
