"""The site's language detector, which web/language-detector.js runs."""

import json
import sys

from pagelm._core.errors import UnavailableError
from pagelm._tasks.languages import Guess

from .host import import_script


async def guess_language(text: str) -> Guess | None:
    """None outside a page, and where the site's files cannot be had."""
    if sys.platform != "emscripten":
        return None
    from pyodide.ffi import JsException

    try:
        found = json.loads(await (await import_script("language-detector")).detect(text))
    except (UnavailableError, JsException):
        return None
    return Guess(found["likeliest"], found["isReliable"], found["known"])
