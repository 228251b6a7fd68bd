"""A visitor's small choices. Where the browser blocks storage, they end with the visit."""

from contextlib import suppress

from .dom import window


def write_setting(key: str, value: str) -> None:
    _ask("localStorage", "setItem", key, value)


def read_setting(key: str) -> str | None:
    return _ask("localStorage", "getItem", key)


def take_setting(key: str) -> str | None:
    value = read_setting(key)
    _ask("localStorage", "removeItem", key)
    return value


def setting_keys(prefix: str) -> list[str]:
    from pyodide.ffi import JsException

    with suppress(JsException):
        return [key for key in window.Object.keys(window.localStorage) if key.startswith(prefix)]
    return []


def write_in_tab(key: str, value: str) -> None:
    """For this tab alone. A value that is too long to store leaves the old one."""
    _ask("sessionStorage", "setItem", key, value)


def read_in_tab(key: str) -> str | None:
    return _ask("sessionStorage", "getItem", key)


def _ask(storage: str, method: str, *arguments: str) -> str | None:
    from pyodide.ffi import JsException

    with suppress(JsException):
        if isinstance(answer := getattr(getattr(window, storage), method)(*arguments), str):
            return answer
    return None
