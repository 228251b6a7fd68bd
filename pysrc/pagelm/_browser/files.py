"""What reading a file needs from the browser: its bytes, its library, and a worker."""

import asyncio
import importlib.util
import logging
import pickle
import sys
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

from pagelm._core.errors import InputError, PagelmError, UnavailableError
from pagelm._documents.recognition import Recognize
from pagelm._runtime.backend import OnProgress

from .host import import_script, is_in_worker, is_on_site

logger = logging.getLogger("pagelm")
T = TypeVar("T")


@dataclass(frozen=True)
class Caller:
    """What stays with whoever asked for the work, even if a worker does it."""

    advance: OnProgress = lambda share: None
    recognize: Recognize | None = None


async def load_library(name: str) -> None:
    """Make a library importable. A page fetches it only when it is needed."""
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


async def off_the_page(
    lane: Literal["read", "render"],
    name: str,
    work: Callable[[Caller], Awaitable[T]],
    caller: Caller,
) -> T:
    """Do the work in a worker, if this is a page that can start one. It must be picklable."""
    if not is_on_site() or is_in_worker():
        return await work(caller)
    result = await _in_worker(lane, pickle.dumps((work, bool(caller.recognize))), caller)
    if "outcome" in result:
        outcome: T | PagelmError = result["outcome"]
        if isinstance(outcome, PagelmError):
            raise outcome
        return outcome
    if not result["began"]:
        logger.warning("%s is read in the page itself. %s", name, result["failure"])
        return await work(caller)
    logger.warning("The worker failed on %s. %s", name, result["failure"])
    raise InputError(f"{name} is too large or too intricate to be read in this browser.")


async def _in_worker(lane: str, job: bytes, caller: Caller) -> dict[str, Any]:
    from pyodide.ffi import create_proxy, to_js

    events: asyncio.Queue[dict[str, Any]] = asyncio.Queue()
    script = await import_script("file-reader")
    on_event = create_proxy(lambda event: events.put_nowait(event.to_py(depth=1)))
    task = script.start(lane, to_js(job), on_event)
    try:
        while True:
            event = await events.get()
            if "share" in event:
                caller.advance(event["share"])
            elif "question" in event and caller.recognize:
                words = await caller.recognize(*pickle.loads(event["question"].to_bytes()))
                task.answer(to_js(pickle.dumps(words)))
            elif "outcome" in event:
                outcome = pickle.loads(event["outcome"].to_bytes())
                if isinstance(outcome, UnavailableError):
                    task.discardWorker()
                return {"outcome": outcome}
            else:
                return event
    finally:
        task.stop()
        on_event.destroy()


async def answer_page(job: Any, advance: OnProgress, ask: Callable[[Any], Awaitable[Any]]) -> Any:
    """The worker's half of `off_the_page`, which web/file-reader-worker.js calls."""
    from pyodide.ffi import to_js

    async def recognize(*question: object) -> Any:
        return pickle.loads((await ask(to_js(pickle.dumps(question)))).to_bytes())

    work, can_recognize = pickle.loads(job.to_bytes())
    try:
        outcome = await work(Caller(advance, recognize if can_recognize else None))
    except PagelmError as error:
        outcome = error
    return to_js(pickle.dumps(outcome))
