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


def take_setting(key: str) -> str | None:
    from pyodide.ffi import JsException

    value = read_setting(key)
    with suppress(JsException):
        window.localStorage.removeItem(key)
    return value


def write_tab_setting(key: str, value: str) -> None:
    """Each tab has its own, also after a reload. A new tab begins with the latest of any."""
    from pyodide.ffi import JsException

    write_in_tab(key, value)
    with suppress(JsException):
        if value:
            window.localStorage.setItem(key, value)
        else:
            window.localStorage.removeItem(key)


def read_tab_setting(key: str) -> str | None:
    own = read_in_tab(key)
    return read_setting(key) if own is None else own or None


def write_in_tab(key: str, value: str) -> None:
    """For this tab alone. A value that is too long to store leaves the old one."""
    from pyodide.ffi import JsException

    with suppress(JsException):
        window.sessionStorage.setItem(key, value)


def read_in_tab(key: str) -> str | None:
    from pyodide.ffi import JsException

    with suppress(JsException):
        if isinstance(value := window.sessionStorage.getItem(key), str):
            return value
    return None
