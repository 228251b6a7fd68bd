"""A session on a server, which lets no answer pass unless the server has read the whole prompt.

Ollama drops the oldest messages of a prompt that is too long, then the start of the last one, and
reports only how many tokens it kept. It has no route that counts. So where a prompt may have been
too long, it is sent again with a few tokens more: a server that has read it all then counts more.
"""

import json
import re
from collections.abc import AsyncGenerator, Mapping, Sequence
from contextlib import aclosing
from typing import Any, Self

from pagelm._core.errors import ContextOverflowError, ForVisitors
from pagelm._core.history.messages import Message
from pagelm._core.prompting.draft import Chunk
from pagelm._core.prompting.fingerprint import SessionSpec
from pagelm._core.prompting.likelihoods import Likelihoods
from pagelm._runtime.transcript_session import TranscriptSession

from .chat_reply import ChatReply
from .chat_request import chat_request
from .served_model import ServedModel

_ASSUMED_WINDOW = 4096
_SMALLEST_DEFAULT_WINDOW = 2048
_MOST_TEMPLATE_TOKENS = 128
_A_FEW_TOKENS = " 1 2 3 4"
# About a token each: a short word, three capitals, two letters of another alphabet, or any other
# character. Many vocabularies spell a number digit by digit.
_TOKEN = re.compile(r"[A-Z]?[a-z]{1,8}|[A-Z]{1,3}|[\u0080-\u07ff]{1,2}|\s{2,8}| (?=\d)|[^ ]")


class ServerSession(TranscriptSession):
    def __init__(self, spec: SessionSpec, history: Sequence[Message], model: ServedModel) -> None:
        super().__init__(spec, history)
        if spec.native_tools:
            self.usage += self.count(json.dumps([*map(dict, spec.tools)], ensure_ascii=False))
        self.window = model.window or _ASSUMED_WINDOW
        self._model = model
        self._reply = ChatReply()
        # No token is shorter than a byte. The last request had this many bytes more than tokens.
        self._spare_bytes = -_MOST_TEMPLATE_TOKENS

    @property
    def is_reasoning(self) -> bool:
        return self._reply.is_reasoning

    def count(self, text: str) -> int:
        return len(_TOKEN.findall(text))

    async def clone(self) -> Self:
        twin = await super().clone()
        twin.window = self._model.window or _ASSUMED_WINDOW
        return twin

    async def reply(
        self, transcript: Sequence[Message], constraint: Any
    ) -> AsyncGenerator[Chunk | Likelihoods, None]:
        model, body = self._model, chat_request(self.spec, transcript, constraint)
        self._reply = reply = ChatReply()
        pieces = 0
        async with aclosing(model.chat(body, reply)) as texts:
            async for text in texts:
                yield text
                pieces += 1
                if model.traits.window and pieces > model.traits.window:
                    raise _overflow("The answer outgrew", model.traits.window)
        reply.is_reasoning = False
        self.counted = reply.usage
        if reply.has_ended and model.catalogue.may_cut_prompts:
            await self._require_whole(body, self.usage + await self.measure(transcript[-1:]))
        for chunk in reply.finish(constrained=constraint is not None):
            yield chunk

    async def _require_whole(self, body: Mapping[str, Any], estimate: int) -> None:
        model, counted = self._model, self.counted
        await model.refresh()
        self.window = model.window or _ASSUMED_WINDOW
        if counted is None:
            if model.window and estimate > model.window:
                raise _overflow("The text is too long for", model.window)
            return
        read, size = counted.input_tokens, _bytes([body["messages"], body.get("tools")])
        window = model.traits.window
        may_be_cut = size - self._spare_bytes > (model.window or _SMALLEST_DEFAULT_WINDOW)
        if may_be_cut and await self._was_cut(body, read):
            raise _overflow("The server cut the text, which is too long for", model.window)
        if window and read + counted.output_tokens > window:  # it made room by forgetting
            raise _overflow("The text and the answer together outgrew", window)
        self._spare_bytes = size - read

    async def _was_cut(self, body: Mapping[str, Any], read: int) -> bool:
        messages = list(body["messages"])
        first = next(at for at, message in enumerate(messages) if message["role"] != "system")
        # The server need not read again what comes before the added tokens, so they go last
        # unless it may have dropped a whole message.
        longest = max(map(_bytes, messages[first:-1]), default=0)
        at = first if read + longest > (self._model.traits.window or 0) else -1
        content = messages[at]["content"]
        more = (
            _A_FEW_TOKENS if isinstance(content, str) else [{"type": "text", "text": _A_FEW_TOKENS}]
        )
        messages[at] = messages[at] | {"content": content + more}
        again = await self._model.count({**body, "messages": messages})
        return again is not None and again <= read


def _bytes(value: object) -> int:
    return len(json.dumps(value, ensure_ascii=False).encode(errors="replace"))


def _overflow(what: str, window: int | None) -> ContextOverflowError:
    size = f" of {window:,} tokens" if window else ""
    advice = ForVisitors("Shorten the text, or give the model a larger window on the server.")
    return ContextOverflowError(f"{what} the model's window{size}.", advice=advice, window=window)
