"""The object that everything starts from."""

import enum
import uuid
from collections.abc import AsyncGenerator, Callable, Iterable
from functools import partial
from typing import Any, Literal, TypeVar, overload

from pagelm._core.errors import InputError, SchemaError
from pagelm._core.history.messages import Message
from pagelm._core.prompting.request import TurnRequest
from pagelm._core.results import (
    Availability,
    BatchResult,
    Capabilities,
    Classification,
    Extraction,
    Reply,
    Stats,
)
from pagelm._core.schema import Schema
from pagelm._core.tools import toolbox
from pagelm._extraction.answers import Answer
from pagelm._extraction.classifier import Classifier, checked_texts
from pagelm._extraction.evaluation import Report, evaluate
from pagelm._extraction.examples import Examples
from pagelm._extraction.pipeline import Pipeline
from pagelm._extraction.questions import Documents, Questions, checked_documents, checked_question
from pagelm._extraction.rows import extractor_for
from pagelm._extraction.search import Search
from pagelm._runtime.backend import OnProgress
from pagelm._runtime.embedder import Embedder, EmbedderHandle
from pagelm._runtime.engine import Engine, Lineup
from pagelm._runtime.one_shot import ask
from pagelm._runtime.prompts import Attachments, Prompt, require_text
from pagelm._runtime.store import MemoryStore, Store

from .conversation import Conversation, Tools, open_conversation
from .extract_all import AllRecords
from .extract_many import Texts, extract_each
from .stream import Run, Stream
from .task_asking import GuessLanguage
from .task_routing import Tasks

T = TypeVar("T")
E = TypeVar("E", bound=enum.Enum)

# From the `backend` and `fallback` options to the backends that stand for them.
FindBackends = Callable[[Any, Any], Lineup]

_UNCHANGED: Any = object()


class Model:
    """A language model with its session cache. `pagelm.get_model()` makes one; share it.

    Call `load()` once, from a click. No other method downloads. To stop a call, cancel its task.

    Example:
        >>> model = pagelm.get_model(fallback=True)
        >>> await model.load()
        >>> reply = await model.prompt("Name a fruit.")
    """

    def __init__(
        self,
        engine: Engine,
        embedder: Embedder,
        guess_language: GuessLanguage,
        find: FindBackends,
        backend: Any,
        fallback: Any,
    ) -> None:
        self._engine = engine
        self._embedder = EmbedderHandle(embedder, engine)
        self._search = Search(self._embedder)
        self._pipeline = Pipeline(engine, self._search)
        self._classifier = Classifier(self._pipeline, self._embedder)
        self._questions = Questions(engine, self._search)
        self._find = find
        self._tasks = Tasks(engine, guess_language)
        self._store = MemoryStore()
        self._backend: Any = None
        self.switch(backend=backend, fallback=fallback)

    @property
    def capabilities(self) -> Capabilities:
        """What the last probe found. Reading it does no I/O."""
        return self._engine.capabilities

    async def probe(
        self, *, trial: bool = True, task: Literal["classify"] | None = None
    ) -> Capabilities:
        """Find out what the browser really does. It never downloads.

        Args:
            trial: Whether a model that is on the device may write a few words, which loads it
                into memory. Pass False while a page opens; `response_constraint`, `is_echo` and
                `context_window` then stay None until they are proved.
            task: "classify" asks about the embedding model: its name, size and availability.

        Returns:
            What is known about the model that would answer now.

        Raises:
            InputError: `task` is something else.

        Example:
            >>> found = await model.probe(trial=False)
        """
        if task is None:
            return await self._engine.probe(trial=trial)
        if task != "classify":
            advice = "For the other tasks, call probe_tasks()."
            raise InputError(f'task must be "classify", not {task!r}.', advice=advice)
        return await self._embedder.probe()

    async def probe_tasks(
        self, *, source: str | None = None, to: str | None = None
    ) -> dict[str, Availability | None]:
        """Find out which tasks have a dedicated API. It never downloads.

        Args:
            source: The language to translate from. By default, the model's first.
            to: The language to translate into. By default English, or Spanish from English.

        Returns:
            Each task's availability; None if the browser did not answer.

        Example:
            >>> (await model.probe_tasks(source="de", to="fr"))["translate"]
        """
        return await self._tasks.probe(source, to)

    async def load(
        self,
        *,
        on_progress: OnProgress | None = None,
        task: str | None = None,
        source: str | None = None,
        to: str | None = None,
    ) -> Capabilities:
        """Download the language model, or a `task`'s own. Call it from a click.

        Args:
            on_progress: Called with fractions from 0 to 1.
            task: "classify" for the embedding model, or a task that Chrome has an API for.
            source: For `task="translate"`, the language to translate from.
            to: For `task="translate"`, the language to translate into.

        Returns:
            What is known about the language model, or for "classify" the embedding model.

        Raises:
            UnavailableError: That model cannot be had here.
            BackendError: The download failed.
            InputError: There is no such task.

        Example:
            >>> await model.load(task="classify", on_progress=print)
        """
        if task is None:
            return await self._engine.load(on_progress)
        if task == "classify":
            return await self._embedder.load(on_progress)
        pair = {"source": source, "to": to} if task == "translate" else {}
        await self._tasks.load(task, pair, on_progress)
        return self.capabilities

    def switch(self, *, backend: Any = None, fallback: Any = _UNCHANGED) -> None:
        """Change who answers, from the next turn on.

        Args:
            backend: As for `get_model()`. Left out, a back end of your own stays first,
                until "built-in" or another one takes its place.
            fallback: As for `get_model()`. Left out, it stays as it is.

        Example:
            >>> model.switch(backend="fallback", fallback=True)
        """
        backend = self._backend if backend is None else backend
        fallback = self._fallback if fallback is _UNCHANGED else fallback
        self._engine.use(self._find(backend, fallback))
        self._fallback: Any = fallback
        if backend != "fallback":
            self._backend = None if backend == "built-in" else backend

    async def prompt(
        self,
        text: str,
        *,
        system: str | None = None,
        schema: Any = None,
        tools: Tools = (),
        attachments: Attachments | None = None,
    ) -> Reply:
        """Ask once. Nothing is remembered; for that, see `conversation()`.

        Args:
            text: What the user says.
            system: Instructions for the model.
            schema: The type or JSON Schema that the answer must fit.
            tools: Functions that the model may call. None of them may require approval.
            attachments: Images and sound that go with the text.

        Returns:
            The reply. With a schema, its `output` is the validated value.

        Raises:
            InputError: The text is empty, or an attachment cannot be used.
            SchemaError: The schema or a tool cannot be used.
            UnavailableError: No model is ready, or it does not take such an attachment.
            ContextOverflowError: The prompt does not fit the model's window.
            BackendError: The model refused, or failed even after retries.
            OutputError: No answer fitted the schema.

        Example:
            >>> reply = await model.prompt("Name a fruit.", system="Be brief")
        """
        return await self._prompting(text, system, schema, tools, attachments)(None)

    def stream(
        self,
        text: str,
        *,
        system: str | None = None,
        schema: Any = None,
        tools: Tools = (),
        attachments: Attachments | None = None,
    ) -> Stream:
        """`prompt()`, with its events as they happen. The model is asked in `async with`.

        Args:
            text: What the user says.
            system: Instructions for the model.
            schema: The type or JSON Schema that the answer must fit.
            tools: Functions that the model may call. None of them may require approval.
            attachments: Images and sound that go with the text.

        Raises:
            PagelmError: Those of `prompt()`, here or while the stream is entered or read.

        Example:
            >>> async with model.stream("Tell me a story") as stream:
            ...     async for event in stream:
            ...         box.textContent = stream.text
        """
        return Stream(self._prompting(text, system, schema, tools, attachments))

    @overload
    async def extract(
        self,
        text: str,
        schema: type[T],
        *,
        system: str | None = None,
        examples: Examples | None = None,
        attachments: Attachments | None = None,
    ) -> T: ...
    @overload
    async def extract(
        self,
        text: str,
        schema: Any,
        *,
        system: str | None = None,
        examples: Examples | None = None,
        attachments: Attachments | None = None,
    ) -> Any: ...
    async def extract(
        self,
        text: str,
        schema: Any,
        *,
        system: str | None = None,
        examples: Examples | None = None,
        attachments: Attachments | None = None,
    ) -> Any:
        """Take the data in a text, as a valid value of a schema.

        Args:
            text: What to read. Of a long one, only the passages that matter are read.
            schema: A dataclass, a JSON Schema, or anything else that `Schema` takes.
            system: Further instructions.
            examples: Pairs of another text and its right value, in any number.
            attachments: Images or sounds to read with the text.

        Returns:
            The value, as the schema's type.

        Raises:
            InputError: The text is empty, or an example does not fit the schema.
            OutputError: The model gave no valid answer, even after repairs.
            ContextOverflowError: The instructions leave no room in the model's window.
            UnavailableError: No model is loaded.

        Example:
            >>> bill = await model.extract(text, Bill, examples=[(other_text, other_bill)])
        """
        extractor = extractor_for(self._pipeline, schema, _system(system), examples)
        return (await extractor.extract(text, attachments)).output

    @overload
    async def extract_with_evidence(
        self,
        text: str,
        schema: type[T],
        *,
        system: str | None = None,
        examples: Examples | None = None,
        attachments: Attachments | None = None,
    ) -> Extraction[T]: ...
    @overload
    async def extract_with_evidence(
        self,
        text: str,
        schema: Any,
        *,
        system: str | None = None,
        examples: Examples | None = None,
        attachments: Attachments | None = None,
    ) -> Extraction[Any]: ...
    async def extract_with_evidence(
        self,
        text: str,
        schema: Any,
        *,
        system: str | None = None,
        examples: Examples | None = None,
        attachments: Attachments | None = None,
    ) -> Extraction[Any]:
        """Extract, and say where each value stands and how likely it is to be right.

        Args:
            text: What to read. Of a long one, only the passages that matter are read.
            schema: A dataclass, a JSON Schema, or anything else that `Schema` takes.
            system: Further instructions.
            examples: Pairs of another text and its right value.
            attachments: Images or sounds to read with the text.

        Returns:
            The value, with its spans and confidences.

        Raises:
            PagelmError: Those of `extract()`.

        Example:
            >>> found = await model.extract_with_evidence(text, Bill)
            >>> span, sure = found.spans["/total"], found.confidence["/total"]
        """
        extractor = extractor_for(self._pipeline, schema, _system(system), examples)
        reply = await extractor.extract(text, attachments)
        return Extraction(
            reply.output, reply.spans, reply.confidence, text, reply.read, reply.unused
        )

    def extract_stream(
        self,
        text: str,
        schema: Any,
        *,
        system: str | None = None,
        examples: Examples | None = None,
        attachments: Attachments | None = None,
    ) -> Stream:
        """Extract, and show the value as it grows.

        Args:
            text: What to read. Of a long one, only the passages that matter are read.
            schema: A dataclass, a JSON Schema, or anything else that `Schema` takes.
            system: Further instructions.
            examples: Pairs of another text and its right value.
            attachments: Images or sounds to read with the text.

        Returns:
            A stream with `PartialOutput` events. Its reply has the value and the evidence.

        Raises:
            PagelmError: Those of `extract()`, here or while the stream is entered or read.

        Example:
            >>> async with model.extract_stream(text, Bill) as stream:
            ...     async for event in stream:
            ...         print(event)
        """
        extractor = extractor_for(self._pipeline, schema, _system(system), examples)
        return Stream(partial(extractor.extract, text, Prompt(text, attachments).attachments, ""))

    def extract_many(
        self,
        texts: Texts,
        schema: Any,
        *,
        system: str | None = None,
        examples: Examples | None = None,
    ) -> AsyncGenerator[BatchResult, None]:
        """Extract from each of many texts. A text is read only when its result is asked for.

        If the schema `has_only_choices()` and there is no `system`, each field is decided as by
        `classify()`, so the embedding model is enough.

        Args:
            texts: Any iterable of texts, such as a pandas `Series`. It may be asynchronous.
            schema: As for `extract()`.
            system: As for `extract()`.
            examples: As for `extract()`.

        Returns:
            One result for each text, in order. A text that fails has its error in its result.

        Raises:
            UnavailableError: No model is loaded.
            TypeError: `texts` is one text, or a whole `DataFrame`.

        Example:
            >>> bills = [result.output async for result in model.extract_many(texts, Bill)]
        """
        if isinstance(texts, str | bytes):
            raise TypeError(
                "extract_many() takes many texts. For one long text, see extract_all()."
            )
        if hasattr(type(texts), "columns"):  # Iterating over it would give its columns' names.
            raise TypeError(
                f"extract_many() takes texts, not a whole {type(texts).__name__}. Pass the column "
                'that holds them, such as table["text"].'
            )
        extractor = extractor_for(self._pipeline, schema, _system(system), examples)
        return extract_each(texts, partial(self._classifier.for_many, extractor))

    async def evaluate(
        self,
        cases: Examples,
        schema: Any,
        *,
        system: str | None = None,
        examples: Examples | None = None,
        on_progress: OnProgress | None = None,
    ) -> Report:
        """Measure how often extraction is right on texts whose values you know.

        Args:
            cases: Pairs of a text and its right value. Where that is a list of the schema's
                records, the text is read as by `extract_all()`.
            schema: As for `extract()`.
            system: As for `extract()`.
            examples: As for `extract()`. A case is never given itself as an example.
            on_progress: Called with the share of the cases that is done, from 0 to 1.

        Returns:
            The accuracy of each field, the mistakes, and how far each confidence can be believed.

        Raises:
            InputError: There are no cases, or the value of one is not JSON.
            UnavailableError: No model is loaded.

        Example:
            >>> report = await model.evaluate([(other_text, other_bill)], Bill)
            >>> report.accuracy, report.fields["total"].accuracy, report.mistakes
        """
        one = partial(self.extract_with_evidence, schema=schema, system=system)
        every = partial(self.extract_all_with_evidence, schema=schema, system=system)
        return await evaluate(cases, Schema(schema), examples, one, every, on_progress)

    @overload
    async def classify(
        self, text: str, labels: type[E], *, examples: Examples | None = None
    ) -> Classification[E]: ...
    @overload
    async def classify(
        self, text: str, labels: Iterable[T], *, examples: Examples | None = None
    ) -> Classification[T]: ...
    @overload
    async def classify(
        self, text: str, labels: Any, *, examples: Examples | None = None
    ) -> Classification[Any]: ...
    async def classify(
        self, text: str, labels: Any, *, examples: Examples | None = None
    ) -> Classification[Any]:
        """Give a text one of some labels.

        The embedding model sorts by subject. A language model, if one is loaded, decides what that
        cannot, such as tone. Either is enough alone.

        Args:
            text: What to sort. All of a long one counts.
            labels: From 2 to 200, as a list, a dict of descriptions, an Enum or a Literal.
            examples: Pairs of another text and its label. They are embedded once.

        Returns:
            The label, and how likely it is to be right.

        Raises:
            InputError: The text or a label is empty, two labels are the same, an example has
                another label, or the text has more than 100,000 characters.
            UnavailableError: Neither model is loaded.
            ContextOverflowError: Only a language model is loaded, and the text does not fit it.

        Example:
            >>> verdict = await model.classify("Charged twice", ["billing", "bug"])
        """
        return await self._classifier.classify(text, labels, examples)

    async def embed(self, texts: Iterable[str]) -> list[list[float]]:
        """Give each text a vector. The dot product of two says how alike their subjects are.

        Args:
            texts: Any number of texts. A long one is read in windows, whose vectors are averaged.

        Returns:
            A unit vector for each text, in order.

        Raises:
            InputError: A text is empty, or has more than 100,000 characters.
            UnavailableError: `load(task="classify")` has not been called on this device.

        Example:
            >>> charge, refund = await model.embed(["Charged twice", "Refund me"])
        """
        return await self._embedder.embed(checked_texts(texts))

    @overload
    async def extract_all(
        self,
        text: str,
        schema: type[T],
        *,
        system: str | None = None,
        examples: Examples | None = None,
        on_progress: OnProgress | None = None,
    ) -> list[T]: ...
    @overload
    async def extract_all(
        self,
        text: str,
        schema: Any,
        *,
        system: str | None = None,
        examples: Examples | None = None,
        on_progress: OnProgress | None = None,
    ) -> list[Any]: ...
    async def extract_all(
        self,
        text: str,
        schema: Any,
        *,
        system: str | None = None,
        examples: Examples | None = None,
        on_progress: OnProgress | None = None,
    ) -> list[Any]:
        """Find every record in a text of any length.

        Args:
            text: A statement, a table, a log, a contract. The cells of a table are copied, and
                prose is read piece by piece.
            schema: What one record looks like.
            system: Further instructions.
            examples: Pairs of another text and the list of its records, or its one record.
            on_progress: Called with the share of the text that has been read, from 0 to 1.

        Returns:
            The records, each valid, in the order of the text. One that the text has twice is there
            twice. If lines look like the records and give none, a `UserWarning` says so.

        Raises:
            PagelmError: A piece could not be read. The error's `records` are those found before it.
                So are a cancellation's.

        Example:
            >>> payments = await model.extract_all(statement, Payment)
        """
        call = AllRecords(self._pipeline, text, schema, _system(system), examples, on_progress)
        return await call.as_list()

    @overload
    async def extract_all_with_evidence(
        self,
        text: str,
        schema: type[T],
        *,
        system: str | None = None,
        examples: Examples | None = None,
        on_progress: OnProgress | None = None,
        on_record: Callable[[Any], object] | None = None,
    ) -> Extraction[list[T]]: ...
    @overload
    async def extract_all_with_evidence(
        self,
        text: str,
        schema: Any,
        *,
        system: str | None = None,
        examples: Examples | None = None,
        on_progress: OnProgress | None = None,
        on_record: Callable[[Any], object] | None = None,
    ) -> Extraction[list[Any]]: ...
    async def extract_all_with_evidence(
        self,
        text: str,
        schema: Any,
        *,
        system: str | None = None,
        examples: Examples | None = None,
        on_progress: OnProgress | None = None,
        on_record: Callable[[Any], object] | None = None,
    ) -> Extraction[list[Any]]:
        """Find every record, with the evidence for its values and the lines that gave none.

        Args:
            text: A text of any length.
            schema: What one record looks like.
            system: Further instructions.
            examples: Pairs of another text and the list of its records, or its one record.
            on_progress: Called with the share of the text that has been read, from 0 to 1.
            on_record: Called with each record as it is found.

        Returns:
            The list of records. The pointers of its spans and confidences begin with a record's
            index, and `unused` has the lines that look like the records and gave none.

        Raises:
            PagelmError: Those of `extract_all()`.

        Example:
            >>> rows = await model.extract_all_with_evidence(statement, Payment)
            >>> left_out = [statement[line.start : line.end] for line in rows.unused]
        """
        call = AllRecords(self._pipeline, text, schema, _system(system), examples, on_progress)
        return await call.with_evidence(on_record)

    def extract_all_stream(
        self,
        text: str,
        schema: Any,
        *,
        system: str | None = None,
        examples: Examples | None = None,
        on_progress: OnProgress | None = None,
    ) -> AsyncGenerator[Any, None]:
        """Give the records of `extract_all()` as they are found.

        Args:
            text: A text of any length. It is read only as far as records are asked for.
            schema: What one record looks like.
            system: Further instructions.
            examples: Pairs of another text and the list of its records, or its one record.
            on_progress: Called with the share of the text that has been read, from 0 to 1.

        Returns:
            An async iterator of valid records, in the order of the text.

        Raises:
            PagelmError: A piece could not be read. The error's `records` are those given before it.

        Example:
            >>> async for payment in model.extract_all_stream(statement, Payment):
            ...     print(payment)
        """
        call = AllRecords(self._pipeline, text, schema, _system(system), examples, on_progress)
        return call.one_by_one()

    async def ask(
        self, question: str, documents: Documents, *, system: str | None = None
    ) -> Answer:
        """Answer a question from documents of any length, and cite the passages.

        Args:
            question: It should use the documents' own language.
            documents: One text or `Document`, or several. An e-mail's attachments count too.
            system: Further instructions for the model.

        Returns:
            The answer with its citations. Its `text` is None if the documents do not say.

        Raises:
            InputError: The question is empty or too long, or the documents have no text.
            PagelmError: The others of `prompt()`.

        Example:
            >>> answer = await model.ask("When is it due?", document)
        """
        return await self._questions.answer(
            checked_question(question), checked_documents(documents), _system(system)
        )

    async def summarize(
        self, text: str, *, length: str | None = None, on_progress: OnProgress | None = None
    ) -> Reply:
        """Summarise a text of any length, with Chrome's `Summarizer` or else the language model.

        Args:
            text: What to summarise. One that does not fit the window is read piece by piece.
            length: "short", "medium" or "long".
            on_progress: Called with the share that is done, from 0 to 1.

        Returns:
            A reply whose `text` is the summary, and whose `api` says who wrote it.

        Raises:
            InputError: The text is empty, or `length` is something else.
            OutputError: The summaries of the pieces were hardly shorter than the text.
            PagelmError: The others of `prompt()`.

        Example:
            >>> summary = (await model.summarize(text, length="short")).text
        """
        return await self._tasks.summarize(text, length, on_progress)

    async def translate(self, text: str, to: str, *, source: str | None = None) -> Reply:
        """Translate a text, with Chrome's `Translator` or else the language model.

        Args:
            text: What to translate.
            to: A language tag, such as "fr" or "pt-BR".
            source: The text's language. Without it, `Translator` is used only if a detector is
                sure of the language.

        Returns:
            A reply whose `text` is the translation.

        Raises:
            InputError: The text is empty, or a language tag is malformed.
            OutputError: The model refused, or gave no translation into that language.
            PagelmError: The others of `prompt()`.

        Example:
            >>> french = (await model.translate("Good morning", to="fr")).text
        """
        return await self._tasks.translate(text, to, source)

    async def detect_language(self, text: str) -> Reply:
        """Name a text's language, with Chrome's detector, the site's, or else the language model.

        Args:
            text: What to look at.

        Returns:
            A reply whose `text` is a tag such as "fr", or "und" if the detector is unsure.

        Raises:
            PagelmError: Those of `prompt()`.

        Example:
            >>> tag = (await model.detect_language("Bonjour à tous")).text
        """
        return await self._tasks.detect_language(text)

    async def write(
        self, text: str, *, tone: str | None = None, length: str | None = None
    ) -> Reply:
        """Write a new text, with Chrome's `Writer` or else the language model.

        Args:
            text: What to write about.
            tone: "formal", "neutral" or "casual".
            length: "short", "medium" or "long".

        Returns:
            A reply whose `text` is what was written.

        Raises:
            InputError: The text is empty, or an option is something else.
            PagelmError: The others of `prompt()`.

        Example:
            >>> note = (await model.write("Thank Ada for the flowers", tone="casual")).text
        """
        return await self._tasks.run("write", text, tone=tone, length=length)

    async def rewrite(
        self, text: str, *, tone: str | None = None, length: str | None = None
    ) -> Reply:
        """Say the same in other words, with Chrome's `Rewriter` or else the language model.

        Args:
            text: What to rewrite.
            tone: "more-formal", "as-is" or "more-casual".
            length: "shorter", "as-is" or "longer".

        Returns:
            A reply whose `text` is the new wording.

        Raises:
            InputError: The text is empty, or an option is something else.
            OutputError: The model refused, replied to the text, or left it as it was.
            PagelmError: The others of `prompt()`.

        Example:
            >>> polite = (await model.rewrite("Send it now.", tone="more-formal")).text
        """
        return await self._tasks.run("rewrite", text, tone=tone, length=length)

    async def proofread(self, text: str) -> Reply:
        """Correct spelling and grammar, with Chrome's `Proofreader` or else the language model.

        Args:
            text: What to correct.

        Returns:
            A reply whose `text` is the corrected text, and whose `changes` say what is new in it.

        Raises:
            OutputError: The model refused, or gave something else than the text.
            PagelmError: The others of `prompt()`.

        Example:
            >>> corrected = (await model.proofread("Their going home.")).text
        """
        return await self._tasks.run("proofread", text)

    async def conversation(
        self,
        *,
        id: str | None = None,
        store: Store | None = None,
        system: str | None = None,
        tools: Tools = (),
        messages: Iterable[Message] | None = None,
    ) -> Conversation:
        """Open or begin a conversation. This runs nothing, and needs no model.

        Args:
            id: The name to keep it under. If the store has that one, it is opened.
            store: Where it is kept. Left out, that is this model's memory.
            system: Instructions for the model. They are not stored.
            tools: Functions that the model may call. They are not stored.
            messages: A history to begin with, such as a part of another conversation's.

        Raises:
            InputError: `messages` are not a history.
            SchemaError: A tool cannot be used.
            StorageError: It cannot be read, or has a history although `messages` were given.
            TypeError: `store` is not a store.

        Example:
            >>> chat = await model.conversation(id="notes", store=IndexedDBStore())
        """
        if store is None:  # one without an id can never be opened again, so it is not kept
            store = MemoryStore() if id is None else self._store
        if not isinstance(store, Store):
            raise TypeError(
                f"store must be an IndexedDBStore(...) or a MemoryStore(), not {store!r}."
            )
        id = uuid.uuid4().hex if id is None else id
        return await open_conversation(self._questions, id, store, system, tools, messages)

    def stats(self) -> Stats:
        """Report the cache's hits and misses, its sessions, and the latest timings.

        Example:
            >>> hits = model.stats().hits
        """
        cache = self._engine.cache
        sessions, timings = cache.describe(), tuple(self._engine.timings)
        return Stats(cache.hits, cache.misses, cache.evictions, len(sessions), sessions, timings)

    async def dispose(self) -> None:
        """Destroy every session. Requests in flight fail; later ones build what they need.

        Example:
            >>> await model.dispose()
        """
        self._engine.cache.clear()
        self._pipeline.memory.clear()

    def _prompting(
        self,
        text: str,
        system: str | None,
        schema: Any,
        tools: Tools,
        attachments: Attachments | None,
    ) -> Run:
        request = TurnRequest(
            _system(system), toolbox(tools), None if schema is None else Schema(schema)
        )
        for defined in request.tools.values():
            if defined.requires_approval:
                raise SchemaError(
                    f"Tool {defined.name!r} requires approval, and a one-shot call cannot pause.",
                    advice="Use it in `await model.conversation(tools=...)`.",
                )
        return partial(ask, self._engine, request, Prompt(text, attachments))


def _system(system: str | None) -> str:
    return "" if system is None else require_text(system, "The system prompt")
