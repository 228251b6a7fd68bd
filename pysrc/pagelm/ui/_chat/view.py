"""`<pagelm-chat>`: what each of its controls does."""

import asyncio
from collections.abc import Mapping
from typing import Any

from pagelm import (
    Audio,
    ContextTrimmed,
    Conversation,
    Image,
    IndexedDBStore,
    Message,
    Retrying,
    StepFinished,
    Stream,
    Text,
    ToolCalled,
    ToolFinished,
)
from pagelm.ui._base.dom import copy
from pagelm.ui._base.explain import explain
from pagelm.ui._base.html import Html, button, join, notice, plural, tag, working
from pagelm.ui._base.view import Action
from pagelm.ui._frame.view import ElementView

from .js_tools import as_tools
from .thread import DraftDisplay, HistoryDisplay


class ChatView(ElementView):
    kind = "chat"
    start_id = "send"

    _stream: Stream | None
    _unsent: tuple[int, Message] | None  # shown at that index until the history has it
    _doing: Html | None
    _failure: str | None
    _editing: int | None
    _set_aside: tuple[str, list[Any]]  # what the composer held before an edit

    def __init__(self, element: Any, options: Mapping[str, Any]) -> None:
        super().__init__(element, options)
        self._chat: Conversation | None = None
        self._opening: asyncio.Task[None] | None = None
        self._tools = as_tools(())
        self._draft = DraftDisplay(self["draft"])
        self._history = HistoryDisplay(self["history"], self._draft)
        self._deciding = asyncio.Lock()
        self._redraw = self.per_frame(self._draw)
        self.on_close.callback(self.loader.subscribe(self._redraw))
        self.on_close.callback(self._leave)
        self._leave()
        self.signal("tools")
        self.signal("conversation")

    def option_changed(self, name: str) -> None:
        if name == "conversation":
            self._leave()
            self._opening = self.spawn(self._open())
        elif name == "tools":
            given = self.options.get("tools")
            self._tools = as_tools(getattr(self.element, "tools", ()) if given is None else given)
        if self._chat and not self.job:
            self._equip(self._chat)
        self._redraw()

    def report(self, error: BaseException) -> None:
        self._failure = explain(error)
        self._redraw()
        self.announce_error(error)

    def job_ended(self) -> None:
        self._stream = self._unsent = self._doing = None
        self._draw()

    def on_key(self, action: Action) -> None:
        event = action.event
        if event.isComposing:
            return
        if event.key == "Enter" and not event.shiftKey:
            event.preventDefault()
            self.on_send(action)
        elif event.key == "Escape" and self.job:
            self.on_stop()
        elif event.key == "Escape" and self._editing is not None:
            self.on_cancel_edit(action)

    def on_send(self, _: Action) -> None:
        if not self.job and (self["input"].value.strip() or self.attachments.files):
            self.begin(self._ask())

    def on_retry(self, _: Action) -> None:
        if not self.job:
            self["input"].focus()
            self.begin(self._resume())

    def on_regenerate(self, _: Action) -> None:
        if self._chat and not self.job:
            self["input"].focus()
            self.begin(self._regenerate())

    def on_edit(self, action: Action) -> None:
        if self._chat and not self.job:
            message = self._chat.messages[int(action.key)]
            if self._editing is None:
                self._set_aside = (self["input"].value, self.attachments.files)
            self._compose(message.text, _media(message), editing=int(action.key))
            self["input"].focus()

    def on_cancel_edit(self, _: Action) -> None:
        self._compose(*self._set_aside)
        self._failure = None
        self._redraw()
        self["input"].focus()

    async def on_copy(self, action: Action) -> None:
        if self._chat:
            await copy(self._chat.messages[int(action.key)].text, action.control)

    def on_earlier(self, _: Action) -> None:
        if self._chat:
            self._history.show_earlier(self._chat.messages)
            self._draw()

    async def on_approve(self, action: Action) -> None:
        await self._decide(action.key, approved=True)

    async def on_deny(self, action: Action) -> None:
        await self._decide(action.key, approved=False)

    def _leave(self) -> None:
        """Let go of the conversation, and of all that was shown about it."""
        self.on_stop()
        if self._opening:
            self._opening.cancel()
        if self._chat:
            self._chat.close()
            if self._editing is not None:
                self._compose(*self._set_aside)
        self._chat = None
        self._stream = self._unsent = self._doing = self._failure = self._editing = None
        self._set_aside = ("", [])
        self._forgotten = 0
        self._elsewhere = False
        self._draft.show("")
        self._history.reset(0)

    async def _open(self) -> None:
        id = self.option("conversation") or None
        store = self.option("store") or (IndexedDBStore() if id else None)
        chat = self._chat = await self.loader.model.conversation(id=id, store=store)
        chat.on_change(lambda: self.spawn(self._changed_elsewhere(chat)))
        self._history.reset(len(chat.messages))
        self._draw()
        await self._changed_elsewhere(chat)

    async def _changed_elsewhere(self, chat: Conversation) -> None:
        busy = not self.job and chat.interrupted and await chat.is_busy()
        if chat is self._chat:
            self._elsewhere = busy
            prompts = (index for index, each in enumerate(chat.messages) if each.role == "user")
            if self._editing is not None and self._editing not in prompts:  # now a new message
                text, files = self["input"].value, self.attachments.files
                self._compose(*self._set_aside)
                self._give_back(text, files, None)
            if not self.job:
                self._draft.show("")
            self._redraw()

    def _equip(self, chat: Conversation) -> None:
        chat.system = self.option("system") or None
        chat.tools = self._tools

    async def _prepare(self) -> Conversation:
        """The conversation, once it is open and a model can answer in it."""
        self._failure = None
        self._draft.show("")
        self._redraw()
        if self._opening:
            await asyncio.wait([self._opening])
        if self._chat is None:  # Try again, so that a failure is this job's to report.
            await self._open()
        assert self._chat
        await self.loader.usable()
        self._equip(self._chat)
        return self._chat

    async def _ask(self) -> None:
        chat = await self._prepare()
        text, files = self["input"].value, self.attachments.files
        if not (text.strip() or files):
            return
        editing, before = self._editing, chat.messages
        self._compose(*self._set_aside)
        self._unsent = (len(before) if editing is None else editing, Message("user", [Text(text)]))
        try:
            await self._follow(chat.stream(text, attachments=files, keep=editing))
        finally:
            known = set(map(id, before))
            kept = any(each.role == "user" and id(each) not in known for each in chat.messages)
            if not kept and not self.closed:
                self._give_back(text, files, editing if chat is self._chat else None)

    def _give_back(self, text: str, files: list[Any], editing: int | None) -> None:
        typed_since, added_since = self["input"].value, self.attachments.files
        if editing is None:
            self._compose("\n".join(filter(None, [text, typed_since])), files + added_since)
        else:
            self._set_aside = (typed_since, added_since)
            self._compose(text, files, editing=editing)

    async def _regenerate(self) -> None:
        """As an edit that changes nothing, so the answer stays if this model refuses the prompt."""
        chat = await self._prepare()
        prompts = [(i, each) for i, each in enumerate(chat.messages) if each.role == "user"]
        for index, prompt in prompts[-1:]:
            self._unsent = (index, prompt)
            await self._follow(chat.stream(prompt.text, attachments=_media(prompt), keep=index))

    async def _resume(self) -> None:
        await self._follow((await self._prepare()).resume_stream())

    async def _decide(self, call_id: str, *, approved: bool) -> None:
        async with self._deciding:
            if self.job:
                await asyncio.wait([self.job])
            chat = self._chat
            if chat is None or all(call.id != call_id for call in chat.pending):
                return
            await (chat.approve(call_id) if approved else chat.deny(call_id))
            self._draw()
            following = self["history"].querySelector(".approval button:enabled")
            (following or self["input"]).focus()
            if chat is self._chat and not chat.pending:
                self.begin(self._resume())

    async def _follow(self, stream: Stream) -> None:
        self._stream = stream
        self["scroller"].scrollTop = 0
        self._redraw()
        async with stream:
            async for event in stream:
                match event:
                    case Retrying(attempt, _, reason):
                        self._doing = working(
                            f"Retrying (attempt {attempt}). {reason}", tone="warn"
                        )
                    case ToolCalled(call):
                        self._doing = working(f"Running {call.name}…")
                    case StepFinished() | ToolFinished():
                        self._doing = None
                    case ContextTrimmed(dropped):
                        self._forgotten = dropped
                self._redraw()
        self._draw()  # Listeners find the answer on the page, even in a tab that gets no frames.
        self.announce(stream.reply)

    def _compose(self, text: str, files: list[Any], *, editing: int | None = None) -> None:
        self["input"].value = text
        self.attachments.replace(files)
        self._editing = editing
        if editing is None:
            self._set_aside = ("", [])
        self["editing"].hidden = editing is None

    def _draw(self) -> None:
        chat = self._chat
        messages = list(chat.messages) if chat else []
        if self._unsent and self._unsent[0] == len(messages):
            messages.append(self._unsent[1])
        tools = {tool.name for tool in self._tools}
        self._history.show(messages, chat.pending if chat else (), tools)
        if self._stream:
            # A step is in the history a moment before the stream says so.
            answered = messages and messages[-1].role == "assistant"
            self._draft.show("" if answered else self._stream.draft)
        self.root.firstElementChild.classList.toggle("running", bool(self.job))
        self["empty"].hidden = bool(messages) or not chat
        self["earlier"].hidden = not self._history.start
        self.show("activity", self._activity())
        self.show("notice", self._notice())
        self.show("context", _meter(chat, bool(messages), self._forgotten) if chat else "")

    def _activity(self) -> str:
        if not self.job:
            return working("Another tab is answering…") if self._elsewhere else ""
        writing = self._stream and self._stream.draft
        return self._doing or self.progress_note("Writing…" if writing else "Thinking…")

    def _notice(self) -> str:
        chat = self._chat
        unfinished = bool(chat and chat.interrupted and not chat.pending and not self._elsewhere)
        retry = unfinished and not self.job and button("Retry", "retry")
        if self._failure:
            return notice(self._failure, retry, tone="error")
        return notice("The answer was stopped before it was finished.", retry) if retry else ""


def _media(message: Message) -> list[Any]:
    return [part for part in message.parts if isinstance(part, Image | Audio)]


def _meter(chat: Conversation, begun: bool, forgotten: int) -> str:
    used, room = chat.context_usage if begun else 0, chat.context_window
    if used is None or not room:
        return ""
    return join(
        forgotten > 0 and tag("span", f"{plural(forgotten, 'early message')} out of view ·"),
        tag("progress", value=used, max=room, aria_label="Context used"),
        tag("span", f"{used:,} / {room:,} tokens"),
    )
