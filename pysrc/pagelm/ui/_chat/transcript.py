"""A conversation's history as markup."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

from pagelm import Citation, Conversation, Message, Text, ToolCall, ToolResult
from pagelm.ui._base.explain import without_error_names
from pagelm.ui._base.html import Html, as_text, badge, button, file_size, shorten, tag

from .writing import media_of

_DETAIL_LIMIT = 4000
_REFUSED = "The model would not answer with this in view, so it is left out of later turns."
_STOPPED = "This turn was stopped before it had an answer."
_NOT_FOUND = "Only the passages that best fit the question are read. Other words may find it."


class Transcript:
    """`messages` may end with one that is not in `chat` yet."""

    def __init__(
        self,
        chat: Conversation,
        messages: Sequence[Message],
        tools: Collection[str],
        previews: Mapping[str, str],
    ) -> None:
        self.chat = chat
        self.messages = messages
        self.tools = tools
        self.previews = previews  # by call id
        self.refused, self.failed = chat.refused, chat.failed
        self.stored = len(chat.messages)

    @property
    def ends_with_step(self) -> bool:
        return bool(self.messages) and self.messages[-1].role == "assistant"

    def why_unanswered(self, index: int) -> str:
        """About the turn that the message at `index` is in."""
        prompt = next((n for n in range(index, -1, -1) if self.messages[n].role == "user"), -1)
        if prompt in self.refused:
            return _REFUSED
        if prompt in self.failed:
            return f"This turn failed. {without_error_names(self.failed[prompt])}"
        return _STOPPED


@dataclass(frozen=True)
class CallCard:
    call: ToolCall
    result: ToolResult | None
    pending: bool
    approved: bool
    tool_missing: bool
    preview: str


@dataclass(frozen=True)
class TranscriptEntry:
    """All that decides how one message looks: an equal entry need not be drawn again."""

    index: int
    message: Message
    cards: tuple[CallCard, ...]
    ends_history: bool
    note: str
    sources: tuple[str, ...]  # the names of a question's documents, or of an answer's citations


def entries(transcript: Transcript, start: int) -> Iterator[TranscriptEntry]:
    """The messages from `start` on, with each tool result moved up to its call."""
    messages, waiting = transcript.messages, {call.id for call in transcript.chat.pending}
    approved = {call.id for call in transcript.chat.approved}
    for index in range(start, len(messages)):
        message = messages[index]
        if message.role == "tool":
            continue
        following = messages[index + 1].parts if index + 1 < len(messages) else ()
        results = {part.call_id: part for part in following if isinstance(part, ToolResult)}
        cards = tuple(
            CallCard(
                call,
                results.get(call.id),
                pending=call.id in waiting,
                approved=call.id in approved,
                tool_missing=call.id in waiting and call.name not in transcript.tools,
                preview=transcript.previews.get(call.id, ""),
            )
            for call in message.calls
        )
        ends_history = message.role == "assistant" and not cards and index == len(messages) - 1
        sources = _sources(transcript, index)
        note = _note(transcript, index) if message.role == "user" or not sources else ""
        yield TranscriptEntry(index, message, cards, ends_history, note, sources)


def _sources(transcript: Transcript, index: int) -> tuple[str, ...]:
    if index >= transcript.stored:
        return ()
    names = (each.name or "Document" for each in transcript.chat.documents_of(index))
    return (*names, *map(_place, transcript.chat.citations_of(index)))


def _place(citation: Citation) -> str:
    name = shorten(citation.document.name or "Document", 28)
    return f"{name}, page {citation.page}" if citation.page else name


def _note(transcript: Transcript, index: int) -> str:
    """Why a turn ends here with no answer. The latest turn has the chat's own notice instead."""
    messages = transcript.messages
    if messages[index].role == "assistant" and not messages[index].calls:
        return _NOT_FOUND if index and transcript.chat.documents_of(index - 1) else ""
    following = index + 1 + bool(messages[index].calls)
    if following >= len(messages) or messages[following].role != "user":
        return ""
    return transcript.why_unanswered(index)


def draw(entry: TranscriptEntry, markdown: Callable[[str], Html]) -> Html:
    return _asked(entry) if entry.message.role == "user" else _answered(entry, markdown)


def _asked(entry: TranscriptEntry) -> Html:
    media = [
        tag("span.chip", f"{type(part).__name__}, {file_size(len(part.data))}")
        for part in media_of(entry.message)
    ]
    media += [tag("span.chip", shorten(name, 28)) for name in entry.sources]
    return tag(
        "div.message.user",
        tag("span.unseen", "You:"),
        tag("div.bubble", entry.message.text, dir="auto") if entry.message.text else None,
        tag("div.row", media) if media else None,
        tag("div.row.actions", button("Edit", "edit", "quiet", entry.index)),
        _noted(entry),
    )


def _answered(entry: TranscriptEntry, markdown: Callable[[str], Html]) -> Html:
    cards = iter(entry.cards)
    parts = [
        tag("div.prose", markdown(part.text), dir="auto")
        if isinstance(part, Text)
        else _card(next(cards))
        for part in entry.message.parts
    ]
    if not entry.cards:
        if not entry.message.text.strip():
            parts = [tag("div.prose", tag("p.hint", "The model gave an empty answer."))]
        if entry.sources:
            cites = (
                button(f"{number + 1}. {place}", "cite", "chip", f"{entry.index} {number}")
                for number, place in enumerate(entry.sources)
            )
            parts.append(tag("div.row.citations", cites, role="group", aria_label="Citations"))
        again = entry.ends_history and button("Regenerate", "regenerate", "quiet")
        parts.append(tag("div.row.actions", button("Copy", "copy", "quiet", entry.index), again))
    return tag("div.message.assistant", tag("span.unseen", "Assistant:"), parts, _noted(entry))


def _noted(entry: TranscriptEntry) -> Html | None:
    return tag("p.hint.unanswered", entry.note) if entry.note else None


def _card(card: CallCard) -> Html:
    call, result = card.call, card.result
    if card.pending:
        return _approval(card)
    if card.approved:
        return _approved(call)
    if result is None:
        state, outcome = badge("No result yet"), ""
    elif result.error is not None:
        state, outcome = badge("No result", "error"), result.error
    else:
        state, outcome = badge("Done", "good"), as_text(result.value)
    detail = [
        tag("span.hint", "Arguments"),
        tag("pre", shorten(_arguments(call), _DETAIL_LIMIT)),
    ]
    if result:
        detail += [tag("span.hint", "Result"), tag("pre", shorten(outcome, _DETAIL_LIMIT))]
    summary = tag("summary", tag("code", call.name), tag("span.hint", shorten(outcome, 120)), state)
    return tag("details.call.card", summary, tag("div.stack", detail))


def _arguments(call: ToolCall) -> str:
    one_line = as_text(call.arguments)
    return one_line if len(one_line) <= 60 else as_text(call.arguments, indent=2)


def _approved(call: ToolCall) -> Html:
    return tag(
        "div.call.card.approved.row",
        tag("p", tag("code", call.name), " is approved, and will run when the chat goes on."),
        button("Do not run it", "withdraw", "push", call.id),
    )


def _approval(card: CallCard) -> Html:
    call = card.call
    return tag(
        "div.call.card.approval.stack",
        tag("p", "The model asks to run ", tag("code", call.name), "."),
        tag("p.preview", card.preview, dir="auto") if card.preview else None,
        # Never shortened: the visitor approves all of it.
        tag("pre", _arguments(call)) if call.arguments else None,
        tag(
            "div.row",
            button("Approve", "approve", "primary", call.id, disabled=card.tool_missing),
            button("Deny", "deny", key=call.id),
            card.tool_missing and tag("span.hint", "Waiting for the page to provide this tool."),
        ),
        role="group",
        aria_label=f"Approval for {call.name}",
    )
