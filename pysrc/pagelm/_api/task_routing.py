"""Gives each task to Chrome's dedicated API where that is ready, or else to the language model."""

import asyncio
import re
from contextlib import aclosing
from dataclasses import replace

from pagelm._core.errors import InputError, OutputError, PagelmError, UnavailableError
from pagelm._core.prompting.fingerprint import SessionSpec
from pagelm._core.prompting.plan import PromptPlan
from pagelm._core.prompting.request import TurnRequest
from pagelm._core.prompting.tasks import LANGUAGE_TAG, TASKS, Options, Task
from pagelm._core.results import Availability, Reply, Usage
from pagelm._runtime.backend import OnProgress
from pagelm._runtime.backend_handle import BackendHandle, answered
from pagelm._runtime.engine import Engine, report_progress

from .one_shot import ask
from .pieces import Reader
from .prompts import Prompt, require_text

# Translator.availability() can hang, and every translation waits for it.
_PROBE_SECONDS = 2.0
_SHARE_OF_WINDOW = 0.7
# Each round of summaries must be at most this share of the last, or there would be no end.
_LEAST_SHRINKAGE = 0.9
# How many rounds there will be is not known, so each takes this share of the progress left.
_PROGRESS_PER_ROUND = 0.85


class Tasks:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    @property
    def _host(self) -> BackendHandle | None:
        """Whose task APIs are asked."""
        first = self._engine.handles[0]
        return None if first.is_fallback else first

    async def probe(self) -> dict[str, Availability | None]:
        source = self._engine.settings.languages[0]
        pair = {"source": source, "to": "es" if source.startswith("en") else "en"}
        asked = [self._availability(t, pair if n == "translate" else {}) for n, t in TASKS.items()]
        return dict(zip(TASKS, await asyncio.gather(*asked), strict=True))

    async def load(self, name: str, options: Options, on_progress: OnProgress | None) -> None:
        if name not in TASKS:
            raise InputError(f"task must be one of {', '.join(map(repr, TASKS))}, not {name!r}.")
        if name == "translate" and not (options["source"] and options["to"]):
            raise InputError(
                "Translator has a model for each pair.", advice="Pass both source= and to=."
            )
        task = TASKS[name]
        if await self._availability(task, options) in ("unavailable", None):
            raise UnavailableError(
                f"This browser has no {task.api} for these languages.",
                advice=f"{name}() uses the language model instead; call load() without a task.",
            )
        await self._engine.load_spec(
            self._engine.handles[0].backend, self._spec(task, options), on_progress
        )

    async def run(self, name: str, text: str, **options: str | None) -> Reply:
        task, prompt = TASKS[name], Prompt(text)
        handle, request = await self._route(task, options)
        reply = await ask(self._engine, request, prompt, handle=handle)
        answer = reply.output[task.answer[0]] if task.answer and request.schema else reply.text
        return replace(reply, text=answer, output=answer)

    async def translate(self, text: str, to: str, source: str | None) -> Reply:
        for tag in (to, source or "en"):
            if not isinstance(tag, str) or not re.fullmatch(LANGUAGE_TAG, tag):
                raise InputError(f'{tag!r} is not a language tag, such as "fr" or "pt-BR".')
        if not source and await self._is_ready(TASKS["detect_language"], {}):
            source = (await self.run("detect_language", text)).text
        return await self.run("translate", text, to=to, source=source)

    async def summarize(
        self, text: str, length: str | None, on_progress: OnProgress | None
    ) -> Reply:
        if not require_text(text).strip():
            raise InputError("The text is empty, so there is nothing to summarise.")
        handle, request = await self._route(TASKS["summarize"], {"length": length})
        reader = Reader(self._engine, handle, request, _SHARE_OF_WINDOW)
        usage, done = Usage(), 0.0
        while True:
            replies, share = [], (1 - done) * _PROGRESS_PER_ROUND
            async with aclosing(reader.read(text)) as pieces:
                async for piece in pieces:
                    replies.append(piece.reply)
                    usage += piece.reply.usage
                    report_progress(on_progress, done + share * piece.end / len(text))
            if len(replies) == 1:
                report_progress(on_progress, 1.0)
                return replace(replies[0], output=replies[0].text, usage=usage)
            summaries = "\n\n".join(reply.text.strip() for reply in replies)
            if len(summaries) > len(text) * _LEAST_SHRINKAGE:
                raise OutputError(
                    f"The model's summaries ({len(summaries)} characters) are hardly shorter than "
                    f"their text ({len(text)}), so they cannot be made into one.",
                    advice='They are in `raw`. Try length="short", or another model.',
                    raw=summaries,
                )
            text, done = summaries, done + share

    async def _route(self, task: Task, options: Options) -> tuple[BackendHandle, TurnRequest]:
        task.check(options)
        built_in = self._host
        if built_in and await self._is_ready(task, options):
            return built_in, task.dedicated(options, self._engine.settings.languages)
        return await self._engine.ready(), task.prompted(options)

    async def _is_ready(self, task: Task, options: Options) -> bool:
        if options.get("source", "") is None:  # Translator cannot do without it
            return False
        if await self._availability(task, options) != "available":
            return False
        # Where the language model is the placeholder, so are the task APIs.
        built_in = self._host
        assert built_in
        return not (self._engine.handles[1:] and (await built_in.examine(trial=True)).is_echo)

    async def _availability(self, task: Task, options: Options) -> Availability | None:
        if not (built_in := self._host):
            return "unavailable"
        try:
            question = built_in.backend.availability(self._spec(task, options))
            return await answered(question, _PROBE_SECONDS)
        except PagelmError as error:
            return None if getattr(error, "transient", False) else "unavailable"

    def _spec(self, task: Task, options: Options) -> SessionSpec:
        settings = self._engine.settings
        request = task.dedicated(options, settings.languages)
        return PromptPlan(request, settings.base_spec).spec
