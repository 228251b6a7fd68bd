"""A history that grows turn by turn, and outlives its sessions and its page."""

import asyncio
import weakref
from collections.abc import Awaitable, Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from pagelm._core.errors import BusyError, ForVisitors, InputError, StorageError, about_conversation
from pagelm._core.events import ApprovalNeeded
from pagelm._core.history.log import Log, NextAction, records_for
from pagelm._core.history.messages import Message, ToolCall, ToolResult
from pagelm._core.history.outcomes import CANCELLED, DENIED
from pagelm._core.history.records import (
    Approved,
    Finished,
    Record,
    Rewound,
    Started,
    decode_record,
    encode_record,
)
from pagelm._core.prompting.request import TurnRequest
from pagelm._core.results import Reply
from pagelm._core.schema import Schema, to_json
from pagelm._core.tools import AnyTool, toolbox
from pagelm._documents.document import Document
from pagelm._extraction.answers import Citation
from pagelm._extraction.conversation_documents import ConversationDocuments
from pagelm._extraction.questions import Documents, Questions, checked_documents, checked_question
from pagelm._runtime.context import Context
from pagelm._runtime.engine import logger
from pagelm._runtime.journal import StoredJournal
from pagelm._runtime.prompts import Attachments, Prompt, require_text
from pagelm._runtime.report import Listener
from pagelm._runtime.store import Store, open_log
from pagelm._runtime.turn import Turn

from .stream import Run, Stream

Tools = Iterable[Callable[..., Any]] | None


class Conversation:
    """A history of turns, and the means to go on with it. `await model.conversation()` makes one.

    One turn runs at a time, here or in another tab. Cancel its task to stop it.

    Example:
        >>> chat = await model.conversation(system="Be brief")
        >>> await chat.prompt("My boat is 9 metres long.")
        >>> reply = await chat.prompt("How long is it in feet?", schema=float)
    """

    def __init__(
        self, questions: Questions, id: str, store: Store, system: str | None, tools: Tools
    ):
        self._engine = questions.engine
        self._documents = ConversationDocuments(questions)
        self._id = id
        self._stored = open_log(store, id)
        self._journal = StoredJournal(id, self._stored)
        self._context = Context()
        self._schema: Schema | None = None
        self._changes_seen = 0  # how many of the journal's outside changes the caller knows of
        self._in_turn = False
        self._closed = False
        self._watchers: list[Callable[[], object]] = []
        self._refreshes: set[asyncio.Future[None]] = set()
        self.system = system
        self.tools = tools
        # Weakly, so that a conversation that is dropped without close() is still freed.
        on_change = weakref.WeakMethod(self._on_stored_change)
        stop = self._stored.on_change(lambda: (method := on_change()) and method())
        self._stop_watching = weakref.finalize(self, stop)

    @property
    def id(self) -> str:
        """What the store knows this conversation by. It is random unless you gave one."""
        return self._id

    @property
    def system(self) -> str | None:
        """The system prompt. It is not stored, and a new one holds from the next turn."""
        return self._system

    @system.setter
    def system(self, system: str | None) -> None:
        self._system = None if system is None else require_text(system, "The system prompt")

    @property
    def tools(self) -> tuple[AnyTool, ...]:
        """What the model may call. They are not stored, and new ones hold from the next turn."""
        return tuple(self._tools.values())

    @tools.setter
    def tools(self, tools: Tools) -> None:
        self._tools = toolbox(tools)

    @property
    def messages(self) -> list[Message]:
        """A copy of the whole history, with what the model no longer sees.

        Reading it counts as having seen what other tabs have added, so an edit may replace that.
        """
        self._changes_seen = self._journal.outside_changes
        return list(self._journal.log.messages)

    @property
    def refused(self) -> list[int]:
        """Where in `messages` each turn begins that the model refused. Later turns skip these."""
        return sorted(self._journal.log.refused)

    @property
    def failed(self) -> dict[int, str]:
        """Where in `messages` each turn begins that an error left unanswered, with its cause."""
        return dict(self._journal.log.failed)

    @property
    def approved(self) -> list[ToolCall]:
        """The approved calls that have not started. They run at the next `resume()` or prompt."""
        calls = self._journal.log.open_calls
        return [state.call for state in calls if state.approved and not state.started]

    @property
    def pending(self) -> list[ToolCall]:
        """The calls that wait for `approve()` or `deny()`."""
        return list(self._journal.log.pending)

    @property
    def interrupted(self) -> bool:
        """Whether a turn is unfinished, and `resume()` would go on with it."""
        action = self._journal.log.next_action()
        return not self._in_turn and action in (NextAction.GENERATE, NextAction.RUN_TOOLS)

    @property
    def context_usage(self) -> int | None:
        """Tokens in the model's window after the last step; None before the first."""
        return self._context.usage

    @property
    def context_window(self) -> int | None:
        """How many tokens the model's window holds; None until that is known."""
        return self._context.window or self._engine.capabilities.context_window

    def documents_of(self, index: int) -> list[Document]:
        """Find the documents that a question was asked about.

        Args:
            index: The question's place in `messages`. Any other message has none.

        Raises:
            InputError: A stored document is damaged.

        Example:
            >>> await chat.prompt("When is it due?", documents=document)
            >>> names = [each.name for each in chat.documents_of(-2)]
        """
        return self._documents.asked_about(self._journal.log, index)

    def citations_of(self, index: int) -> list[Citation]:
        """Find the passages that an answer from documents rests on, the best first.

        Args:
            index: The answer's place in `messages`. Any other message has none.

        Raises:
            InputError: A stored document is damaged.

        Example:
            >>> await chat.prompt("When is it due?", documents=document)
            >>> pages = [citation.page for citation in chat.citations_of(-1)]
        """
        return self._documents.cited(self._journal.log, index)

    async def prompt(
        self,
        text: str,
        *,
        schema: Any = None,
        attachments: Attachments | None = None,
        documents: Documents | None = None,
        keep: int | None = None,
    ) -> Reply:
        """Say something, and run the turn until the model has answered or a call needs approval.

        Calls of the last turn that were approved run first, and those that still wait are denied.

        Args:
            text: What the user says.
            schema: The type or JSON Schema that the answer must fit.
            attachments: Images and sound that go with the text.
            documents: Makes this a question about one or several, as for `Model.ask()`. They are
                stored with it. The model sees neither the history nor the tools.
            keep: Makes this an edit, which replaces all but the first `keep` messages. They are
                dropped only together with the storing of this prompt.

        Returns:
            The reply. Its `status` says whether the turn is done or waits for approval.

        Raises:
            BusyError: A turn is running, here or in another tab.
            InputError: The text, an attachment, a document or `keep` cannot be used.
            SchemaError: The schema cannot be used.
            UnavailableError: No model is ready, or it does not take such an attachment.
            ContextOverflowError: The prompt does not fit the model's window.
            BackendError: The model failed or refused. The prompt stays, and `resume()` asks again.
            OutputError: No answer fitted the schema.
            StorageError: The store failed, or `keep` would drop messages that came from another
                tab after you last read `messages`.

        Example:
            >>> reply = await chat.prompt("What is the capital of Norway?")
            >>> reply = await chat.prompt("What is the capital of Sweden?", keep=0)
        """
        return await self._prompting(text, schema, attachments, documents, keep)(None)

    def stream(
        self,
        text: str,
        *,
        schema: Any = None,
        attachments: Attachments | None = None,
        documents: Documents | None = None,
        keep: int | None = None,
    ) -> Stream:
        """`prompt()`, with its events as they happen. The turn begins in `async with`.

        Args:
            text: What the user says.
            schema: The type or JSON Schema that the answer must fit.
            attachments: Images and sound that go with the text.
            documents: Makes this a question about one or several, as for `Model.ask()`. They are
                stored with it. The model sees neither the history nor the tools.
            keep: Makes this an edit, which replaces all but the first `keep` messages.

        Raises:
            PagelmError: Those of `prompt()`, here or while the stream is entered or read.

        Example:
            >>> async with chat.stream("Tell me a story") as stream:
            ...     async for event in stream:
            ...         box.textContent = stream.text
        """
        return Stream(self._prompting(text, schema, attachments, documents, keep))

    async def resume(self, *, schema: Any = None) -> Reply:
        """Go on with a turn that was stopped, failed, lost its page or waited for approval.

        Args:
            schema: The turn's Python type. Only its JSON Schema is stored, so pass it again after
                a reload to get typed output.

        Returns:
            The reply. If the turn had ended, it is the last answer, and the model is not asked.

        Raises:
            PagelmError: Those of `prompt()`.

        Example:
            >>> if chat.interrupted:
            ...     reply = await chat.resume()
        """
        return await self._resuming(schema)(None)

    def resume_stream(self, *, schema: Any = None) -> Stream:
        """`resume()`, with its events as they happen.

        Args:
            schema: The turn's Python type, as for `resume()`.

        Raises:
            PagelmError: Those of `prompt()`, here or while the stream is entered or read.

        Example:
            >>> async with chat.resume_stream() as stream:
            ...     async for event in stream:
            ...         box.textContent = stream.text
        """
        return Stream(self._resuming(schema))

    async def regenerate(self, *, schema: Any = None) -> Reply:
        """Write the last answer again. The old one stays until the new one is stored.

        If the turn has called tools, their results are kept and no tool runs.

        Args:
            schema: The turn's Python type, as for `resume()`.

        Returns:
            The reply with the new answer.

        Raises:
            InputError: The history does not end with an answer.
            StorageError: The store failed, or another tab has changed the history since you last
                read `messages`.
            PagelmError: The others of `prompt()`.

        Example:
            >>> reply = await chat.regenerate()
        """
        return await self._regenerating(schema)(None)

    def regenerate_stream(self, *, schema: Any = None) -> Stream:
        """`regenerate()`, with its events as they happen. Leaving early keeps the old answer.

        Args:
            schema: The turn's Python type, as for `resume()`.

        Raises:
            PagelmError: Those of `regenerate()`, here or while the stream is entered or read.

        Example:
            >>> async with chat.regenerate_stream() as stream:
            ...     async for event in stream:
            ...         box.textContent = stream.text
        """
        return Stream(self._regenerating(schema))

    async def approve(self, call_id: str) -> None:
        """Let a pending call run at the next `resume()` or prompt. The first decision stands.

        Args:
            call_id: The `id` of a call in `pending`.

        Raises:
            InputError: The conversation never had that call.
            BusyError: Another tab is running a turn.
            StorageError: The decision could not be stored.

        Example:
            >>> await chat.approve(chat.pending[0].id)
            >>> reply = await chat.resume()
        """
        await self._decide(call_id, lambda call: Approved(call.id), lambda: self.pending)

    async def withdraw(self, call_id: str) -> None:
        """Take back an approval, so that the call never runs. One that has started is not affected.

        Args:
            call_id: The `id` of a call in `approved`.

        Raises:
            InputError: The conversation never had that call.
            BusyError: A turn is running, here or in another tab.
            StorageError: The decision could not be stored.

        Example:
            >>> for call in chat.approved:
            ...     await chat.withdraw(call.id)
        """
        with self._exclusive():
            await self._decide(call_id, partial(_closed, CANCELLED), lambda: self.approved)

    async def deny(self, call_id: str, *, reason: str | None = None) -> None:
        """Give a pending call a denial as its result. The first decision stands.

        Args:
            call_id: The `id` of a call in `pending`.
            reason: What the model is told about why.

        Raises:
            InputError: The conversation never had that call.
            BusyError: Another tab is running a turn.
            StorageError: The decision could not be stored.

        Example:
            >>> await chat.deny(chat.pending[0].id, reason="I still need that note")
            >>> reply = await chat.resume()
        """
        error = f"{DENIED}: {reason}" if reason else f"{DENIED}."
        await self._decide(call_id, partial(_closed, error), lambda: self.pending)

    async def rewind(self, keep: int) -> None:
        """Drop the end of the history at once. To replace it, see `prompt()` and `regenerate()`.

        Args:
            keep: How many of the first messages stay.

        Raises:
            InputError: There are fewer messages, or a call would be parted from its result.
            BusyError: A turn is running, here or in another tab.
            StorageError: The store failed, or another tab has changed the history since you last
                read `messages`.

        Example:
            >>> await chat.rewind(2)
        """
        seen = self._changes_seen
        with self._exclusive():
            async with self._journal.held():
                self._check_rewind(keep, seen)
                await self._journal.append(Rewound(keep))
        self._context.reset_view()

    async def is_busy(self) -> bool:
        """Whether a turn is running, here or in another tab.

        Example:
            >>> if chat.interrupted and not await chat.is_busy():
            ...     await chat.resume()
        """
        return self._in_turn or await self._stored.is_locked()

    async def refresh(self) -> None:
        """Read what others have stored. This also happens by itself, a moment after they do.

        Raises:
            StorageError: The conversation cannot be read.

        Example:
            >>> await chat.refresh()
        """
        await self._journal.refresh()
        self._changes_seen = self._journal.outside_changes

    def on_change(self, callback: Callable[[], object]) -> Callable[[], None]:
        """Hear when another tab or object changes this conversation, or begins or ends a turn.

        Args:
            callback: Called with no arguments, once `messages` is up to date.

        Returns:
            The function that stops the calls.

        Example:
            >>> stop = chat.on_change(lambda: print(len(chat.messages)))
        """
        self._watchers.append(callback)

        def stop() -> None:
            if callback in self._watchers:
                self._watchers.remove(callback)

        return stop

    def close(self) -> None:
        """Free the cached session and stop following changes. The history stays stored.

        Example:
            >>> chat.close()
        """
        self._closed = True
        self._watchers.clear()
        self._stop_watching()
        self._engine.cache.forget(self._context)

    def _check_rewind(self, keep: int, changes_seen: int) -> None:
        if not isinstance(keep, int):
            raise TypeError(f"keep must be a number of messages, not {type(keep).__name__}.")
        if changes_seen != self._journal.outside_changes:
            raise StorageError(
                about_conversation(self._id, "was changed elsewhere, so nothing was replaced."),
                advice=ForVisitors(
                    "Look at what is new, and try again.",
                    programmer="Read `chat.messages` again, and decide what to keep.",
                ),
            )
        try:
            self._journal.log.check(Rewound(keep))
        except ValueError as error:
            raise InputError(f"The history cannot be rewound: {error}.") from None

    def _prompting(
        self,
        text: str,
        schema: Any,
        attachments: Attachments | None,
        documents: Documents | None,
        keep: int | None,
    ) -> Run:
        prompt = Prompt(text, attachments)
        shape = None if schema is None else Schema(schema)
        about = [] if documents is None else checked_documents(documents)
        if about:
            checked_question(text)
        if about and (shape or attachments):
            raise InputError(
                "A question about documents is answered in words, from their text alone.",
                advice=ForVisitors(
                    "Remove the documents or the other attachments.",
                    programmer="Leave out `schema` and `attachments`.",
                ),
            )
        seen = self._changes_seen

        async def begin(listener: Listener | None) -> Reply:
            if keep is not None:
                self._check_rewind(keep, seen)
            handle = await self._engine.ready()
            message = await prompt.message(handle.backend)
            self._schema = shape
            attached = self._documents.attached(about)
            return await self._turn(shape, listener).start(handle, message, keep, attached)

        return lambda listener: self._run(begin, listener)

    def _resuming(self, schema: Any) -> Run:
        given = None if schema is None else Schema(schema)

        return lambda listener: self._run(
            lambda listener: self._latest_turn(given, listener).resume(), listener
        )

    def _regenerating(self, schema: Any) -> Run:
        given = None if schema is None else Schema(schema)
        seen = self._changes_seen

        def again(listener: Listener | None) -> Awaitable[Reply]:
            log = self._journal.log
            if not log.ends_with_answer:
                raise InputError(
                    "The conversation does not end with an answer to write again.",
                    advice=ForVisitors("", programmer="Call resume() to finish a turn."),
                )
            self._check_rewind(len(log.messages) - 1, seen)
            return self._latest_turn(given, listener).regenerate()

        return lambda listener: self._run(again, listener)

    def _latest_turn(self, given: Schema | None, listener: Listener | None) -> Turn:
        stored = self._journal.log.turn_schema
        if given:
            self._schema = given
        elif not self._schema or self._schema.json_schema != stored:
            self._schema = None if stored is None else Schema(stored)
        return self._turn(self._schema, listener)

    def _turn(self, schema: Schema | None, listener: Listener | None) -> Turn:
        request = TurnRequest(self._system or "", self._tools, schema, one_shot=False)
        answer = partial(self._documents.answer, request.system)
        return Turn(self._engine, self._journal, self._context, request, listener, answer)

    async def _run(
        self, work: Callable[[Listener | None], Awaitable[Reply]], listener: Listener | None
    ) -> Reply:
        with self._exclusive():
            async with self._journal.held():
                reply = await work(listener)
                pending = self.pending
        # Only now, so that a reader who stops at this event cancels nothing.
        if listener:
            for call in pending:
                listener(ApprovalNeeded(call))
        return reply

    @contextmanager
    def _exclusive(self) -> Iterator[None]:
        if self._in_turn:
            raise BusyError(
                "This conversation is in the middle of a turn.",
                advice=ForVisitors("Wait for it, or cancel it."),
            )
        self._in_turn = True
        try:
            yield
        finally:
            self._in_turn = False
            if self._closed:
                self._engine.cache.forget(self._context)

    async def _decide(
        self,
        call_id: str,
        decision: Callable[[ToolCall], Record],
        among: Callable[[], list[ToolCall]],
    ) -> None:
        def waiting() -> ToolCall | None:
            return next((call for call in among() if call.id == call_id), None)

        await self._journal.refresh()
        if call_id not in self._journal.log.call_ids:
            raise InputError(
                f"This conversation has no call {call_id!r}.", advice="See `chat.pending`."
            )
        if call := waiting():
            async with self._journal.held():
                await self._journal.append(decision(call), when=lambda: waiting() == call)

    def _on_stored_change(self) -> None:
        task = asyncio.ensure_future(self._follow_change())
        self._refreshes.add(task)
        task.add_done_callback(self._refreshes.discard)

    async def _follow_change(self) -> None:
        try:
            await self._journal.refresh()
        except StorageError as error:
            logger.warning("A change from elsewhere could not be read. %s", error)
        for callback in list(self._watchers):
            try:
                callback()
            except Exception:
                logger.exception("on_change failed.")


def _closed(error: str, call: ToolCall) -> Finished:
    return Finished(ToolResult(call.id, call.name, None, error))


async def open_conversation(
    questions: Questions,
    id: str,
    store: Store,
    system: str | None,
    tools: Tools,
    messages: Iterable[Message] | None,
) -> Conversation:
    records = None if messages is None else _checked_records(messages)
    conversation = Conversation(questions, id, store, system, tools)
    try:
        if records is None:
            await conversation.refresh()
        else:
            await conversation._journal.begin_with(records)
    except BaseException:
        conversation.close()
        raise
    return conversation


def _checked_records(messages: Iterable[Message]) -> list[Record]:
    try:
        given = list(records_for(messages))
        # A history does not say whether an unanswered call ran, so it must not simply run again.
        given += [Started(state.call.id) for state in Log(given).open_calls]
        # Through their stored form, which checks the fields and copies what is mutable.
        return [decode_record(to_json(encode_record(record))) for record in given]
    except (ValueError, TypeError) as error:
        raise InputError(f"These messages are not a history: {error}.") from None
