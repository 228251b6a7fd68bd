"""A call that has no history before it and leaves none behind."""

from pagelm._core.prompting.request import TurnRequest
from pagelm._core.results import Reply

from .backend_handle import BackendHandle
from .context import Context
from .engine import Engine
from .journal import Journal
from .prompts import Prompt
from .report import Listener
from .turn import Turn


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
