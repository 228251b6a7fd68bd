"""One model on a server, with the window that the server has given it."""

from collections.abc import AsyncGenerator, Mapping
from contextlib import aclosing, suppress
from typing import Any

from pagelm._core.errors import PagelmError

from .catalogue import Catalogue, Traits
from .chat_reply import ChatReply
from .client import Server


class ServedModel:
    def __init__(
        self,
        server: Server,
        catalogue: Catalogue,
        name: str,
        extra_body: Mapping[str, Any],
        stated_window: int | None,
    ) -> None:
        self.catalogue = catalogue
        self.traits = Traits()
        self._server = server
        self._name = name
        self._fields = {"model": name, **extra_body}
        self._stated_window = stated_window

    @property
    def window(self) -> int | None:
        return min(filter(None, (self._stated_window, self.traits.window)), default=None)

    def chat(self, body: Mapping[str, Any], reply: ChatReply) -> AsyncGenerator[str, None]:
        return self._server.chat({**body, **self._fields}, reply)

    async def count(self, body: Mapping[str, Any]) -> int | None:
        """How many tokens the server reads of a request, if it says."""
        reply = ChatReply()
        asked = {**body, **self._fields, "max_tokens": 1}
        async with aclosing(self._server.chat(asked, reply)) as texts:
            async for _ in texts:
                pass
        return reply.usage.input_tokens if reply.usage else None

    async def refresh(self) -> None:
        """A server chooses the window each time it loads the model."""
        with suppress(PagelmError):
            traits = await self.catalogue.traits(self._name)
            if traits.window or not self.traits.window:
                self.traits = traits

    async def wake(self) -> None:
        """Have the model loaded, to learn its window before a text is cut to fit another."""
        if not (self.traits.is_loaded or self._stated_window):
            with suppress(PagelmError):  # the request that follows will say what is wrong
                await self.count({"messages": [{"role": "user", "content": "Hi"}]})
                await self.refresh()
                self.traits = self.traits._replace(is_loaded=True)
