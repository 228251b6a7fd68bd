"""A visitor's small choices. Where the browser blocks storage, they end with the visit."""

from contextlib import suppress

from .dom import window


def write_setting(key: str, value: str) -> None:
    from pyodide.ffi import JsException

    with suppress(JsException):
        window.localStorage.setItem(key, value)


def read_setting(key: str) -> str | None:
    from pyodide.ffi import JsException

    with suppress(JsException):
        return window.localStorage.getItem(key) or None
    return None
