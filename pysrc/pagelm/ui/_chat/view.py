"""`<pagelm-chat>`: what each of its controls does."""

import asyncio
import inspect
from collections.abc import Mapping
from typing import Any

from pagelm import Conversation, Document, IndexedDBStore, Message, StorageError, Stream, ToolCall
from pagelm._browser.storage.indexeddb_store import draft_key
from pagelm.ui._base.dom import copy
from pagelm.ui._base.explain import explain
from pagelm.ui._base.html import button, notice, working
from pagelm.ui._base.job import progress_note
from pagelm.ui._base.view import Action
from pagelm.ui._frame.view import ElementView

from .cited import CitedView
from .composer import Composer
from .js_tools import usable_tools
from .open_chat import OpenChat
from .thread import DraftDisplay, HistoryDisplay
from .transcript import Transcript


class ChatView(ElementView):
    kind = "chat"
    start_id = "send"

    def __init__(self, element: Any, options: Mapping[str, Any]) -> None:
        super().__init__(element, options)
        self._open: OpenChat | None = None
        self._opening: asyncio.Task[None] | None = None
        self._withdrawal: asyncio.Task[None] | None = None
        self._failure: str | None = None
        self._cited: CitedView | None = None
        self._tools, self._bad_tools = usable_tools(())
        self._composer = self.nest(Composer(self, self.attachments))
        self._draft = DraftDisplay(self["draft"])
        self._history = HistoryDisplay(self["history"], self._draft)
        self._deciding = asyncio.Lock()
        self._redraw = self.per_frame(self._draw)
        self._model_state = self.loader.state
        self.on_close.callback(self.loader.subscribe(self._model_changed))
        self.on_close.callback(self._leave)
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

    @property
    def _chat(self) -> Conversation | None:
        return self._open.chat if self._open else None

    def option_changed(self, name: str) -> None:
        if name == "conversation":
            self._composer.leave()
            self._leave()
            self._opening = self.spawn(self._enter())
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

    def take_documents(self, documents: list[Document]) -> None:
        self._composer.add_documents(documents)
        self.attachments.show_notes(documents)

    def report(self, error: BaseException) -> None:
        self._failure = explain(error)
        self._redraw()
        self.announce_error(error)

    async def settle(self) -> None:
        await super().settle()
        if self._withdrawal:
            await asyncio.wait([self._withdrawal])

    def job_ended(self) -> None:
        if self["history"].classList.contains("replacing"):  # the old answer stands
            self._draft.show("")
        self.element._entered = False
        if self._open:
            self._open.stream = self._open.doing = None
            self._composer.bring_back(self._open.chat.messages)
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

    def on_stop(self, _: object = None) -> None:
        """It also cancels approved calls that have not started, or the next message runs them."""
        if self.job and self._chat and not self.closed:
            self._withdraw(self._chat, [call.id for call in self._chat.approved])
        super().on_stop()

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
            self._composer.begin_edit(int(action.key), self._chat)
            self["input"].focus()

    def on_cancel_edit(self, _: Action) -> None:
        self._composer.discard()
        self._forget_failure()
        self["input"].focus()

    async def on_copy(self, action: Action) -> None:
        if self._chat:
            await copy(self._chat.messages[int(action.key)].text, action.control)

    def on_cite(self, action: Action) -> None:
        if self._chat:
            index, number = map(int, action.key.split())
            self._cited = self._cited or self.nest(CitedView(self["cited"]))
            self._cited.cite(self._chat.citations_of(index)[number])

    def on_earlier(self, _: Action) -> None:
        if self._open:
            self._history.show_earlier(self._transcript(self._open))
            self._draw()

    async def on_approve(self, action: Action) -> None:
        await self._decide(action.key, approved=True)

    async def on_deny(self, action: Action) -> None:
        await self._decide(action.key, approved=False)

    def on_withdraw(self, action: Action) -> None:
        self.on_stop()
        if self._chat:
            self._withdraw(self._chat, [action.key])
        self["input"].focus()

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
        if self._open:
            self._open.on_close.close()
        self._open = self._failure = None
        self._draft.show("")
        self._history.reset(0)

    async def _enter(self) -> None:
        id = self.option("conversation") or None
        store = self.option("store") or (IndexedDBStore() if id else None)
        chat = await self.loader.model.conversation(id=id, store=store)
        opened = self._open = OpenChat(chat)
        chat.on_change(lambda: self.spawn(self._changed_elsewhere(opened)))
        if store:  # A stream does not say when its prompt is stored.
            opened.on_close.callback(store.on_change(lambda _: self._redraw()))
        self._history.reset(len(chat.messages))
        self._draw()
        key = draft_key(store, id) if id and isinstance(store, IndexedDBStore) else None
        await self._composer.open(key, chat)
        if not self.job:  # or what the visitor has not seen yet would be sent along
            self._composer.bring_back(chat.messages)
        await self._changed_elsewhere(opened)

    async def _changed_elsewhere(self, opened: OpenChat) -> None:
        chat = opened.chat
        busy = not self.job and chat.interrupted and await chat.is_busy()
        if opened is self._open:
            if opened.is_busy_elsewhere and not busy:  # the turn that stood in the way has ended
                self._failure = None
            opened.is_busy_elsewhere = busy
            self._composer.follow(chat.messages)
            if not self.job:
                self._draft.show("")
            self._redraw()

    def _equip(self, chat: Conversation) -> None:
        chat.system = self.option("system") or None
        chat.tools = self._tools

    async def _prepare(self) -> OpenChat:
        """The conversation, once it is open and a model can answer in it."""
        withdrawal = self._withdrawal  # one that comes later waits for this job
        self._failure = None
        self._draft.show("")
        self._redraw()
        if self._opening:
            await asyncio.wait([self._opening])
        if self._open is None:  # Try again, so that a failure is this job's to report.
            await self._enter()
        assert self._open
        if withdrawal:
            await asyncio.wait([withdrawal])
        await self.loader.usable()
        self._equip(self._open.chat)
        return self._open

    async def _ask(self) -> None:
        opened, composer = await self._prepare(), self._composer
        if not composer.writing:
            return
        before = opened.chat.messages
        if composer.catch_up(before):
            raise StorageError(
                "The conversation has changed since you began this edit, so it was not sent. "
                "Sending it again replaces the new messages too."
            )
        self.element._entered = False
        writing = composer.take(before)
        composer.bring_back(before)
        try:
            stream = opened.chat.stream(
                writing.text,
                attachments=writing.files,
                documents=writing.documents or None,
                keep=writing.edit.index if writing.edit else None,
            )
            if writing.documents:
                opened.doing = working("Looking in the documents…")
            await self._follow(opened, stream)
        finally:
            if opened.holds(writing):
                composer.sent()
            elif not self.closed:
                composer.give_back(writing, as_edit=opened is self._open)

    async def _regenerate(self, shown: list[Message]) -> None:
        opened = await self._prepare()
        if opened.chat.messages != shown:
            raise StorageError("The conversation has changed, so nothing was written again.")
        await self._follow(opened, opened.chat.regenerate_stream())

    async def _resume(self) -> None:
        opened = await self._prepare()
        await self._follow(opened, opened.chat.resume_stream())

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

    def _withdraw(self, chat: Conversation, call_ids: list[str]) -> None:
        before = [task for task in (self.job, self._withdrawal) if task]

        async def withdraw() -> None:
            if before:
                await asyncio.wait(before)
            for call_id in call_ids:
                await chat.withdraw(call_id)
            self._redraw()

        if call_ids:
            self._withdrawal = self.spawn(withdraw())

    async def _follow(self, opened: OpenChat, stream: Stream) -> None:
        self["scroller"].scrollTop = 0
        await opened.follow(stream, self._redraw)
        self._draw()  # Listeners find the answer on the page, even in a tab that gets no frames.
        self.announce(stream.reply)

    def _transcript(self, opened: OpenChat) -> Transcript:
        if self._composer.sending and opened.holds(self._composer.sending):
            self._composer.sent()
        for call in opened.chat.pending:
            if call.id not in opened.previews and self.options.get("preview"):
                opened.previews[call.id] = ""
                self.spawn(self._preview(call, opened.previews))
        return opened.transcript(self._composer.sending, {tool.name for tool in self._tools})

    async def _preview(self, call: ToolCall, previews: dict[str, str]) -> None:
        text = self.options["preview"](call)
        previews[call.id] = str((await text if inspect.isawaitable(text) else text) or "")
        self._redraw()

    def _draw(self) -> None:
        opened = self._open
        transcript = self._transcript(opened) if opened else None
        replacing = bool(opened and opened.is_replacing)
        if opened and transcript:
            self._history.show(transcript)
            if opened.stream:
                # A step is in the history a moment before the stream says so.
                is_stored = transcript.ends_with_step and not replacing
                self._draft.show("" if is_stored else opened.stream.draft)
        self["history"].classList.toggle("replacing", replacing)
        self.root.firstElementChild.classList.toggle("running", bool(self.job))
        self["empty"].hidden = not transcript or bool(transcript.messages)
        self["earlier"].hidden = not self._history.start
        self.show("activity", self._activity(opened))
        self.show("notice", self._notice(opened, transcript))
        self.show("context", opened.meter() if opened else "")

    def _activity(self, opened: OpenChat | None) -> str:
        if not self.job:
            return (
                working("Another tab is answering…") if opened and opened.is_busy_elsewhere else ""
            )
        if opened and opened.doing:
            return opened.doing
        is_writing = opened and opened.stream and opened.stream.draft
        return progress_note(self.loader.state, "Writing…" if is_writing else "Thinking…")

    def _notice(self, opened: OpenChat | None, transcript: Transcript | None) -> str:
        retry = bool(opened and opened.is_unfinished and not self.job) and button("Retry", "retry")
        if self._failure:
            return notice(self._failure, retry, tone="error")
        if transcript and retry:
            return notice(transcript.why_unanswered(len(transcript.messages) - 1), retry)
        return notice(explain(self._bad_tools), tone="warn") if self._bad_tools else ""
