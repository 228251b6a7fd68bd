"""Runs inside Pyodide, started by image.mjs. Anything printed is shown as a warning."""

import gc
import importlib
import py_compile
from pathlib import Path

# Whatever a page would import before its first answer. jiter is missing because the snapshot
# holds memory only, and so cannot hold a linked library.
_DEPENDENCIES = ("asyncio", "jsonschema", "markdown_it", "pyodide.ffi.wrappers", "random")


def compile_folder(folder: str) -> None:
    # Checked against the source's hash, because the page gives files new dates.
    mode = py_compile.PycInvalidationMode.CHECKED_HASH
    for file in Path(folder).rglob("*.py"):
        # A file that does not compile fails in the page, where it is imported.
        py_compile.compile(str(file), invalidation_mode=mode, quiet=2)


def warm_up() -> None:
    package = Path(importlib.import_module("pagelm").__path__[0])
    files = sorted(file.relative_to(package.parent) for file in package.rglob("*.py"))
    modules = [".".join(file.with_suffix("").parts).removesuffix(".__init__") for file in files]
    for name in (*modules, *_DEPENDENCIES):
        try:
            importlib.import_module(name)
        except Exception as error:
            print(f"{name} is left out of the snapshot: {error!r}")
    gc.collect()
