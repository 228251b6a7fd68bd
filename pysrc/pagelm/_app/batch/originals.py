"""The dropped PDFs and pictures themselves, from which the review draws their pages.

They are in the browser's cache storage, which takes bytes where the app's database takes text.
That may be full, or missing in a page that is not secure, and the review then shows the text alone.
"""

from contextlib import suppress
from typing import Any

from pagelm._app.saved_state import NAME
from pagelm.ui._base.dom import new_file, read_bytes, window

_CACHE = f"{NAME}/originals"


class Originals:
    async def keep(self, number: int, content: bytes) -> None:
        await self._ask("put", _address(number), window.Response.new(new_file("", content)))

    async def fetch(self, number: int) -> bytes | None:
        response = await self._ask("match", _address(number))
        return await read_bytes(response) if response else None

    async def forget(self, number: int) -> None:
        await self._ask("delete", _address(number))

    async def forget_one(self) -> bool:
        """Make room. False if there is none left to give up."""
        kept = await self._ask("keys")
        return bool(kept and await self._ask("delete", kept.at(-1)))

    async def forget_all(self) -> None:
        from pyodide.ffi import JsException

        with suppress(JsException, AttributeError):
            await window.caches.delete(_CACHE)

    async def _ask(self, method: str, *arguments: Any) -> Any:
        from pyodide.ffi import JsException

        with suppress(JsException, AttributeError):
            return await getattr(await window.caches.open(_CACHE), method)(*arguments)
        return None


def _address(number: int) -> str:
    """A cache's keys are addresses. Nothing is fetched from this one."""
    return f"/{_CACHE}/{number}"
