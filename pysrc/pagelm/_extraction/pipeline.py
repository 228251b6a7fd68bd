"""From a text to one validated record with its evidence.

    text -> passages -> candidates -> one choice a field -> validation -> evidence
            selection   sources/,     ranker/               the schema    evidence
                        slots

With examples the ranker chooses first, and a model is asked only about what it is unsure of.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from pagelm._core.errors import ContextOverflowError, OutputError
from pagelm._core.events import PartialOutput, Retrying, TextDelta
from pagelm._core.results import Reply
from pagelm._core.schema import Schema
from pagelm._core.schema.strict_json import exact_json
from pagelm._core.spans import Span
from pagelm._runtime.backend import ConstraintRefusedError
from pagelm._runtime.backend_handle import BackendHandle
from pagelm._runtime.engine import Engine
from pagelm._runtime.prompts import Attachments, Prompt
from pagelm._runtime.report import Listener, Report
from pagelm._runtime.waiting import Pacer

from .candidates import UNKNOWN, Slot, Stage
from .evidence import record_of, with_evidence
from .examples import Examples, WorkedExample, pairs_of, that_fit
from .excerpt import Excerpt, joined
from .fields import QUOTED, Field
from .memory import Memory
from .ranker.choosing import Choice, choose
from .ranker.lesson import FEWEST_TO_TRUST, Lesson
from .ranker.traits import Traits
from .search import Search
from .selection import length_of, select
from .slots import Gatherer
from .sources.decoder import Decoder
from .sources.prompted import Prompted
from .sources.text import Scan
from .sources.votes import Said
from .sources.wording import for_decoder

# No model is asked about a value that the ranker alone gives this chance.
SURE = 0.9
# With this trust, in log-odds, the right value is taken to be among the ranker's best.
_TRUSTED = 1.0

# Characters: the longest text that is read whole, and how much of a longer one is read.
_WHOLE_FOR_DECODER, _ROOM_FOR_DECODER, _ROOM_FOR_A_FIELD = 6000, 3600, 300
_WHOLE_FOR_RANKER, _WHOLE_FOR_ANY, _ROOM_FOR_ANY = 12_000, 200_000, 8000
_LEAST_ROOM = 150
# The decoder is shown examples up to this length, and of all of them half a window's worth.
_SHORT_EXAMPLE, _EXAMPLE_ROOM = 400, 4000


class Pipeline:
    """A model has one. It keeps what examples have taught, and the decoder's latest answers."""

    def __init__(self, engine: Engine, search: Search) -> None:
        self.engine = engine
        self.search = search
        self.memory = Memory(engine.settings.languages[0])

    def extractor(
        self, schema: Any, system: str, examples: Examples | None, *, task: str | None = None
    ) -> "Extractor":
        """A `task` is told to the decoder in place of the schema. The model alone then decides."""
        return Extractor(self, Schema(schema), system, pairs_of(examples), task)


class Extractor:
    """One schema with its instructions and examples, for any number of texts."""

    def __init__(
        self,
        pipeline: Pipeline,
        schema: Schema,
        system: str,
        examples: list[tuple[str, Any]],
        task: str | None,
    ) -> None:
        self.pipeline = pipeline
        self.schema = schema
        self.system = system
        self.task = task
        self.examples: list[WorkedExample] = []
        self._pairs = examples
        self._lesson: Lesson | None = None

    async def learn(self) -> Lesson:
        """Checks and studies the examples, once."""
        if self._lesson is None:
            self.examples, self._lesson = await self.pipeline.memory.lesson(
                self.schema, self._pairs
            )
        return self._lesson

    async def extract(
        self,
        text: str,
        attachments: Attachments | None = None,
        context: str = "",
        listener: Listener | None = None,
    ) -> Reply:
        """`context` is read before the text, and nothing is quoted from it."""
        attachments = Prompt(text, attachments).attachments
        lesson, handle = await self.learn(), await self.pipeline.engine.ready()
        room = self._room(text, lesson, handle)
        while True:
            excerpt = await self._passages(text, lesson, room)
            run = _Run(self, lesson, handle, Scan(excerpt, lesson.conventions), context, listener)
            try:
                reply, choices = await run.record(attachments)
                return with_evidence(reply, choices, text, excerpt, self.schema)
            except ContextOverflowError as error:
                fitting = (error.window or 1) / (error.requested or 1.5)
                room = min(int(length_of(excerpt.text) * min(fitting, 1) * 0.7), _ROOM_FOR_ANY)
                if room < _LEAST_ROOM or self._needs_all(lesson):
                    raise

    def _room(self, text: str, lesson: Lesson, handle: BackendHandle) -> int | None:
        """How much of the text to read. None is all of it."""
        if self._needs_all(lesson):
            return None
        if handle.profile.choosing:
            whole = _WHOLE_FOR_DECODER
            room = min(max(_ROOM_FOR_DECODER, _ROOM_FOR_A_FIELD * len(lesson.shape.fields)), whole)
        else:
            whole, room = _WHOLE_FOR_RANKER if lesson.studies else _WHOLE_FOR_ANY, _ROOM_FOR_ANY
        return room if len(text) > 8 * whole or length_of(text) > whole else None

    async def _passages(self, text: str, lesson: Lesson, room: int | None) -> Excerpt:
        if room is None:
            return Excerpt(text)
        cues = await lesson.cues(Pacer())
        return await select(text, lesson.shape.fields, cues, room, self.pipeline.search)

    def _needs_all(self, lesson: Lesson) -> bool:
        """A list of records is never taken from a selection, which would lose some unseen."""
        kinds = (lesson.shape.kind_at((*field.path, 0)) for field in lesson.shape.fields)
        return self.task is not None or "nested" in kinds or "items" in lesson.shape.root


class _Run:
    """The steps from one excerpt to its record."""

    def __init__(
        self,
        extractor: Extractor,
        lesson: Lesson,
        handle: BackendHandle,
        scan: Scan,
        context: str,
        listener: Listener | None,
    ) -> None:
        self._extractor = extractor
        self._engine = extractor.pipeline.engine
        self._lesson = lesson
        self._fields = lesson.shape.fields
        self._handle = handle
        self._scan = scan
        self._context = context
        self._learns = bool(lesson.studies) and extractor.task is None
        self._report = Report(listener)
        self._gatherer = Gatherer(lesson, Traits(scan), Pacer())

    async def record(self, attachments: list[object]) -> tuple[Reply, list[Choice]]:
        learned = [] if attachments else await self._learned()
        sure = [each for each in learned if self._is_sure(each)]
        try:
            if len(sure) == len(self._fields):
                return self._validated(sure, {}), sure
            if self._handle.profile.choosing and not attachments:
                return await self._from_decoder(learned, sure)
        except OutputError as error:
            return await self._repaired(error), []
        except ConstraintRefusedError:  # the decoder cannot follow this schema's grammar
            pass
        return await self._from_prompt(attachments)

    async def _learned(self) -> list[Choice]:
        """What the examples alone make of the text."""
        if not self._learns or len(self._lesson.studies) < FEWEST_TO_TRUST:
            return []
        fields = [each for each in self._lesson.fields if not each.is_list]
        return await self._chosen(dict.fromkeys(fields), "examples", [])

    def _is_sure(self, choice: Choice) -> bool:
        return choice.chance >= SURE and self._lesson.is_trusted(choice.slot.field)

    async def _chosen(
        self, answers: Mapping[Field, Said | None], stage: Stage, sure: Sequence[Choice]
    ) -> list[Choice]:
        slots: list[Slot] = [each.slot for each in sure]
        for field, said in answers.items():
            slots += await self._gatherer.slots(field, stage, said)
        offered = [slot for slot in slots if slot.candidates[0].value is not UNKNOWN]
        return choose(offered, self._scan, self._lesson.sharing)

    async def _from_decoder(
        self, learned: Sequence[Choice], sure: Sequence[Choice]
    ) -> tuple[Reply, list[Choice]]:
        extractor, lesson, memory = self._extractor, self._lesson, self._extractor.pipeline.memory
        settled = {each.slot.field: each.candidate.value for each in sure}
        fields = [each for each in self._fields if each not in settled]
        briefing = for_decoder(extractor.schema, extractor.system, self._shown(), extractor.task)
        decoder = Decoder(self._engine, self._handle, lesson.shape, briefing)
        passages = tuple(self._doubtful_lines(fields, learned) or self._scan.excerpt.parts)
        key = decoder.fingerprint, self._context, self._scan.text, passages

        def show(begun: Mapping[Field, Any]) -> None:
            if values := settled | dict(begun):
                self._report.emit(PartialOutput(record_of(self._fields, values)))

        # Only examples can make something new of an old answer.
        answers = memory.answers(key, fields) if self._learns else None
        if answers is None:
            answers = await decoder.answer(
                self._scan, fields, passages, self._context, self._report, show
            )
            memory.keep_answers(key, answers)
        stage: Stage = "examples and model" if self._learns else "model"
        choices = await self._chosen(answers, stage, sure)
        return self._validated(choices, answers), choices

    def _shown(self) -> list[WorkedExample]:
        """A small model learns little from a whole document, unless it has to compose a value."""
        lesson = self._lesson
        short = [each for each in lesson.studies if len(each.example.text) <= _SHORT_EXAMPLE]
        if len(lesson.fields) < len(self._fields):
            short = lesson.studies
        elif 2 * len(short) < len(lesson.studies):
            return []
        studies = {each.example.digest: each for each in short}
        fitting = that_fit([each.example for each in studies.values()], _EXAMPLE_ROOM)
        return [studies[each.digest].spelled(lesson.shape) for each in fitting]

    def _doubtful_lines(self, fields: Iterable[Field], learned: Sequence[Choice]) -> Sequence[Span]:
        """The lines around the ranker's best, if it is trusted to have narrowed each field down."""
        scan, lines = self._scan, []
        by_field = {each.slot.field: each for each in learned}
        for field in fields:
            if field not in by_field or field.kind not in QUOTED or scan.is_short:
                return ()
            if self._lesson.trust[field] < _TRUSTED or not by_field[field].rivals:
                return ()
            for start, end in by_field[field].rivals:
                lines += scan.lines[max(scan.line_at(start) - 1, 0) : scan.line_at(end) + 2]
        return joined(scan.text, lines)

    async def _from_prompt(self, attachments: list[object]) -> tuple[Reply, list[Choice]]:
        source = self._prompted()
        reply = await source.answer(self._scan, self._context, attachments, self._report.listener)
        if attachments or not (self._learns and self._lesson.fields and self._scan.lines):
            return reply, []
        answers = source.said(reply, self._scan)
        voted = {field: answers[field] for field in self._lesson.fields}
        choices = await self._chosen(voted, "examples and a vote", [])
        record = self._record(choices, answers)
        if record == self._record([], answers):
            return reply, choices
        try:
            output = self._lesson.shape.schema.parse(exact_json(record))
        except OutputError:  # a rule ties its fields together, and the model's record has met it
            return reply, []
        self._report.emit(PartialOutput(record))
        return replace(reply, output=output), choices

    async def _repaired(self, error: OutputError) -> Reply:
        """What the text offers did not fit, so the model may look further."""
        if not self._engine.settings.max_repairs:
            raise error
        self._report.emit(Retrying(1, 0, error.cause))
        problems = "".join(f"- {problem}\n" for problem in error.problems[:5])
        context = f"An earlier answer was rejected:\n{problems}\n{self._context}"
        source = self._prompted()
        reply = await source.answer(self._scan, context, None, self._report.listener, repairs=1)
        return replace(reply, usage=reply.usage + self._report.usage)

    def _prompted(self) -> Prompted:
        extractor, shape = self._extractor, self._lesson.shape
        return Prompted(self._engine, self._handle, shape, extractor.system, extractor.examples)

    def _record(self, choices: Sequence[Choice], answers: Mapping[Field, Said]) -> Any:
        values = {field: said.value for field, said in answers.items()}
        ranked = [each for each in choices if each.slot.field in self._lesson.fields]
        values |= {each.slot.field: [] for each in ranked if each.slot.field.is_list}
        for choice in ranked:
            field, value = choice.slot.field, choice.candidate.value
            if not field.is_list:
                values[field] = value
            elif value is not None:
                values[field].append(value)
        return record_of(self._fields, values)

    def _validated(self, choices: Sequence[Choice], answers: Mapping[Field, Said]) -> Reply:
        record = self._record(choices, answers)
        text = exact_json(record)
        output = self._lesson.shape.schema.parse(text)
        self._report.emit(TextDelta(text))
        self._report.emit(PartialOutput(record))
        return Reply(text, output, usage=self._report.usage, backend=self._handle.name)
