"""PDFium, the decoding of pictures and Tesseract, as a page has them."""

import json
from collections.abc import Callable, Sequence
from typing import Any

from pagelm._core.errors import InputError, UnavailableError
from pagelm._core.history.messages import Image
from pagelm._documents.readers.pdf.engine import Run
from pagelm._documents.recognition import RecognizedWord, without_noise
from pagelm._runtime.backend import OnProgress

from .host import import_script

_TRY_AGAIN = "Check the connection, and try again."


class PagePdfium:
    def __init__(self, engine: Any) -> None:
        self._engine = engine

    @classmethod
    async def load(cls) -> "PagePdfium":
        from pyodide.ffi import JsException

        try:
            return cls(await (await import_script("readers/pdfium")).load())
        except JsException as error:
            cause = "The engine that reads PDFs could not be fetched."
            raise UnavailableError(cause, advice=_TRY_AGAIN) from error

    def function(self, name: str) -> Callable[..., Any]:
        function: Callable[..., Any] = self._engine.function(name)
        return function

    def allocate(self, content: bytes) -> int:
        from pyodide.ffi import to_js

        return int(self._engine.allocate(to_js(content)))

    def free(self, pointer: int) -> None:
        self._engine.free(pointer)

    def read(self, pointer: int, size: int) -> bytes:
        return bytes(self._engine.read(pointer, size).to_bytes())

    def runs(self, text_page: int) -> list[Run]:
        runs: list[Run] = json.loads(self._engine.runs(text_page))
        return runs


async def fit(
    content: bytes, media_type: str, most_width: int, most_height: int, most_pixels: int
) -> tuple[bytes, int, int]:
    from pyodide.ffi import JsException, to_js

    script = await import_script("readers/pictures")
    try:
        fitted = await script.fit(to_js(content), media_type, most_width, most_height, most_pixels)
    except JsException as error:
        raise ValueError(error) from error
    return fitted.data.to_bytes(), fitted.width, fitted.height


async def recognize(
    image: Image, languages: Sequence[str] | None, advance: OnProgress
) -> list[RecognizedWord]:
    """Without `languages`, it reads all those that the site has."""
    from pyodide.ffi import create_proxy, to_js

    script = await import_script("readers/tesseract")
    offered = json.loads(script.languages)
    tags = list(dict.fromkeys(_offered_tag(each, offered) for each in languages or offered))
    on_progress = create_proxy(advance)
    recognition = script.recognize(to_js(image.data), to_js(tags), on_progress)
    try:
        result = json.loads(await recognition.done)
    finally:
        recognition.stop()
        on_progress.destroy()
    if "failure" in result:
        cause = "The engine that recognises text could not be fetched or run."
        raise UnavailableError(cause, advice=_TRY_AGAIN) from RuntimeError(result["failure"])
    return without_noise([RecognizedWord(**word) for word in result["words"]])


def _offered_tag(language: str, offered: list[str]) -> str:
    """The site's own tag for it, such as "de" for "de-CH"."""
    for tag in sorted(offered, key=len, reverse=True):
        if f"{language.lower()}-".startswith(f"{tag}-"):
            return tag
    raise InputError(
        f"This site recognises text in {', '.join(offered)}, and not in {language}.",
        advice=f"Serve or build it with --language {language}.",
    )
