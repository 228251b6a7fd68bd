"""What reading a file needs from the browser: its bytes, its library, and a worker."""

import importlib.util
import logging
import pickle
import sys
from collections.abc import Awaitable, Callable
from typing import Any

from pagelm._core.errors import InputError, PagelmError, UnavailableError
from pagelm._documents.document import Document
from pagelm._documents.readers.formats import UnreadFile
from pagelm._runtime.backend import OnProgress

from .host import import_script, is_in_worker, is_on_site

logger = logging.getLogger("pagelm")


async def load_library(name: str) -> None:
    """Make "pypdf" or "openpyxl" importable. A page fetches them only when they are needed."""
    if sys.platform != "emscripten" or importlib.util.find_spec(name):
        return
    try:
        if is_on_site():
            from pyodide_js import loadPackage

            await loadPackage(name, messageCallback=logger.debug, errorCallback=logger.debug)
        else:
            import micropip

            await micropip.install(name)
        importlib.invalidate_caches()
        if not importlib.util.find_spec(name):
            raise ModuleNotFoundError(name)
    except Exception as error:
        raise UnavailableError(
            f"The library for this kind of file, {name}, could not be fetched.",
            advice="Check the connection, and try again.",
        ) from error


async def read_blob(name: str, blob: Any) -> bytes:
    from pyodide.ffi import JsException

    try:
        return bytes((await blob.arrayBuffer()).to_bytes())
    except JsException as error:
        raise InputError(
            f"{name} cannot be read. It may be a folder, or have been moved or changed."
        ) from error


def has_worker() -> bool:
    """Only a page needs one, and only the site has the files to start it."""
    return is_on_site() and not is_in_worker()


async def read_in_worker(file: UnreadFile, advance: OnProgress, depth: int) -> Document | None:
    """None if the page may not start a worker."""
    from pyodide.ffi import create_proxy, to_js

    script, on_progress = await import_script("file-reader"), create_proxy(advance)
    reading = script.read(to_js(pickle.dumps((file, depth))), on_progress)
    try:
        result = (await reading.done).to_py(depth=1)
    finally:
        reading.stop()
        on_progress.destroy()
    if not result["began"]:
        logger.warning("%s is read in the page itself. %s", file.name, result["failure"])
        return None
    if "failure" in result:
        logger.warning("The worker failed on %s. %s", file.name, result["failure"])
        raise InputError(f"{file.name} is too large or too intricate to be read in this browser.")
    outcome: Document | PagelmError = pickle.loads(result["outcome"].to_bytes())
    if isinstance(outcome, PagelmError):
        raise outcome
    return outcome


async def answer_page(
    read: Callable[[UnreadFile, OnProgress, int], Awaitable[Document]], job: Any, emit: OnProgress
) -> Any:
    """The worker's half of `read_in_worker`."""
    from pyodide.ffi import to_js

    file, depth = pickle.loads(job.to_bytes())
    try:
        return to_js(pickle.dumps(await read(file, emit, depth)))
    except PagelmError as error:
        return to_js(pickle.dumps(error))
