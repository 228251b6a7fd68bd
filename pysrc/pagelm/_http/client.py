"""The requests that are made of a server, with its failures as pagelm's errors."""

import json
import sys
from collections.abc import AsyncGenerator, AsyncIterator, Mapping
from contextlib import aclosing, asynccontextmanager
from typing import Any
from urllib.parse import urlsplit

from pagelm._core.errors import BackendError, ForVisitors

from .chat_reply import ChatReply
from .failures import translate
from .transport import ConnectionFailedError, Response, is_barred, request

_IN_BROWSER = sys.platform == "emscripten"
# What Python raises when JSON is of another shape than it is taken for.
_MALFORMED = (ValueError, TypeError, AttributeError, LookupError, RecursionError)

# What a server says of each of its models, by name.
Listing = Mapping[str, Mapping[str, Any]]


class UnreachableError(BackendError):
    """No server answered."""


class Server:
    def __init__(self, url: str, api_key: str | None) -> None:
        if not _is_base_url(url):
            raise ValueError(
                'base_url must be an address such as "http://localhost:11434/v1", with no '
                "password, query or fragment."
            )
        if api_key is not None and not (api_key.isascii() and api_key.isprintable()):
            raise ValueError("api_key must be printable ASCII, with no line break.")
        self.url = url.rstrip("/")
        self._headers = {"Authorization": f"Bearer {api_key.strip()}"} if api_key else {}

    async def listing(self) -> Listing:
        async with self._open(f"{self.url}/models", None) as response:
            entries = json.loads(await response.text())["data"] or ()
            return {str(entry["id"]): entry for entry in entries}

    @asynccontextmanager
    async def beside_api(
        self, route: str, body: Mapping[str, Any] | None = None
    ) -> AsyncIterator[Any]:
        """The JSON at one of the server's own routes. Misreading it in the block is an error."""
        async with self._open(self.url.removesuffix("/v1") + route, body) as response:
            yield json.loads(await response.text())

    async def chat(self, body: Mapping[str, Any], reply: ChatReply) -> AsyncGenerator[str, None]:
        """Fills `reply`, and yields its text. An empty text is a part of a call."""
        async with (
            self._open(f"{self.url}/chat/completions", body) as response,
            aclosing(_events(response)) as events,
        ):
            async for text in events:
                if text == "[DONE]":
                    reply.has_ended = True
                    break
                if (event := json.loads(text)).get("error"):
                    raise translate(self.url, 200, text, body)
                if (added := reply.take(event)) is not None:
                    yield added

    @asynccontextmanager
    async def _open(self, url: str, body: Mapping[str, Any] | None) -> AsyncIterator[Response]:
        headers, content, answered = self._headers, None, False
        if body is not None:
            headers = headers | {"Content-Type": "application/json"}
            content = json.dumps(body, ensure_ascii=False).encode(errors="replace")
        try:
            async with request(url, headers, content) as response:
                answered = True
                if response.status != 200:
                    raise translate(self.url, response.status, await response.text(), body or {})
                yield response
        except ConnectionFailedError as error:
            if answered:
                message = f"The connection to {self.url} was lost ({error})."
                raise BackendError(message, transient=True) from error
            raise await self._unreachable(error) from error
        except _MALFORMED as error:
            raise BackendError(
                f"The server at {self.url} does not answer as OpenAI's API does.",
                advice=ForVisitors("Check the address, which usually ends in /v1."),
            ) from error

    async def _unreachable(self, error: ConnectionFailedError) -> UnreachableError:
        if await is_barred(self.url):
            return UnreachableError(
                f"The browser does not let this page reach {self.url}: its permission for apps "
                "on this device, or for the local network, was refused.",
                advice=ForVisitors("Allow it in the site's settings, beside the address bar."),
            )
        # A browser does not tell a page which of these it was.
        access = ", and that it lets this page in (CORS)" if _IN_BROWSER else ""
        return UnreachableError(
            f"No server answered at {self.url} ({error}).",
            advice=ForVisitors(f"Check that it is running{access}."),
            transient=True,
        )


async def _events(response: Response) -> AsyncGenerator[str, None]:
    """The JSON of each event. These servers write an event on one line."""
    if "text/event-stream" not in response.content_type:
        yield await response.text()
        return
    async with aclosing(response.lines()) as lines:
        async for line in lines:
            name, _, value = line.partition(":")
            if name == "data" and value.strip():
                yield value.strip()
            elif name == "error":  # as llama.cpp has written it
                yield f'{{"error": {value}}}'


def _is_base_url(url: str) -> bool:
    try:
        parts = urlsplit(url)
        is_plain = not (parts.username or parts.password or parts.query or parts.fragment)
        has_host = bool(parts.hostname) and parts.port != 0
    except (ValueError, AttributeError):
        return False
    return parts.scheme in ("http", "https") and has_host and is_plain and url.split() == [url]
