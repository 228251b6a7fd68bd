"""Runs inside Pyodide, started by image.mjs. Anything printed is shown as a warning."""

import gc
import importlib
import py_compile
import sys
import sysconfig
import zipfile
from pathlib import Path
from types import ModuleType

_SITE_PACKAGES = Path(sysconfig.get_path("purelib"))

# Imported on first use by pagelm or PyScript.
_ALSO_NEEDED = ("base64", "html", "jsonschema", "markdown_it", "pyodide.ffi.wrappers")

# Each is imported, with its library, when a file of its format arrives.
_FILE_READERS = "pagelm._documents.readers."

# What pagelm and its dependencies take from the standard library, beyond Pyodide's own needs.
_STANDARD_MODULES = (
    *("asyncio", "base64", "calendar", "dataclasses", "decimal", "fractions", "graphlib"),
    *("hashlib", "html", "importlib.metadata", "importlib.resources", "ipaddress", "json"),
    *("mimetypes", "pkgutil", "pprint", "random", "urllib.request", "uuid"),
)


class _LinkedLater(ModuleType):
    """A snapshot holds memory only, so a compiled module is imported at its first use instead."""

    def __getattr__(self, name: str) -> object:
        if name.startswith("__") or sys.modules.get(self.__name__) is self:
            raise AttributeError(f"{self.__name__}.{name} cannot be used at import time")
        vars(self).update(vars(importlib.import_module(self.__name__)))
        return object.__getattribute__(self, name)


def _compile_packages(folder: Path) -> None:
    # Checked against the source's hash, because the page gives files new dates.
    mode = py_compile.PycInvalidationMode.CHECKED_HASH
    for file in folder.rglob("*.py"):
        # A file that does not compile fails in the page, where it is imported.
        py_compile.compile(str(file), invalidation_mode=mode, quiet=2)


def _compile_standard_library() -> None:
    """Write stdlib.zip, with bytecode for the modules that a start imports.

    Bytecode is the larger download, so the rest stay as source.
    """
    for name in _STANDARD_MODULES:
        importlib.import_module(name)
    used = {getattr(module, "__file__", None) for module in sys.modules.values()}
    original = next(entry for entry in sys.path if entry.endswith(".zip"))
    source, bytecode = Path("/tmp/module.py"), Path("/tmp/module.pyc")
    mode = py_compile.PycInvalidationMode.UNCHECKED_HASH
    with (
        zipfile.ZipFile(original) as old,
        zipfile.ZipFile(_SITE_PACKAGES / "stdlib.zip", "w") as new,
    ):
        for name in old.namelist():
            content = old.read(name)
            if (path := f"{original}/{name}") in used:
                source.write_bytes(content)
                py_compile.compile(str(source), str(bytecode), path, True, invalidation_mode=mode)
                name, content = f"{name}c", bytecode.read_bytes()
            new.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, 9)


def prepare_dependencies() -> None:
    _compile_standard_library()
    _compile_packages(_SITE_PACKAGES)


def prepare_snapshot() -> None:
    _compile_packages(_SITE_PACKAGES / "pagelm")
    sys.modules["jiter"] = _LinkedLater("jiter")
    files = [file.relative_to(_SITE_PACKAGES) for file in _SITE_PACKAGES.glob("pagelm/**/*.py")]
    modules = [".".join(file.with_suffix("").parts).removesuffix(".__init__") for file in files]
    modules = [name for name in modules if not name.startswith(_FILE_READERS)]
    for name in (*sorted(modules), *_ALSO_NEEDED):
        try:
            importlib.import_module(name)
        except Exception as error:
            print(f"{name} is left out of the snapshot: {error!r}")
    del sys.modules["jiter"]
    gc.collect()
