"""Reads the events of an answer from /chat/completions."""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from pagelm._core.errors import BackendError, ForVisitors, OutputError, Problem
from pagelm._core.history.messages import ToolCall
from pagelm._core.prompting.draft import Chunk
from pagelm._core.prompting.likelihoods import Likelihoods, Token
from pagelm._core.results import Usage
from pagelm._core.schema import MAX_OUTPUT_BYTES, without_reasoning
from pagelm._core.schema.strict_json import strict_json
from pagelm._runtime.backend import RefusedError, TruncatedError

# Any other reason, such as "abort" or "error", leaves half an answer.
_FINISHED = (None, "stop", "tool_calls", "function_call", "eos", "eos_token", "stop_sequence")
_END_OF_THOUGHTS = "</think>"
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
        self.is_reasoning = False
        self.usage: Usage | None = None
        self._has_text = False
        self._reasoning: list[str] = []
        self._thoughts: list[str] = []  # reasoning that the server has left in the text
        self._hidden_characters = 0
        self._finish_reason: str | None = None
        self._calls: list[_Call] = []
        self._open_calls: dict[Any, _Call] = {}  # by the server's index
        self._tokens: list[Token] | None = []  # None once some text has come without its own
        self._held_back = 1.0

    def take(self, event: Any) -> str | None:
        """The text that `event` adds, or None if it adds nothing to the answer.

        An answer that was not streamed is one event.
        """
        if (usage := event.get("usage")) and usage.get("prompt_tokens"):
            self.usage = Usage(
                int(usage["prompt_tokens"]), int(usage.get("completion_tokens") or 0), 1
            )
        [choice, *_] = event.get("choices") or [{}]
        delta = choice.get("delta") or choice.get("message") or {}
        self._finish_reason = choice.get("finish_reason") or self._finish_reason
        self.has_ended |= self._finish_reason is not None
        calls = delta.get("tool_calls") or ()
        for position, piece in enumerate(calls):
            self._take_call(piece.get("index", position), piece)
        # join() refuses what is not a string, which the client reports as a malformed answer.
        text = "".join([delta.get("content") or ""])
        if reasoning := "".join([delta.get("reasoning") or delta.get("reasoning_content") or ""]):
            self._hold(self._reasoning, reasoning)
        if text or not reasoning:
            self._take_tokens(text, (choice.get("logprobs") or {}).get("content") or [])
        text = self._after_thoughts(text)
        self._has_text |= bool(text.strip())
        has_reasoned = self.is_reasoning or bool(reasoning or self._thoughts)
        self.is_reasoning = has_reasoned and not (text or calls)
        return text if text or calls else None

    def finish(self, *, constrained: bool) -> Iterator[Chunk | Likelihoods]:
        if not self.has_ended:
            raise BackendError("The server's answer broke off.", transient=True)
        if self._finish_reason in ("length", "model_length"):
            raise TruncatedError("The answer reached the server's limit.")
        if self._finish_reason == "content_filter":
            advice = ForVisitors("Reword the prompt.")
            raise RefusedError("The server's content filter stopped the answer.", advice=advice)
        if self._finish_reason not in _FINISHED:
            message = f"The server ended its answer early ({self._finish_reason!s:.40})."
            raise BackendError(message, transient=True)
        if (self._reasoning or self._thoughts) and not (self._has_text or self._calls):
            yield self._misplaced_answer(constrained)
            return
        yield from (call.whole() for call in self._calls)
        text = "".join(text for text, _ in self._tokens or ())
        if self._tokens and without_reasoning(text).strip() == text.strip():
            yield Likelihoods(list(_of_values_only(self._tokens, text)))

    def _after_thoughts(self, text: str) -> str:
        """Holds an opening `<think>` back until it is closed, so that it counts as reasoning."""
        opens = not self._has_text and text.lstrip().startswith("<think>")
        if not (text and (self._thoughts or opens)):
            return text
        self._hold(self._thoughts, text)
        if _END_OF_THOUGHTS not in "".join(self._thoughts[-len(_END_OF_THOUGHTS) :]):
            return ""
        text, self._thoughts = "".join(self._thoughts), []
        return text

    def _misplaced_answer(self, constrained: bool) -> str:
        """LM Studio applies a constraint to some models' reasoning, which is then the answer."""
        text = "".join(self._reasoning).strip()
        if constrained:
            with suppress(ValueError):
                strict_json(text)
                return text
        problem = Problem("", "it had only reasoning, and no answer after it")
        raise OutputError("The model reasoned, and gave no answer.", problems=[problem])

    def _hold(self, pieces: list[str], piece: str) -> None:
        """The runtime bounds only what it is given."""
        pieces.append(piece)
        self._hidden_characters += len(piece) + 1
        if self._hidden_characters > MAX_OUTPUT_BYTES:
            raise TruncatedError("The reasoning and the calls are longer than the limit of 1 MB.")

    def _take_call(self, index: Any, piece: Any) -> None:
        call, function = self._open_calls.get(index), piece.get("function") or {}
        # Ollama has given every call the index 0.
        if call is None or (piece.get("id") or call.id) != call.id:
            call = self._open_calls[index] = _Call(str(piece.get("id") or f"call_{index}"))
            self._calls.append(call)
        call.name = call.name or str(function.get("name") or "")
        self._hold(call.arguments, "".join([function.get("arguments") or ""]))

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
