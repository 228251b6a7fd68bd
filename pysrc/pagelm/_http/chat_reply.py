"""Reads the events of an answer from /chat/completions."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from pagelm._core.errors import BackendError, ForVisitors
from pagelm._core.history.messages import ToolCall
from pagelm._core.prompting.likelihoods import Likelihoods, Token
from pagelm._core.schema import MAX_OUTPUT_BYTES, without_reasoning
from pagelm._core.schema.strict_json import strict_json
from pagelm._runtime.backend import RefusedError, TruncatedError

_KEY_OR_SCALAR = re.compile(r'(?P<string>"(?:[^"\\]++|\\.)*+")(?P<colon>\s*+:)?|[\w.+-]++')


@dataclass
class _Call:
    id: str
    name: str = ""
    arguments: list[str] = field(default_factory=list)

    def whole(self) -> ToolCall:
        text = "".join(self.arguments).strip()
        try:
            return ToolCall(self.id, self.name, strict_json(text or "{}"))
        except ValueError:  # the tool's schema refuses it, and the model is told so
            return ToolCall(self.id, self.name, text)


class ChatReply:
    def __init__(self) -> None:
        self.has_ended = False
        self._finish_reason: str | None = None
        self._calls: list[_Call] = []
        self._open_calls: dict[Any, _Call] = {}  # by the server's index
        self._call_characters = 0
        self._tokens: list[Token] | None = []  # None once some text has come without its own
        self._held_back = 1.0

    def take(self, event: Any) -> str:
        """The text that `event` adds. An answer that was not streamed is one event."""
        [choice, *_] = event.get("choices") or [{}]
        delta = choice.get("delta") or choice.get("message") or {}
        self._finish_reason = choice.get("finish_reason") or self._finish_reason
        self.has_ended |= self._finish_reason is not None
        for position, piece in enumerate(delta.get("tool_calls") or ()):
            self._take_call(piece.get("index", position), piece)
        text = "".join([delta.get("content") or ""])
        if text or not (delta.get("reasoning") or delta.get("reasoning_content")):
            self._take_tokens(text, (choice.get("logprobs") or {}).get("content") or [])
        return text

    def finish(self) -> Iterator[ToolCall | Likelihoods]:
        if not self.has_ended:
            raise BackendError("The server's answer broke off.", transient=True)
        if self._finish_reason == "length":
            raise TruncatedError("The answer reached the server's limit.")
        if self._finish_reason == "content_filter":
            advice = ForVisitors("Reword the prompt.")
            raise RefusedError("The server's content filter stopped the answer.", advice=advice)
        yield from (call.whole() for call in self._calls)
        text = "".join(text for text, _ in self._tokens or ())
        if self._tokens and without_reasoning(text).strip() == text.strip():
            yield Likelihoods(list(_of_values_only(self._tokens, text)))

    def _take_call(self, index: Any, piece: Any) -> None:
        call, function = self._open_calls.get(index), piece.get("function") or {}
        # Ollama has given every call the index 0.
        if call is None or (piece.get("id") or call.id) != call.id:
            call = self._open_calls[index] = _Call(str(piece.get("id") or f"call_{index}"))
            self._calls.append(call)
        call.name = call.name or str(function.get("name") or "")
        call.arguments.append("".join([function.get("arguments") or ""]))
        self._call_characters += len(call.arguments[-1]) + 1
        if self._call_characters > MAX_OUTPUT_BYTES:
            raise TruncatedError("The calls are longer than the limit of 1 MB.")

    def _take_tokens(self, text: str, entries: Sequence[Any]) -> None:
        if self._tokens is None or (text and not entries):
            self._tokens = None
            return
        tokens = [(each["token"], math.exp(min(each["logprob"], 0))) for each in entries]
        if not text or "".join(token for token, _ in tokens) != text:
            # Part of a character, or text that the server has held back.
            tokens = [(text, math.prod(probability for _, probability in tokens))]
        for token, probability in tokens:
            self._held_back *= probability
            if token:
                self._tokens.append((token, self._held_back))
                self._held_back = 1.0


def _of_values_only(tokens: Sequence[Token], text: str) -> Iterator[Token]:
    """Servers give probabilities from before the constraint, which would count against a value
    every brace and key that the model was made to write."""
    values = (match.span() for match in _KEY_OR_SCALAR.finditer(text) if not match["colon"])
    position, (start, end) = 0, next(values, (0, 0))
    for token, probability in tokens:
        while end <= position:
            start, end = next(values, (len(text), len(text) + 1))
        position += len(token)
        yield token, probability if position > start else 1.0
