"""One HTTP request, which is aborted when its block is left.

CPython uses httpx2. A page uses the browser's fetch: httpx2 would be a download there, and it
leaves a closed request running.
"""

import asyncio
import functools
import ipaddress
import re
import sys
from collections.abc import AsyncGenerator, AsyncIterator, Mapping
from contextlib import AbstractAsyncContextManager, aclosing, asynccontextmanager, suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from pagelm._core.errors import BackendError
from pagelm._runtime.waiting import ignore_outcome

_IN_BROWSER = sys.platform == "emscripten"
_MOST_CHARACTERS = 8 * 2**20
_CONNECT_SECONDS = 10
_LOCAL_NETWORK = re.compile(r"^(10|192\.168|172\.(1[6-9]|2\d|3[01]))\.[\d.]+$|\.local$")


class ConnectionFailedError(Exception):
    """No answer began, or it broke off. The message is the client's own."""


@dataclass(frozen=True)
class Response:
    status: int
    content_type: str
    pieces: AsyncIterator[str]

    async def text(self) -> str:
        text = ""
        async for piece in self.pieces:
            text = _bounded(text + piece)
        return text

    async def lines(self) -> AsyncGenerator[str, None]:
        """Whole ones only: a last line without an end has been cut."""
        rest = ""
        async for piece in self.pieces:
            *lines, last = piece.split("\n")
            for line in lines:
                yield rest + line
                rest = ""
            rest = _bounded(rest + last)


def request(
    url: str, headers: Mapping[str, str], body: bytes | None
) -> AbstractAsyncContextManager[Response]:
    """A POST if there is a `body`. No redirect is followed, since it would take the text along."""
    send = _with_fetch if _IN_BROWSER else _with_httpx
    return send("GET" if body is None else "POST", url, headers, body)


async def is_barred(url: str) -> bool:
    """Whether the visitor has refused the permission that a page needs to reach `url`."""
    if not _IN_BROWSER:
        return False
    import js
    from pyodide.ffi import JsException, to_js

    if _is_on_this_machine(url):
        permission = "loopback-network"
    elif _LOCAL_NETWORK.search(urlsplit(url).hostname or ""):
        permission = "local-network"
    else:
        return False
    for name in (permission, "local-network-access"):  # the second is Chrome 142's name for both
        with suppress(JsException):  # a name that this browser does not know
            asked = to_js({"name": name}, dict_converter=js.Object.fromEntries)
            return bool((await _settled(js.navigator.permissions.query(asked))).state == "denied")
    return False


@asynccontextmanager
async def _with_httpx(
    method: str, url: str, headers: Mapping[str, str], body: bytes | None
) -> AsyncIterator[Response]:
    import httpx2

    # The runtime times a silent model. A proxy must not see what is meant for this machine.
    timeout = httpx2.Timeout(None, connect=_CONNECT_SECONDS)
    trust_env = not _is_on_this_machine(url)
    try:
        async with (
            httpx2.AsyncClient(
                timeout=timeout, trust_env=trust_env, verify=_tls(trust_env)
            ) as client,
            client.stream(method, url, headers=headers, content=body) as response,
        ):
            content_type = response.headers.get("content-type", "")
            yield Response(response.status_code, content_type, response.aiter_text())
    except (httpx2.RequestError, httpx2.InvalidURL) as error:
        raise ConnectionFailedError(str(error) or type(error).__name__) from error


@functools.cache
def _tls(trust_env: bool) -> Any:
    """Reading the system's certificates takes longer than a request to this machine."""
    import httpx2

    return httpx2.create_ssl_context(trust_env=trust_env)


@asynccontextmanager
async def _with_fetch(
    method: str, url: str, headers: Mapping[str, str], body: bytes | None
) -> AsyncIterator[Response]:
    import js
    from pyodide.ffi import JsException, to_js

    stop = js.AbortController.new()
    options = {
        "method": method,
        "headers": dict(headers),
        "body": body,
        "signal": stop.signal,
        "credentials": "omit",
        "redirect": "error",
        "cache": "no-store",
    }
    try:
        sent = js.fetch(url, to_js(options, dict_converter=js.Object.fromEntries))
        response = await _settled(sent)
        async with aclosing(_pieces_of(response)) as pieces:
            yield Response(response.status, response.headers.get("content-type") or "", pieces)
    except JsException as error:
        raise ConnectionFailedError(error.message) from error
    finally:
        stop.abort()


async def _pieces_of(response: Any) -> AsyncGenerator[str, None]:
    import js

    if response.body:
        reader = response.body.pipeThrough(js.TextDecoderStream.new()).getReader()
        while not (piece := await _settled(reader.read())).done:
            yield piece.value


async def _settled(promise: Any) -> Any:
    """Pyodide complains when a promise rejects, as an aborted one does, after its await is over."""
    future = asyncio.ensure_future(promise)
    future.add_done_callback(ignore_outcome)
    await asyncio.wait([future])
    return future.result()


def _is_on_this_machine(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return f".{host}".endswith(".localhost")


def _bounded(text: str) -> str:
    if len(text) > _MOST_CHARACTERS:
        raise BackendError("The server sent a message of more than 8 MB.")
    return text
