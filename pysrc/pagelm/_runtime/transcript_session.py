"""A session for a model that has no memory of its own."""

import copy
from abc import abstractmethod
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from dataclasses import replace
from typing import Any, Self

from pagelm._core.history.messages import Message, ToolCall, ToolResult, said
from pagelm._core.prompting.dialects import Dialect
from pagelm._core.prompting.draft import Chunk, Draft
from pagelm._core.prompting.fingerprint import SessionSpec
from pagelm._core.prompting.likelihoods import Likelihoods

from .backend import Chunks, Session, estimate_tokens


class TranscriptSession(Session):
    """Keeps the history, and hands all of it to `reply` each time.

    Args:
        spec: What `Backend.create` was given. It is kept as `self.spec`.
        history: What `Backend.create` was given.

    Example:
        >>> class Counting(TranscriptSession):
        ...     async def reply(self, transcript, constraint):
        ...         yield f"I have read {len(transcript)} messages."
    """

    def __init__(self, spec: SessionSpec, history: Sequence[Message]) -> None:
        examples = [
            message
            for question, answer in spec.examples
            for message in (said("user", question), said("assistant", answer))
        ]
        self.spec = spec
        self._transcript = (*examples, *history)
        self.usage = self.count(spec.system) + self._size(self._transcript)

    @abstractmethod
    def reply(
        self, transcript: Sequence[Message], constraint: Any
    ) -> AsyncGenerator[Chunk | Likelihoods, None]:
        """Write the next message. It fails and is aborted as `Session.generate` is.

        Args:
            transcript: Worked examples, the history and the new messages. The system prompt is
                `self.spec.system`.
            constraint: A JSON Schema for the answer, or None. It may be ignored.

        Yields:
            Pieces of text and whole `ToolCall`s, and `Likelihoods` if it has them.
            An empty string is a sign of life.

        Example:
            >>> async def reply(self, transcript, constraint):
            ...     yield f"You said: {transcript[-1].text}"
        """

    async def generate(
        self, messages: Sequence[Message], constraint: Any
    ) -> AsyncGenerator[Chunks, None]:
        transcript = (*_with_ids_of(messages, self._transcript), *messages)
        draft, self.counted = Draft(), None
        async with aclosing(self.reply(transcript, constraint)) as chunks:
            async for chunk in chunks:
                if isinstance(chunk, str | ToolCall):
                    draft.add(chunk)
                yield [chunk] if chunk else []
        answer = Message("assistant", draft.parts)
        self._transcript = (*transcript, answer)
        read = self.counted.input_tokens if self.counted else self.usage + self._size(messages)
        self.usage = read + self._size([answer])

    def count(self, text: str) -> int:
        """Count the tokens of a text. The default counts four bytes of UTF-8 as one.

        Args:
            text: The system prompt, or one message.

        Example:
            >>> def count(self, text):
            ...     return len(tokenizer.encode(text))
        """
        return estimate_tokens(len(text.encode(errors="replace")))

    async def measure(self, messages: Sequence[Message]) -> int:
        return self._size(messages)

    async def clone(self) -> Self:
        return copy.copy(self)

    def _size(self, messages: Sequence[Message]) -> int:
        return sum(self.count(Dialect().render(message).text) for message in messages)


def _with_ids_of(messages: Sequence[Message], earlier: Sequence[Message]) -> Sequence[Message]:
    """The log may have renamed the model's last calls, but it keeps their results in order."""
    ids = (part.call_id for m in messages for part in m.parts if isinstance(part, ToolResult))
    if not (earlier and earlier[-1].calls):
        return earlier
    parts = [
        replace(part, id=next(ids, part.id)) if isinstance(part, ToolCall) else part
        for part in earlier[-1].parts
    ]
    return (*earlier[:-1], Message("assistant", parts))
