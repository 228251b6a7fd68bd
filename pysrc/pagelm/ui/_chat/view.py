"""`<pagelm-chat>`: what each of its controls does."""

import asyncio
import inspect
from collections.abc import Mapping
from typing import Any

from pagelm import (
    ContextTrimmed,
    Conversation,
    IndexedDBStore,
    Message,
    Retrying,
    StepFinished,
    StorageError,
    Stream,
    Text,
    ToolCall,
    ToolCalled,
    ToolFinished,
)
from pagelm.ui._base.dom import copy
from pagelm.ui._base.explain import explain
from pagelm.ui._base.html import Html, button, join, notice, plural, tag, working
from pagelm.ui._base.view import Action
from pagelm.ui._frame.view import ElementView

from .composer import Composer
from .js_tools import usable_tools
from .thread import DraftDisplay, HistoryDisplay
from .transcript import REFUSED, Transcript


class ChatView(ElementView):
    kind = "chat"
    start_id = "send"

    _stream: Stream | None
    _before: list[Message]  # the history when the stream began
    _doing: Html | None
    _failure: str | None
    _previews: dict[str, str]
    _draft_key: str | None

    def __init__(self, element: Any, options: Mapping[str, Any]) -> None:
        super().__init__(element, options)
        self._chat: Conversation | None = None
        self._opening: asyncio.Task[None] | None = None
        self._tools, self._bad_tools = usable_tools(())
        self._composer = Composer(self["input"], self["editing"], self.attachments)
        self._draft = DraftDisplay(self["draft"])
        self._history = HistoryDisplay(self["history"], self._draft)
        self._deciding = asyncio.Lock()
        self._redraw = self.per_frame(self._draw)
        self._model_state = self.loader.state
        self.on_close.callback(self.loader.subscribe(self._model_changed))
        self.on_close.callback(self._leave)
        self.listen(self["input"], "input", lambda _: self._composer.save())
        self._leave()
        self.signal("tools")
        self.signal("conversation")
        if hasattr(element, "_attach"):  # mounted from Python, so its options are final
            self.signal("entered")

    @property
    def text(self) -> str:
        return self._composer.writing.text

    @text.setter
    def text(self, text: str) -> None:
        self["input"].value = text
        self._composer.save()

    def option_changed(self, name: str) -> None:
        if name == "conversation":
            self._leave()
            self._opening = self.spawn(self._open())
        elif name == "tools":
            given = self.options.get("tools")
            given = getattr(self.element, "tools", ()) if given is None else given
            self._tools, self._bad_tools = usable_tools(given)
            if self._bad_tools:
                self.announce_error(self._bad_tools)
        elif name == "entered" and getattr(self.element, "_entered", False):
            self.on_send()  # Enter was pressed while Python was starting.
        if self._chat and not self.job:
            self._equip(self._chat)
        self._redraw()

    def report(self, error: BaseException) -> None:
        self._failure = explain(error)
        self._redraw()
        self.announce_error(error)

    def job_ended(self) -> None:
        if self["history"].classList.contains("replacing"):  # the old answer stands
            self._draft.show("")
        self._stream = self._doing = None
        self.element._entered = False
        self._restore_draft()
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
        elif event.key == "Escape" and self._composer.edit:
            self.on_cancel_edit(action)

    def on_send(self, _: object = None) -> None:
        if not self.job and self._composer.writing:
            self.begin(self._ask())

    def on_retry(self, _: Action) -> None:
        if not self.job:
            self["input"].focus()
            self.begin(self._resume())

    def on_regenerate(self, _: Action) -> None:
        if self._chat and not self.job:
            self["input"].focus()
            self.begin(self._regenerate(self._chat.messages))

    def on_edit(self, action: Action) -> None:
        if self._chat and not self.job:
            self._composer.begin_edit(int(action.key), self._chat.messages)
            self["input"].focus()

    def on_cancel_edit(self, _: Action) -> None:
        self._composer.discard()
        self._forget_failure()
        self["input"].focus()

    async def on_copy(self, action: Action) -> None:
        if self._chat:
            await copy(self._chat.messages[int(action.key)].text, action.control)

    def on_earlier(self, _: Action) -> None:
        if self._chat:
            self._history.show_earlier(self._transcript())
            self._draw()

    async def on_approve(self, action: Action) -> None:
        await self._decide(action.key, approved=True)

    async def on_deny(self, action: Action) -> None:
        await self._decide(action.key, approved=False)

    def _dispatch(self, event: Any) -> None:
        if event.type == "click" and event.target.closest("button"):
            self._forget_failure()
        super()._dispatch(event)

    def _forget_failure(self) -> None:
        """An error is about what was tried last, and goes when anything else has happened."""
        self._failure = None
        self._redraw()

    def _model_changed(self) -> None:
        before, self._model_state = self._model_state, self.loader.state
        if before == "downloading" and self._model_state == "ready":
            self._failure = None
        self._redraw()

    def _leave(self) -> None:
        """Let go of the conversation, and of all that was shown about it."""
        self.on_stop()
        if self._opening:
            self._opening.cancel()
        if self._chat:
            self._chat.close()
        self._composer.leave()
        self._chat = self._stream = self._doing = self._failure = self._draft_key = None
        self._before, self._previews = [], {}
        self._forgotten = 0
        self._elsewhere = False
        self._draft.show("")
        self._history.reset(0)

    async def _open(self) -> None:
        id = self.option("conversation") or None
        store = self.option("store") or (IndexedDBStore() if id else None)
        chat = self._chat = await self.loader.model.conversation(id=id, store=store)
        chat.on_change(lambda: self.spawn(self._changed_elsewhere(chat)))
        if id and isinstance(store, IndexedDBStore):
            self._draft_key = f"pagelm/1/draft/{store.name}/{id}"
        if not self.job:  # or what the visitor has not seen yet would be sent along
            self._restore_draft()
        self._history.reset(len(chat.messages))
        self._draw()
        await self._changed_elsewhere(chat)

    def _restore_draft(self) -> None:
        if self._chat:
            self._composer.keep_under(self._draft_key, self._chat.messages)

    async def _changed_elsewhere(self, chat: Conversation) -> None:
        busy = not self.job and chat.interrupted and await chat.is_busy()
        if chat is self._chat:
            if self._elsewhere and not busy:  # the turn that stood in the way has ended
                self._failure = None
            self._elsewhere = busy
            self._composer.follow(chat.messages)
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
        chat, composer = await self._prepare(), self._composer
        if not composer.writing:
            return
        before = chat.messages
        if composer.catch_up(before):
            raise StorageError(
                "The conversation has changed since you began this edit, so it was not sent. "
                "Sending it again replaces the new messages too."
            )
        self.element._entered = False
        writing = composer.take()
        self._restore_draft()
        keep = writing.edit.index if writing.edit else None
        try:
            await self._follow(chat.stream(writing.text, attachments=writing.files, keep=keep))
        finally:
            if _has_new_prompt(chat.messages, before, writing.text):
                composer.sent()
            elif not self.closed:
                composer.give_back(writing, as_edit=chat is self._chat)

    async def _regenerate(self, shown: list[Message]) -> None:
        chat = await self._prepare()
        if chat.messages != shown:
            raise StorageError("The conversation has changed, so nothing was written again.")
        await self._follow(chat.regenerate_stream())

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
            self._failure = None
            self._draw()
            following = self["history"].querySelector(".approval button:enabled")
            (following or self["input"]).focus()
            if chat is self._chat and not chat.pending:
                self.begin(self._resume())

    async def _follow(self, stream: Stream) -> None:
        self._stream, self._before = stream, self._chat.messages if self._chat else []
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

    def _transcript(self) -> Transcript:
        if not (chat := self._chat):
            return Transcript()
        messages, sending = chat.messages, self._composer.sending
        if sending and _has_new_prompt(messages, self._before, sending.text):
            self._composer.sent()
        elif sending and self._stream and not sending.edit:
            messages.append(Message("user", [Text(sending.text)]))
        for call in chat.pending:
            if call.id not in self._previews and self.options.get("preview"):
                self._previews[call.id] = ""
                self.spawn(self._preview(call, self._previews))
        tools = {tool.name for tool in self._tools}
        return Transcript(messages, chat.refused, chat.pending, tools, self._previews)

    async def _preview(self, call: ToolCall, previews: dict[str, str]) -> None:
        text = self.options["preview"](call)
        previews[call.id] = str((await text if inspect.isawaitable(text) else text) or "")
        self._redraw()

    def _draw(self) -> None:
        chat, transcript = self._chat, self._transcript()
        messages = transcript.messages
        self._history.show(transcript)
        # An answer that is being replaced stays until the new one is there.
        ends_with_answer = bool(messages) and messages[-1].role == "assistant"
        replacing = bool(
            self._stream and ends_with_answer and self._before and messages[-1] is self._before[-1]
        )
        if self._stream:
            # A step is in the history a moment before the stream says so.
            self._draft.show("" if ends_with_answer and not replacing else self._stream.draft)
        self["history"].classList.toggle("replacing", replacing)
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
        if not (chat and retry):
            return notice(explain(self._bad_tools), tone="warn") if self._bad_tools else ""
        prompts = [index for index, each in enumerate(chat.messages) if each.role == "user"]
        refused = prompts and prompts[-1] in chat.refused
        return notice(
            REFUSED if refused else "The answer was stopped before it was finished.", retry
        )


def _has_new_prompt(messages: list[Message], before: list[Message], text: str) -> bool:
    known = set(map(id, before))
    return any(m.role == "user" and id(m) not in known and m.text == text for m in messages)


def _meter(chat: Conversation, begun: bool, forgotten: int) -> str:
    used, room = chat.context_usage if begun else 0, chat.context_window
    if used is None or not room:
        return ""
    return join(
        forgotten > 0 and tag("span", f"{plural(forgotten, 'early message')} out of view ·"),
        tag("progress", value=used, max=room, aria_label="Context used"),
        tag("span", f"{used:,} / {room:,} tokens"),
    )
