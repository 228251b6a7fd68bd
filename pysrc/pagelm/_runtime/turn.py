"""The loop. It does what the end of the log calls for, so starting and resuming are one path."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile
from typing import Any

from pagelm._core.brief import Brief, Plan
from pagelm._core.errors import ContextOverflowError, StorageError, UnavailableError
from pagelm._core.log import Action
from pagelm._core.messages import Media, Message, Modality, modality
from pagelm._core.records import Prompted, Rewound
from pagelm._core.results import Reply, Status

from .attempt import Scene
from .backend import RefusedError, Session
from .calls import CallRunner, close_calls
from .context import Context, Ruler
from .engine import Engine, logger
from .journal import Journal
from .probe import Probe
from .report import Listener, Report
from .step import Step
from .waiting import uninterrupted

_WORK = (Action.GENERATE, Action.RUN_TOOLS)


class Turn:
    """The caller holds the journal."""

    def __init__(
        self,
        engine: Engine,
        journal: Journal,
        context: Context,
        brief: Brief,
        listener: Listener | None,
    ) -> None:
        self._engine = engine
        self._journal = journal
        self._context = context
        self._brief = brief
        self._report = Report(listener)
        self._raise_if_disposed = engine.cache.disposal_check()
        self._probe: Probe | None = None
        self._last_step: Step | None = None

    async def start(self, probe: Probe, prompt: Message, keep: int | None = None) -> Reply:
        """`prompt` takes the place of what follows the first `keep` messages."""
        scene = self._scene(probe, [prompt])
        if keep is not None or scene.log.open_calls:  # neither comes back if the prompt is refused
            await self._require_room(scene, prompt)
        await uninterrupted(self._commit(prompt, keep))
        try:
            return await self._run(scene)
        except ContextOverflowError:
            if not scene.log.turn_steps:  # a prompt that can never be answered would block resume()
                await self._journal.append(Rewound(scene.log.turn_start))
            raise

    async def resume(self) -> Reply:
        log = self._journal.log
        if log.next_action() in _WORK:
            return await self._run(self._scene(await self._engine.ready(), log.turn))
        if log.next_action() is Action.NOTHING and log.messages:
            self._report.text = log.messages[-1].text
        return self._reply()

    async def _require_room(self, scene: Scene, prompt: Message) -> None:
        async def measure(session: Session) -> None:
            rendered = scene.plan.render(prompt, scene.plan.prompt_note)
            needed = session.usage + await session.measure([rendered])
            if session.window is not None and needed > session.window:
                raise ContextOverflowError.of(needed, session.window)

        await Ruler(self._engine, scene.probe, scene.plan).with_retries(measure)

    async def _commit(self, prompt: Message, keep: int | None) -> None:
        if keep is not None:
            await self._journal.append(Rewound(keep))
            self._context.reset_view()
        await close_calls(self._journal, "Denied: the user sent a new message instead.")
        schema = self._brief.schema
        await self._journal.append(Prompted(prompt, schema.json_schema if schema else None))

    async def _run(self, scene: Scene) -> Reply:
        try:
            while (action := scene.log.next_action()) in _WORK:
                scene.raise_if_disposed()
                if action is Action.RUN_TOOLS:
                    await CallRunner(scene).run()
                else:
                    self._last_step = Step(scene)
                    await self._last_step.run()
        except asyncio.CancelledError:
            await uninterrupted(self._close_after_cancel())
            raise
        except RefusedError:
            unanswered = takewhile(
                lambda message: message.role == "user", reversed(scene.log.messages)
            )
            self._context.refused += unanswered
            raise
        return self._reply()

    async def _close_after_cancel(self) -> None:
        try:
            await close_calls(self._journal, "The turn was cancelled before this call ran.")
        except StorageError as error:  # the next prompt or resume() settles them
            logger.warning("A cancelled turn's calls could not be closed. %s", error)

    def _scene(self, probe: Probe, turn: Sequence[Message]) -> Scene:
        known = probe.capabilities
        for kind in _modalities(turn):
            if not getattr(known, kind):
                raise UnavailableError(
                    f"{known.name or 'This model'} does not take {kind} input. Leave out the "
                    f"attachment, or use a model whose capabilities.{kind} is true."
                )
        seen = _modalities([*self._journal.log.messages, *turn])
        readable = frozenset(kind for kind in seen if getattr(known, kind))
        base = replace(self._engine.settings.base_spec, modalities=readable)
        plan = Plan(self._brief, base, native_tools=bool(known.tools), coached=probe.is_fallback)
        self._probe = probe
        return Scene(
            self._engine,
            probe,
            plan,
            self._journal,
            self._context,
            self._report,
            self._raise_if_disposed,
        )

    def _reply(self) -> Reply:
        log = self._journal.log
        status: Status = (
            "needs_approval" if log.pending else "step_limit" if log.ended_at_limit else "done"
        )
        return Reply(
            text=self._report.text,
            output=None if log.pending else self._output(),
            status=status,
            messages=tuple(log.turn),
            usage=self._report.usage,
            backend=self._probe.name if self._probe else self._engine.capabilities.backend,
            api=self._brief.api,
        )

    def _output(self) -> Any:
        if self._last_step:
            return self._last_step.output
        return self._brief.schema.parse(self._report.text) if self._brief.schema else None


def _modalities(messages: Sequence[Message]) -> set[Modality]:
    return {modality(part) for m in messages for part in m.parts if isinstance(part, Media)}
