"""A conversation's history as markup."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from pagelm import Audio, Image, Message, Text, ToolCall, ToolResult
from pagelm.ui._base.html import Html, as_text, badge, button, file_size, shorten, tag

_DETAIL_LIMIT = 4000
REFUSED = "The model would not answer with this in view, so it is left out of later turns."
_STOPPED = "This turn was stopped before it had an answer."


@dataclass(frozen=True)
class Transcript:
    messages: Sequence[Message] = ()
    refused: Collection[int] = ()  # where each such turn begins
    pending: Sequence[ToolCall] = ()
    tools: Collection[str] = ()
    previews: Mapping[str, str] = field(default_factory=dict)  # by call id


@dataclass(frozen=True)
class CallCard:
    call: ToolCall
    result: ToolResult | None
    pending: bool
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


def entries(transcript: Transcript, start: int) -> Iterator[TranscriptEntry]:
    """The messages from `start` on, with each tool result moved up to its call."""
    messages, waiting = transcript.messages, {call.id for call in transcript.pending}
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
                tool_missing=call.id in waiting and call.name not in transcript.tools,
                preview=transcript.previews.get(call.id, ""),
            )
            for call in message.calls
        )
        ends_history = message.role == "assistant" and not cards and index == len(messages) - 1
        yield TranscriptEntry(index, message, cards, ends_history, _note(transcript, index))


def _note(transcript: Transcript, index: int) -> str:
    """Why a turn ends here with no answer. The latest turn has the chat's own notice instead."""
    messages = transcript.messages
    following = index + 1 + bool(messages[index].calls)
    answered = messages[index].role == "assistant" and not messages[index].calls
    if answered or following >= len(messages) or messages[following].role != "user":
        return ""
    prompt = next((n for n in range(index, -1, -1) if messages[n].role == "user"), None)
    return REFUSED if prompt in transcript.refused else _STOPPED


def draw(entry: TranscriptEntry, markdown: Callable[[str], Html]) -> Html:
    return _asked(entry) if entry.message.role == "user" else _answered(entry, markdown)


def _asked(entry: TranscriptEntry) -> Html:
    media = [
        tag("span.chip", f"{type(part).__name__}, {file_size(len(part.data))}")
        for part in entry.message.parts
        if isinstance(part, Image | Audio)
    ]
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
        again = entry.ends_history and button("Regenerate", "regenerate", "quiet")
        parts.append(tag("div.row.actions", button("Copy", "copy", "quiet", entry.index), again))
    return tag("div.message.assistant", tag("span.unseen", "Assistant:"), parts, _noted(entry))


def _noted(entry: TranscriptEntry) -> Html | None:
    return tag("p.hint.unanswered", entry.note) if entry.note else None


def _card(card: CallCard) -> Html:
    call, result = card.call, card.result
    if card.pending:
        return _approval(card)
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
