"""Asks a language model for a task until the answer has done it."""

import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field, replace

from pagelm._core.errors import ForVisitors, OutputError
from pagelm._core.results import Change, Reply, Usage
from pagelm._core.spans import Span
from pagelm._runtime.backend_handle import BackendHandle
from pagelm._runtime.engine import Engine
from pagelm._runtime.one_shot import ask
from pagelm._runtime.prompts import Prompt
from pagelm._tasks.checks import (
    FEW_WORDS,
    fault_in,
    is_unchanged,
    paragraphs,
    tidied,
    word_count,
)
from pagelm._tasks.languages import Guess, base, language_name
from pagelm._tasks.proofreading import applied, corrections_in
from pagelm._tasks.table import TASKS, Options

GuessLanguage = Callable[[str], Awaitable[Guess | None]]

_BULLET = re.compile(r"(?:[-–*•]|\d{1,3}[.)])\s+")


@dataclass
class Asking:
    """One call of a task. A repair words the request anew, since a small model repeats itself."""

    engine: Engine
    handle: BackendHandle
    guess: GuessLanguage
    name: str
    options: Options
    _usage: Usage = field(default_factory=Usage)

    async def reply(self, text: str) -> Reply:
        if self.handle.capabilities.is_echo:  # it does no task, and says so
            request = TASKS[self.name].worded(self.options, text)[0]
            reply = await ask(self.engine, request, Prompt(text), handle=self.handle)
            return replace(reply, output=reply.text)
        if self.name == "proofread":
            reply = await self._proofread(text)
        else:
            reply = await self._checked(text)
        return replace(reply, output=reply.text, usage=self._usage)

    async def _checked(self, text: str, *, is_a_part: bool = False) -> Reply:
        language = self.options.get("to") or await self._language_of(text)
        fault = None
        for attempt in range(self.engine.settings.max_repairs + 1):
            if attempt and self.name == "translate" and len(paragraphs(text)) > 1:
                return await self._by_paragraph(text)
            reply = await self._ask(text, attempt, fault, language)
            result = tidied(reply.text, text)
            fault = fault_in(result, self.name, text, self.options)
            if not (
                fault := fault or await self._fault_in_language(result, text, language, is_a_part)
            ):
                return replace(reply, text=result)
        raise self._failure(fault, reply)

    async def _by_paragraph(self, text: str) -> Reply:
        changes = []
        for paragraph in paragraphs(text):
            if word_count(written := paragraph[0].rstrip()):
                reply = await self._checked(written, is_a_part=True)
                start = paragraph.start()
                changes.append(Change(Span(start, start + len(written)), reply.text))
        return replace(reply, text=applied(text, changes))

    async def _fault_in_language(
        self, result: str, text: str, language: str | None, is_a_part: bool
    ) -> str | None:
        if self.name == "translate" and is_unchanged(text, result):
            # A name stays as it is, and so does a text that is in that language already.
            is_a_name = word_count(text) < 2 or (is_a_part and text.istitle())
            source = await self._language_of(text)
            is_done = is_a_name or base(source or "") == base(language or "")
            return None if is_done else "is the text unchanged"
        # A request to write may well name another language.
        if not language or self.name == "write":
            return None
        guess = await self.guess(result)
        if (
            guess
            and guess.is_reliable
            and not guess.allows(language)
            and word_count(result) > FEW_WORDS
        ):
            return f"is not in {language_name(language)}"
        return None

    async def _proofread(self, text: str) -> Reply:
        """Only corrections are taken from an answer. A line that it lacks is asked for alone."""
        reply = await self._ask(text, 0, None)
        changes, missed = corrections_in(text, tidied(reply.text, text))
        unused = []
        for line in missed:
            found = await self._proofread_line(text, line)
            if found is None:
                unused.append(line)
            changes += found or []
        fault = fault_in(reply.text, self.name, text, self.options)
        is_all_unread = word_count(text) == sum(word_count(text[slice(*each)]) for each in unused)
        if unused and is_all_unread and (fault or word_count(text) > FEW_WORDS):
            raise self._failure(fault or "is not the text with corrections", reply)
        changes.sort()
        return replace(
            reply, text=applied(text, changes), changes=tuple(changes), unused=tuple(unused)
        )

    async def _proofread_line(self, text: str, line: Span) -> list[Change] | None:
        bullet = _BULLET.match(text, *line)
        start = bullet.end() if bullet else line.start
        if not word_count(written := text[start : line.end]):
            return []
        if word_count(written) <= FEW_WORDS and not bullet:  # alone, a sign-off gets a reply
            return None
        for attempt in range(1, self.engine.settings.max_repairs + 1):
            reply = await self._ask(written, attempt, "is not the text with corrections")
            changes, missed = corrections_in(written, tidied(reply.text, written))
            if not missed:
                return [
                    replace(each, span=Span(*(start + at for at in each.span))) for each in changes
                ]
        return None

    async def _language_of(self, text: str) -> str | None:
        guess = None if self.options.get("source") else await self.guess(text)
        return guess.language if guess else self.options.get("source")

    async def _ask(
        self, text: str, attempt: int, fault: str | None, language: str | None = None
    ) -> Reply:
        request, prompt = TASKS[self.name].worded(self.options, text, attempt, fault, language)
        reply = await ask(self.engine, request, Prompt(prompt), handle=self.handle)
        self._usage += reply.usage
        return reply

    def _failure(self, fault: str | None, reply: Reply) -> OutputError:
        return OutputError(
            f"The model could not {self.name} this: its answer {fault}.",
            advice=ForVisitors(
                "Try a shorter text, or another model.",
                programmer=f"It gave up after {self.engine.settings.max_repairs} repairs. Try "
                "another model; the last answer is in `raw`.",
            ),
            raw=reply.text,
        )
