"""A call that has no history before it and leaves none behind."""

from pagelm._core.brief import Brief
from pagelm._core.results import Reply
from pagelm._runtime.context import Context
from pagelm._runtime.engine import Engine
from pagelm._runtime.journal import Journal
from pagelm._runtime.probe import Probe
from pagelm._runtime.report import Listener
from pagelm._runtime.turn import Turn

from .prompts import Prompt


async def ask(
    engine: Engine,
    brief: Brief,
    prompt: Prompt,
    listener: Listener | None = None,
    probe: Probe | None = None,
) -> Reply:
    probe = probe or await engine.ready()
    message = await prompt.message(probe.backend)
    context = Context()
    try:
        return await Turn(engine, Journal(), context, brief, listener).start(probe, message)
    finally:
        engine.cache.forget(context)
