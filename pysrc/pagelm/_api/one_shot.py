"""A call that has no history before it and leaves none behind."""

from pagelm._core.prompting.request import TurnRequest
from pagelm._core.results import Reply
from pagelm._runtime.backend_handle import BackendHandle
from pagelm._runtime.context import Context
from pagelm._runtime.engine import Engine
from pagelm._runtime.journal import Journal
from pagelm._runtime.report import Listener
from pagelm._runtime.turn import Turn

from .prompts import Prompt


async def ask(
    engine: Engine,
    request: TurnRequest,
    prompt: Prompt,
    listener: Listener | None = None,
    handle: BackendHandle | None = None,
) -> Reply:
    handle = handle or await engine.ready()
    message = await prompt.message(handle.backend)
    context = Context()
    try:
        return await Turn(engine, Journal(), context, request, listener).start(handle, message)
    finally:
        engine.cache.forget(context)
