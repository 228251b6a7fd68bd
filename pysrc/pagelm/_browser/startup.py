"""Finishes an interpreter that web/interpreter.js has started, from a snapshot or afresh."""

import importlib
import io
import random
import sys
import sysconfig
import time
from collections.abc import Callable, Mapping
from importlib.machinery import BuiltinImporter, ModuleSpec, PathFinder
from typing import Any

Fetchers = Mapping[str, Callable[[], Any]]


class _LazyFinder:
    """Fetches a package when it is first imported. Asked last, so an installed one wins."""

    def __init__(self, fetchers: Fetchers) -> None:
        self._fetchers = fetchers

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name not in self._fetchers:
            return None
        import tarfile

        from pyodide.ffi import JsException

        try:
            archive = self._fetchers[name]().to_bytes()
        except JsException as error:
            raise ImportError(f"{name} could not be fetched: {error.message}", name=name) from None
        with tarfile.open(fileobj=io.BytesIO(archive)) as tar:
            tar.extractall(sysconfig.get_path("purelib"), filter="data")
        importlib.invalidate_caches()
        return PathFinder.find_spec(name)


def _read_time_zone() -> None:
    """`time` notes the zone when it is imported, which for a snapshot was on another machine."""
    fresh = BuiltinImporter.create_module(ModuleSpec("time", None))
    assert fresh is not None
    BuiltinImporter.exec_module(fresh)
    for name in ("timezone", "altzone", "daylight", "tzname"):
        setattr(time, name, getattr(fresh, name))


def finish(fetchers: Fetchers) -> None:
    """`fetchers` gives, for the name of a lazy module, what downloads its archive."""
    random.seed()  # A snapshot would give every visitor the same numbers.
    _read_time_zone()
    sys.meta_path.append(_LazyFinder(fetchers))
