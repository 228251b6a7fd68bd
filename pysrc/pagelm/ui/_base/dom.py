"""The few things that views ask of the browser."""

import asyncio
import json
from collections.abc import AsyncIterable, AsyncIterator, Iterable
from typing import Any, TypeVar

from pagelm import Image, UnavailableError
from pagelm._browser.host import read_web_file

T = TypeVar("T")


class _Window:
    """The page's globals, looked up on use: a module in a snapshot cannot hold one."""

    def __getattr__(self, name: str) -> Any:
        import js

        return getattr(js, name)


window: Any = _Window()


def proxy(function: Any) -> Any:
    """A handle by which JavaScript calls `function`. The caller destroys it."""
    from pyodide.ffi import create_proxy

    return create_proxy(function, roundtrip=True)


def js_value(value: Any) -> Any:
    """A JSON value as plain JavaScript, with None as null."""
    return window.JSON.parse(json.dumps(value))


def styled_root(element: Any, kind: str | None = None) -> Any:
    """Give `element` styles and markup from the wheel, as elements.js does from the site."""
    sheet = window.CSSStyleSheet.new()
    sheet.replaceSync("".join(read_web_file(f"ui/{name}.css") for name in ("base", kind) if name))
    root = element.attachShadow(js_value({"mode": "open"}))
    root.adoptedStyleSheets = window.Array.of(sheet)
    root.innerHTML = read_web_file(f"ui/{kind}.html") if kind else ""
    return root


def fill(node: Any, markup: str) -> None:
    """Replace what `node` holds, and keep the focus and a table's scrolling where they were."""
    focused = node.querySelector(":focus")
    scrolled = (table := node.querySelector(".table")) and table.scrollLeft
    node.innerHTML = markup
    if scrolled and (table := node.querySelector(".table")):
        table.scrollLeft = scrolled
    if focused:
        controls = list(node.querySelectorAll(f"{focused.localName}:not(:disabled)"))
        same = [control for control in controls if _identity(control) == _identity(focused)]
        for control in (same or controls)[:1]:
            control.focus(js_value({"preventScroll": True}))


def _identity(control: Any) -> str:
    return str(window.JSON.stringify(control.dataset))


def scroll_to(frame: Any, left: float, top: float, right: float, bottom: float) -> None:
    """Bring a rectangle of what `frame` scrolls into sight, if it is not."""
    if top < frame.scrollTop or bottom > frame.scrollTop + frame.clientHeight:
        frame.scrollTop = top - frame.clientHeight / 3
    if left < frame.scrollLeft or right > frame.scrollLeft + frame.clientWidth:
        frame.scrollLeft = left - max(frame.clientWidth - (right - left), 16) / 2


async def show_image(node: Any, picture: Image, description: str) -> Any:
    """Give `node` the picture once that is decoded, so that nothing flickers. Gives the `<img>`."""
    from pyodide.ffi import JsException

    image = window.Image.new()
    image.alt = description
    image.src = address = window.URL.createObjectURL(new_file("", picture.data))
    try:
        await image.decode()
    except JsException as error:
        raise UnavailableError(
            "This page may not show pictures.", advice="Allow blob: in its policy's img-src."
        ) from error
    finally:
        window.URL.revokeObjectURL(address)
    node.replaceChildren(image)
    return image


def new_file(name: str, *contents: str | bytes, media_type: str = "") -> Any:
    from pyodide.ffi import to_js

    return window.File.new(to_js(list(contents)), name, js_value({"type": media_type}))


def utf16_length(text: str) -> int:
    """The length that JavaScript counts for `text`."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


async def breathe() -> None:
    """Let the browser paint and take input in the middle of a long job."""
    await asyncio.sleep(0)


async def paced(steps: Iterable[T]) -> AsyncIterator[T]:
    """The steps of a long job, with a breath after each."""
    for step in steps:
        yield step
        await breathe()


async def read_bytes(file: Any) -> bytes:
    return bytes((await file.arrayBuffer()).to_bytes())


def append_text(box: Any, text: str) -> None:
    box.value = f"{box.value}\n\n{text}" if box.value.strip() else text
    box.dispatchEvent(window.Event.new("input", js_value({"bubbles": True})))


def chosen_files(file_input: Any) -> list[Any]:
    """The input's files. It is emptied, so that choosing the same file again counts."""
    files = list(file_input.files)
    file_input.value = ""
    return files


async def download(name: str, media_type: str, content: str | AsyncIterable[str | bytes]) -> None:
    # Each piece leaves Python's memory as it comes.
    parts = [content] if isinstance(content, str) else [new_file("", p) async for p in content]
    link = window.document.createElement("a")
    link.href = window.URL.createObjectURL(new_file(name, *parts, media_type=media_type))
    link.download = name
    link.click()
    window.URL.revokeObjectURL(link.href)


async def copy(text: str, control: Any) -> None:
    """Put `text` on the clipboard, and let the button say so for a moment."""
    await window.navigator.clipboard.writeText(text)
    if (label := control.textContent) != "Copied":
        control.textContent = "Copied"
        await asyncio.sleep(1.5)
        control.textContent = label
