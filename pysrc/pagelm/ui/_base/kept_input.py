"""Unfinished input belongs to the tab that it was made in, and outlasts a reload of that tab."""

import asyncio
import functools
import json
import secrets
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from .dom import js_value, new_file, window
from .preferences import read_in_tab, setting_keys, take_setting, write_in_tab, write_setting

_FILES = "pagelm-kept-files"
_SECONDS_A_FILE_IS_KEPT = 7 * 24 * 3600


class KeptText:
    """A text under `key`, which no other tab reads or overwrites. It ends with its tab."""

    def __init__(self, key: str) -> None:
        self.key = key

    def read(self) -> str:
        return read_in_tab(self.key) or ""

    def write(self, text: str) -> None:
        write_in_tab(self.key, "")  # or a text too long to store would bring back an old one
        write_in_tab(self.key, text)


class LastingText(KeptText):
    """It also outlasts its tab: the next page to call `inherit()` becomes its owner.

    Each page keeps a copy in `localStorage` under its own name, and holds a lock of that name.
    """

    def __init__(self, key: str) -> None:
        super().__init__(key)
        if text := self.read():  # The page before a reload owned it.
            self.write(text)

    def write(self, text: str) -> None:
        take_setting(self._copy_of(read_in_tab(f"{self.key}/owner") or ""))
        write_in_tab(f"{self.key}/owner", _this_page())
        super().write(text)
        if text:
            write_setting(self._copy_of(_this_page()), text)

    async def inherit(self) -> list[str]:
        """What closed tabs have left. It is taken out of storage, so write what is to stay."""
        if not (locks := getattr(window.navigator, "locks", None)):
            return []
        open_pages = {_this_page(), *(lock.name for lock in (await locks.query()).held)}
        owned = set(map(self._copy_of, open_pages))
        left = [key for key in setting_keys(self._copy_of("")) if key not in owned]
        return [text for key in left if (text := take_setting(key))]

    def _copy_of(self, page: str) -> str:
        return f"{self.key}/of/{page}"


@functools.cache
def _this_page() -> str:
    name = f"pagelm-page-{secrets.token_hex(8)}"
    if locks := getattr(window.navigator, "locks", None):
        never = window.Promise.withResolvers().promise
        locks.request(name, window.Promise.resolve.bind(window.Promise, never))
    return name


class KeptFiles:
    """Browser `File`s under `key`. They end with their tab, or after a week.

    They are too large for the tab's own storage, so they are stored encrypted, and only the tab
    has the secret.
    """

    def __init__(self, key: str) -> None:
        self._list = KeptText(key)
        self._written: list[tuple[Any, dict[str, str]]] = []
        self._turn = asyncio.Lock()

    async def read(self) -> tuple[list[Any], list[str]]:
        """The files, and the names of any that the browser could not keep."""
        from pyodide.ffi import JsException

        files, lost = [], []
        async with self._turn:
            for entry in json.loads(self._list.read() or "[]"):
                file = None
                with suppress(JsException, AttributeError):
                    file = await _fetch(entry)
                if file:
                    files.append(file)
                    self._written.append((file, entry))
                else:
                    lost.append(entry["name"])
        return files, lost

    async def write(self, files: Sequence[Any]) -> None:
        from pyodide.ffi import JsException

        files = list(files)
        async with self._turn:
            before = self._written
            self._written = [
                next((each for each in before if each[0] == file), (file, _entry(file)))
                for file in files
            ]
            # The list comes first, so that a reload in between is noticed.
            self._list.write(json.dumps([entry for _, entry in self._written]) if files else "")
            if not (files or before):
                return
            # Storage is full or blocked, or the page is not secure and so has no `caches`.
            with suppress(JsException, AttributeError):
                cache = await window.caches.open(_FILES)
                await _tidy(cache, [each[1]["id"] for each in before if each not in self._written])
                for file, entry in self._written:
                    if (file, entry) not in before:
                        sealed = await _cipher("encrypt", entry, file)
                        await cache.put(_address(entry["id"]), window.Response.new(sealed))


def _entry(file: Any) -> dict[str, str]:
    id = f"{int(time.time())}-{secrets.token_hex(8)}"
    return {"id": id, "secret": secrets.token_hex(32), "name": file.name, "type": file.type}


def _address(id: str) -> str:
    """A cache's keys are addresses. Nothing is fetched from this one."""
    return f"/{_FILES}/{id}"


async def _fetch(entry: dict[str, str]) -> Any:
    if stored := await (await window.caches.open(_FILES)).match(_address(entry["id"])):
        content = await _cipher("decrypt", entry, stored)
        return new_file(entry["name"], content, media_type=entry["type"])
    return None


async def _cipher(direction: str, entry: dict[str, str], content: Any) -> Any:
    from pyodide.ffi import to_js

    subtle, secret = window.crypto.subtle, to_js(bytes.fromhex(entry["secret"]))
    key = await subtle.importKey("raw", secret, "AES-GCM", False, js_value([direction]))
    method = js_value({"name": "AES-GCM"})
    method.iv = window.Uint8Array.new(12)  # A secret serves one file only.
    return await getattr(subtle, direction)(method, key, await content.arrayBuffer())


async def _tidy(cache: Any, dropped: list[str]) -> None:
    for request in await cache.keys():
        id = request.url.rpartition("/")[2]
        if id in dropped or int(id.partition("-")[0]) < time.time() - _SECONDS_A_FILE_IS_KEPT:
            await cache.delete(request)
