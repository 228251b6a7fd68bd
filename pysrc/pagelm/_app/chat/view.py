"""The Chat view: `<pagelm-chat>`, with the list of saved conversations."""

import re
import uuid
from typing import Any

from pagelm import ConversationInfo, IndexedDBStore, InputError
from pagelm._app.saved_state import recall, remember, storage_key
from pagelm.ui import Chat
from pagelm.ui._base.dom import chosen_files, download, read_bytes
from pagelm.ui._base.html import Html, button, file_input, file_size, join, tag
from pagelm.ui._base.preferences import read_in_tab, write_in_tab
from pagelm.ui._base.view import Action, View

from .chat_tools import TOOLS, list_notes, preview

SYSTEM = "You are a helpful assistant. Be brief."
_UNTITLED = "Untitled"
_OPEN_CONVERSATION = "conversation"  # Each tab has its own, and a new one begins with the latest.
# More than a page can export, since the text is in its memory several times over.
MAX_IMPORT_BYTES = 1_000_000_000


class ChatsView(View):
    notice_id = "chats-notice"

    def __init__(self, root: Any) -> None:
        super().__init__(root)
        self._store = IndexedDBStore()
        self._saved: list[ConversationInfo] = []
        self._suggested = ""
        earlier = read_in_tab(storage_key(_OPEN_CONVERSATION)) or recall(_OPEN_CONVERSATION)
        self._current = earlier or uuid.uuid4().hex
        self._asking: str | None = None  # "rename" or "delete", about the current conversation
        _remember_open(self._current)
        tools = recall("tools") != "off"
        self["conversations"].innerHTML = _panel(tools)
        self._chat = Chat(
            system=SYSTEM,
            tools=TOOLS if tools else (),
            conversation=self._current,
            store=self._store,
            preview=preview,
        ).mount(root.querySelector("pagelm-chat"))
        self.listen(root, "pagelm-result", lambda _: self.show(self.notice_id))
        self.on_close.callback(self._store.on_change(lambda _: self.spawn(self._refresh())))
        self.spawn(self._refresh())

    def on_new_chat(self, _: Action) -> None:
        self._switch(uuid.uuid4().hex)
        self._chat.focus()

    def on_open_chat(self, action: Action) -> None:
        if action.key != self._current:
            self._switch(action.key)

    def on_suggest(self, action: Action) -> None:
        """A suggestion takes the place of another one, but not of what the visitor wrote."""
        own = self._chat.text.removesuffix(self._suggested).rstrip()
        self._suggested = action.control.textContent
        self._chat.text = f"{own}\n{self._suggested}" if own else self._suggested
        self._chat.focus()

    def on_use_tools(self, action: Action) -> None:
        remember("tools", "on" if action.control.checked else "off")
        self._chat.tools = TOOLS if action.control.checked else ()

    def on_ask(self, action: Action) -> None:
        self._asking = action.key or None
        self.show(self.notice_id)
        self._draw()
        focus = {"rename": "input", "delete": "[data-click=ask]", "": ".current > button"}
        control = self["saved"].querySelector(focus[action.key])
        control.focus()
        if action.key == "rename":
            control.select()

    # These three take the id at the click: after an `await`, another one may be open.
    async def on_rename(self, action: Action) -> None:
        id = self._current
        if title := self["saved"].querySelector("input").value.strip():
            await self._store.rename(id, title)
        if id == self._current and self._asking == "rename":
            self.on_ask(action)

    async def on_delete(self, action: Action) -> None:
        id = self._current
        await self._chat.stop()
        await self._store.delete(id)
        if id == self._current:
            self.on_new_chat(action)

    async def on_export(self, action: Action) -> None:
        self.show(self.notice_id)
        name = re.sub(r"\W+", "-", action.key).strip("-")[:60] or "conversation"
        content = await self._store.export_json(self._current)
        await download(f"{name}.json", "application/json", content)

    async def on_import(self, action: Action) -> None:
        for file in chosen_files(action.control):
            if file.size > MAX_IMPORT_BYTES:
                raise InputError(f"{file.name} is over the limit of {file_size(MAX_IMPORT_BYTES)}.")
            self._switch(await self._store.import_json(await read_bytes(file), id=uuid.uuid4().hex))

    def _switch(self, id: str) -> None:
        self._current, self._asking = id, None
        _remember_open(id)
        self._chat.conversation = id
        self.show(self.notice_id)
        self._draw()

    async def _refresh(self) -> None:
        """Each run of a tool is stored, so this also follows the notes, in every tab."""
        self._saved = await self._store.list()
        self._draw()
        self.show("notes", _notes(await list_notes()))

    def _draw(self) -> None:
        empty = tag("p.hint", "Conversations are saved in this browser, and listed here.")
        self.show("saved", tag("ul", map(self._item, self._saved)) if self._saved else empty)

    def _item(self, info: ConversationInfo) -> Html:
        title = _UNTITLED if info.title == info.id else info.title  # it began with no text
        if info.id != self._current:
            return tag("li", button(title, "open_chat", key=info.id, dir="auto"))
        head = button(title, "open_chat", key=info.id, dir="auto", aria_current="true")
        cancel = button("Cancel", "ask", "quiet")
        if self._asking == "rename":
            keys = {"data_enter": "rename", "data_escape": "ask"}
            head = tag("input", value=title, dir="auto", aria_label="Title", **keys)
            steps = join(button("Save", "rename", "link"), cancel)
        elif self._asking == "delete":
            steps = join(button("Delete for good", "delete", "link.danger"), cancel)
        else:
            steps = join(
                button("Rename", "ask", "quiet", "rename"),
                button("Export", "export", "quiet", title),
                button("Delete", "ask", "quiet", "delete"),
            )
        return tag("li.current", head, tag("div.row", steps))


def _remember_open(id: str) -> None:
    write_in_tab(storage_key(_OPEN_CONVERSATION), id)
    remember(_OPEN_CONVERSATION, id)


def _notes(notes: list[dict[str, Any]]) -> Html:
    """They show what a tool did, whatever the model says it did."""
    items = [tag("li", note["text"], value=note["id"], dir="auto") for note in notes]
    return join(tag("h2", "Notes"), tag("ol", items) if items else tag("p.hint", "None saved."))


def _panel(tools: bool) -> Html:
    switch = tag("input", type="checkbox", checked=tools, data_change="use_tools")
    return join(
        tag(
            "div.row",
            button("New chat", "new_chat"),
            button("Import…", "browse", "quiet.push", "import"),
            file_input("import", "import", accept=".json"),
        ),
        tag("div", id=ChatsView.notice_id),
        tag("div", id="saved", role="group", aria_label="Saved conversations"),
        tag("div", id="notes", role="group", aria_label="Notes", tabindex=0),
        tag("label.row.hint", switch, "Tools: notes, date, arithmetic"),
    )
