"""Event listeners whose proxies have an owner."""

from collections.abc import Callable
from typing import Any


class Handlers:
    def __init__(self) -> None:
        self._added: list[tuple[Any, str, Any]] = []

    def add(self, target: Any, event: str, handler: Callable[[Any], object]) -> None:
        from pyodide.ffi import create_proxy

        proxy = create_proxy(handler)
        self._added.append((target, event, proxy))
        target.addEventListener(event, proxy)

    def remove_all(self) -> None:
        while self._added:
            target, event, proxy = self._added.pop()
            target.removeEventListener(event, proxy)
            proxy.destroy()
