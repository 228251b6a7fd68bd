"""A text box's content outlasts a reload. It may be private, so it ends with its tab."""

from collections.abc import Callable
from contextlib import suppress

from pagelm.ui._base.dom import window
from pagelm.ui._base.view import View


def keep_text(view: View, name: str, current: Callable[[], str]) -> str:
    """Stores `current()` whenever the page is left, and returns what the page before stored."""
    from pyodide.ffi import JsException

    key = f"pagelm-app/1/text/{name}"

    def store(_: object) -> None:
        with suppress(JsException):
            window.sessionStorage.removeItem(key)  # or a text too long would bring back an old one
            window.sessionStorage.setItem(key, current())

    view.listen(window.document, "visibilitychange", store)
    with suppress(JsException):
        return window.sessionStorage.getItem(key) or ""
    return ""
