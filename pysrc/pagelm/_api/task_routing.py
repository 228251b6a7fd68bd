"""Gives each task to Chrome's dedicated API where that is ready, or else to the language model."""

import asyncio
import re
from collections.abc import Awaitable, Callable
from contextlib import aclosing, suppress
from dataclasses import replace
from functools import partial

from pagelm._core.errors import BackendError, InputError, OutputError, PagelmError, UnavailableError
from pagelm._core.prompting.fingerprint import SessionSpec
from pagelm._core.prompting.plan import PromptPlan
from pagelm._core.prompting.request import TurnRequest
from pagelm._core.results import LANGUAGE_MODEL, Availability, Reply, Usage
from pagelm._core.schema import Schema
from pagelm._runtime.backend import CannotStartError, OnProgress
from pagelm._runtime.backend_handle import BackendHandle, answered
from pagelm._runtime.engine import LONGEST_QUESTION_SECONDS, Engine, report_progress
from pagelm._runtime.one_shot import ask
from pagelm._runtime.pieces import Reader
from pagelm._runtime.prompts import Prompt, require_text
from pagelm._tasks.checks import FEW_WORDS, fault_in, is_unchanged, word_count
from pagelm._tasks.languages import (
    LANGUAGE_ANSWER,
    LANGUAGE_TAG,
    UNDETERMINED,
    base,
    language_named,
    read_detection,
)
from pagelm._tasks.proofreading import changes_between
from pagelm._tasks.table import TASKS, Options, Task

from .task_asking import Asking, GuessLanguage

# Translator.availability() can hang, and every translation waits for it.
_PROBE_SECONDS = 2.0
_SHARE_OF_WINDOW = 0.7
# Each round of summaries must be at most this share of the last, or there would be no end.
_LEAST_SHRINKAGE = 0.9
# How many rounds there will be is not known, so each takes this share of the progress left.
_PROGRESS_PER_ROUND = 0.85
# How many characters are read to tell a text's language.
# Chromium's own task APIs say this, and repeat the text.
_PLACEHOLDER = "not available in Chromium"
_LANGUAGE_SAMPLE = 2000
_DETECT = TASKS["detect_language"]
_SITE_S_DETECTOR = "ELD"

Work = Callable[[BackendHandle, TurnRequest], Awaitable[Reply]]


class _NotDoneError(Exception):
    """A dedicated API has not done its task, so the language model gets it."""


class Tasks:
    def __init__(self, engine: Engine, guess_language: GuessLanguage) -> None:
        self._engine = engine
        self._guess: GuessLanguage = lambda text: guess_language(text.strip()[:_LANGUAGE_SAMPLE])

    async def probe(self, source: str | None, to: str | None) -> dict[str, Availability | None]:
        source = source or self._engine.settings.languages[0]
        pair = {"source": source, "to": to or ("es" if source.startswith("en") else "en")}
        asked = [
            self._availability(self._dedicated(task, pair if name == "translate" else {}))
            for name, task in TASKS.items()
        ]
        return dict(zip(TASKS, await asyncio.gather(*asked), strict=True))

    async def load(self, name: str, options: Options, on_progress: OnProgress | None) -> None:
        if name not in TASKS:
            names = ", ".join(map(repr, ["classify", *TASKS]))
            raise InputError(f"task must be one of {names}, not {name!r}.")
        if name == "translate" and not (options["source"] and options["to"]):
            raise InputError(
                "Translator has a model for each pair.", advice="Pass both source= and to=."
            )
        task = TASKS[name]
        spec = self._spec(self._dedicated(task, options))
        question = self._engine.task_host.backend.availability(spec)
        try:
            availability = await answered(question, LONGEST_QUESTION_SECONDS)
        except PagelmError as error:
            if _is_transient(error):  # silence does not say that the browser lacks it
                raise
            availability = "unavailable"
        if availability == "unavailable":
            raise UnavailableError(
                f"This browser has no {task.api} for these languages.",
                advice=f"{name}() uses the language model instead; call load() without a task.",
            )
        await self._engine.load_spec(spec, on_progress)

    async def run(self, name: str, text: str, **options: str | None) -> Reply:
        text = Prompt(text).text
        return await self._route(TASKS[name], options, text, partial(self._do, name, options, text))

    async def _do(
        self, name: str, options: Options, text: str, handle: BackendHandle, request: TurnRequest
    ) -> Reply:
        if request.api == LANGUAGE_MODEL:
            return await Asking(self._engine, handle, self._guess, name, options).reply(text)
        reply = await ask(self._engine, request, Prompt(text), handle=handle)
        if _PLACEHOLDER not in reply.text and _is_undone(name, text, reply.text, options):
            raise _NotDoneError
        changes = changes_between(text, reply.text) if name == "proofread" else []
        return replace(reply, output=reply.text, changes=tuple(changes))

    async def detect_language(self, text: str) -> Reply:
        sample = Prompt(text).text.strip()[:_LANGUAGE_SAMPLE]
        if reply := await self._detected_by_the_browser(sample):
            return reply
        guess = await self._guess(sample)
        if guess and (guess.language or not word_count(sample)):
            tag = guess.language or UNDETERMINED
            return Reply(tag, tag, api=_SITE_S_DETECTOR)
        request, prompt = _DETECT.worded({}, sample)
        reply = await ask(
            self._engine, replace(request, schema=Schema(LANGUAGE_ANSWER)), Prompt(prompt)
        )
        tag = language_named(reply.output["language"])
        # A small model calls most texts English.
        if guess and not guess.allows(tag):
            is_enough = guess.is_reliable or word_count(sample) > FEW_WORDS
            tag = guess.likeliest[0] if is_enough else UNDETERMINED
        return replace(reply, text=tag, output=tag)

    async def translate(self, text: str, to: str, source: str | None) -> Reply:
        for tag in (to, source or "en"):
            if not isinstance(tag, str) or not re.fullmatch(LANGUAGE_TAG, tag):
                raise InputError(f'{tag!r} is not a language tag, such as "fr" or "pt-BR".')
        source = source or await self._language_of(require_text(text))
        return await self.run("translate", text, to=to, source=source)

    async def summarize(
        self, text: str, length: str | None, on_progress: OnProgress | None
    ) -> Reply:
        if not require_text(text).strip():
            raise InputError("The text is empty, so there is nothing to summarise.")
        text, options = require_text(text), {"length": length}

        work = partial(self._summarize, text, options, on_progress)
        return await self._route(TASKS["summarize"], options, text, work)

    async def _summarize(
        self,
        text: str,
        options: Options,
        on_progress: OnProgress | None,
        handle: BackendHandle,
        request: TurnRequest,
    ) -> Reply:
        reader = Reader(self._engine, handle, request, _SHARE_OF_WINDOW)
        read = partial(self._do, "summarize", options, handle=handle, request=request)
        usage, done = Usage(), 0.0
        while True:
            replies, share = [], (1 - done) * _PROGRESS_PER_ROUND
            async with aclosing(reader.read(text, read)) as pieces:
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

    async def _route(self, task: Task, options: Options, text: str, work: Work) -> Reply:
        task.check(options)
        request = self._dedicated(task, options)
        # Translator cannot do without the source.
        ready = options.get("source", "") is not None and await self._is_ready(task, request)
        if ready and task.language_options and (language := await self._language_of(text)):
            request = self._dedicated(task, options, language)
            ready = await self._is_ready(task, request)
        if ready:
            with suppress(CannotStartError, _NotDoneError):
                return await work(self._engine.task_host, request)
        return await work(await self._engine.ready(), task.worded(options, text)[0])

    async def _language_of(self, text: str) -> str | None:
        """What a detector is sure of. A task goes on without it."""
        with suppress(PagelmError):
            if reply := await self._detected_by_the_browser(text):
                return None if reply.text == UNDETERMINED else reply.text
        # Many languages share any one word, and a wrong guess would rule the browser's API out.
        guess = await self._guess(text) if word_count(text) > 1 else None
        return guess.language if guess else None

    async def _detected_by_the_browser(self, text: str) -> Reply | None:
        request = self._dedicated(_DETECT, {})
        if await self._is_ready(_DETECT, request):
            with suppress(CannotStartError):
                sample = Prompt(text.strip()[:_LANGUAGE_SAMPLE])
                reply = await ask(self._engine, request, sample, handle=self._engine.task_host)
                language, confidence = read_detection(reply.text)
                return replace(
                    reply, text=language, output=language, language_confidence=confidence
                )
        return None

    async def _is_ready(self, task: Task, request: TurnRequest) -> bool:
        if await self._availability(request) != "available":
            return False
        if task.own_model or not self._engine.handles[-1].is_fallback:
            return True
        # Where the language model is the placeholder, so are the APIs that run on it.
        return not (await self._engine.task_host.examine(trial=True)).is_echo

    async def _availability(self, request: TurnRequest) -> Availability | None:
        try:
            question = self._engine.task_host.backend.availability(self._spec(request))
            return await answered(question, _PROBE_SECONDS)
        except PagelmError as error:
            return None if _is_transient(error) else "unavailable"

    def _dedicated(self, task: Task, options: Options, language: str | None = None) -> TurnRequest:
        return task.dedicated(options, self._engine.settings.languages, language)

    def _spec(self, request: TurnRequest) -> SessionSpec:
        return PromptPlan(request, self._engine.settings.base_spec).spec


def _is_undone(name: str, text: str, result: str, options: Options) -> bool:
    if name == "translate" and base(options["source"] or "") != base(options["to"] or ""):
        return word_count(text) > 1 and is_unchanged(text, result)
    return name != "proofread" and fault_in(result, name, text, options) is not None


def _is_transient(error: PagelmError) -> bool:
    return isinstance(error, BackendError) and error.transient
