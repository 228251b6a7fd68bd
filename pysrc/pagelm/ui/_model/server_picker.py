"""The form in which a visitor names a server on their own machine, and picks one of its models."""

import asyncio
from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit

from pagelm import InputError, PagelmError, UnavailableError
from pagelm._runtime.waiting import deadline
from pagelm.backends import OpenAICompatible
from pagelm.ui._base.html import button, join, shorten, tag, working
from pagelm.ui._base.preferences import read_setting, write_setting
from pagelm.ui._base.view import Action, View

_LAST_ADDRESS = "pagelm/1/server"
_OLLAMA = "http://localhost:11434/v1"
# The app promises that no text leaves the device, and its Content-Security-Policy holds it to that.
_THIS_MACHINE = ("localhost", "127.0.0.1")
# The browser may first ask the visitor whether this page may reach the machine.
_SECONDS_FOR_THE_LIST = 120
_HINT = (
    "Your texts will go to that program. Ollama's port is 11434, LM Studio's is 1234 and "
    "llama.cpp's is 8080."
)


class ServerPicker(View):
    """Nothing is asked of any address until the visitor presses Connect."""

    notice_id = "server-notice"

    def __init__(self, root: Any, choose: Callable[[str, str], None]) -> None:
        """`choose` gets the address, and the model's name."""
        super().__init__(root)
        self._choose = choose
        self._address = ""
        self._asking: asyncio.Task[None] | None = None
        box = tag(
            "input",
            id="server-address",
            type="url",
            value=read_setting(_LAST_ADDRESS) or _OLLAMA,
            aria_label="Server address",
            data_enter="connect",
        )
        root.innerHTML = join(
            tag("div.row", box, button("Connect", "connect")),
            tag("span.hint", _HINT),
            tag("div.row", id="server-models", role="status"),
            tag("div", id=self.notice_id),
        )

    def focus(self) -> None:
        self["server-address"].focus()

    async def on_connect(self, _: Action) -> None:
        self.show(self.notice_id)
        self.show("server-models", working("Asking the server. If the browser asks, allow it…"))
        if self._asking:
            self._asking.cancel()
        self._asking = asyncio.current_task()
        try:
            address = _local_address(self["server-address"].value)
            names = await _models_at(address)
        except PagelmError:
            self.show("server-models")
            raise
        self._address = address
        write_setting(_LAST_ADDRESS, address)
        offers = (button(f"Use {shorten(name, 60)}", "server_model", key=name) for name in names)
        self.show("server-models", join(offers))

    def on_server_model(self, action: Action) -> None:
        self.show("server-models")
        self._choose(self._address, action.key)


def _local_address(typed: str) -> str:
    """Without "http://" or "/v1" it means the same."""
    address = (typed if "://" in typed else f"http://{typed.strip()}").strip().rstrip("/")
    try:
        OpenAICompatible(address)
    except ValueError:
        raise InputError("That is not an address.", advice=f"Type one such as {_OLLAMA}.") from None
    parts = urlsplit(address)
    if parts.scheme != "http" or parts.hostname not in _THIS_MACHINE:
        raise InputError(
            "This page uses only a server on this machine.",
            advice="The address must begin with http://localhost or http://127.0.0.1.",
        )
    return address if parts.path else f"{address}/v1"


async def _models_at(address: str) -> list[str]:
    try:
        async with deadline(_SECONDS_FOR_THE_LIST):
            names = await OpenAICompatible(address).models()
    except TimeoutError:
        raise UnavailableError(f"The server at {address} did not answer in time.") from None
    if not names:
        raise UnavailableError(
            "That server has no chat model that runs on this machine. Download or load one there."
        )
    return names
