"""What the commands run in the page. Everything goes in and out as JSON."""

import base64
from collections.abc import Awaitable, Callable
from typing import Any

import pagelm
from pagelm._extraction.doubt import Evidence
from pagelm.backends import OpenAICompatible
from pagelm.ui._base.documents import with_attachments
from pagelm.ui._base.explain import explain

# A "text", or a file's "name" and its "data" in Base64.
Source = dict[str, str]
Json = dict[str, Any]


class Work:
    _model: pagelm.Model
    _password: str | None
    _schema: pagelm.Schema
    _examples: list[tuple[str, Any]]
    _documents: list[str]
    _parts: list[tuple[str, pagelm.Document | pagelm.InputError]]

    async def call(self, method: str, arguments: Json) -> Json:
        """An "error" is the fault of one text. With "stop", all that follow would fail too."""
        run: Callable[..., Awaitable[Json]] = getattr(self, method)
        try:
            return await run(**arguments)
        except pagelm.PagelmError as error:
            if isinstance(error, pagelm.UnavailableError) or method in ("start", "prepare"):
                return {"stop": explain(error)}
            return {"error": explain(error)}

    async def start(
        self, server: Json | None, has_model: bool, has_embedder: bool, password: str | None
    ) -> Json:
        """The browser's own model is never used: without a window, it only echoes."""
        backend = OpenAICompatible(**server) if server else "fallback"
        self._model = pagelm.get_model(backend=backend, sampling="most-predictable")
        self._password = password
        if has_model:
            await self._model.load()
        if has_embedder:
            await self._model.load(task="classify")
        return {}

    async def prepare(self, schema: Any, examples: list[Any], documents: list[Source]) -> Json:
        self._schema = pagelm.Schema(schema)
        self._examples = [(await self._read(source), value) for source, value in examples]
        self._documents = [await self._read(source) for source in documents]
        return {}

    async def open(self, source: Source) -> Json:
        """An e-mail's attachments and a mailbox's e-mails are parts of their file."""
        document = await self._read(source)
        assert isinstance(document, pagelm.Document)
        self._parts = with_attachments(document, "")
        return {"parts": [name for name, _ in self._parts]}

    async def extract_part(self, number: int, many: bool) -> Json:
        if isinstance(part := self._parts[number][1], pagelm.InputError):
            raise part
        return await self._extract(part, many)

    async def extract(self, source: Source, many: bool) -> Json:
        return await self._extract(await self._read(source), many)

    async def ask(self, question: str, source: Source | None) -> Json:
        documents = [await self._read(source)] if source else self._documents
        answer = await self._model.ask(question, documents)
        return {"output": answer.text, "citations": [each.text for each in answer.citations]}

    async def call_a_tool(self, source: Source, tools: list[Json]) -> Json:
        """The call that the answer opens with, or None if it opens with words. No tool runs."""
        declared = [pagelm.tool(lambda **_: None, requires_approval=True, **each) for each in tools]
        chat = await self._model.conversation(tools=declared)
        async with chat.stream(await self._read(source)) as stream:
            async for event in stream:
                if isinstance(event, pagelm.TextDelta):
                    return {"output": None}
        calls = ({"name": call.name, "arguments": call.arguments} for call in chat.pending)
        return {"output": next(calls, None)}

    async def _read(self, source: Source) -> str:
        if "text" in source:
            return source["text"]
        data = base64.b64decode(source["data"])
        return await pagelm.read_document(data, name=source["name"], password=self._password)

    async def _extract(self, text: str, many: bool) -> Json:
        model, schema, examples = self._model, self._schema, self._examples
        found: pagelm.Extraction[Any] | pagelm.BatchResult
        if many:
            found = await model.extract_all_with_evidence(text, schema, examples=examples)
        else:  # As in Batch, the embedding model fills a record of choices.
            [found] = [each async for each in model.extract_many([text], schema, examples=examples)]
            if found.error:
                return {"error": explain(found.error)}
        notes = list(getattr(text, "notes", ()))
        if 0 < (read := sum(end - start for start, end in found.read)) < len(text.strip()):
            notes.append(f"Passages of it were read: {read:,} of {len(text):,} characters.")
        unused = (" ".join(text[start:end].split()) for start, end in found.unused)
        notes += (f"This line gave no record: “{line}”." for line in unused)
        evidence = Evidence.of(found.output, found.spans, found.confidence)
        return {
            "output": found.output,
            "confidence": evidence.confidence,
            "doubts": evidence.doubts,
            "notes": notes,
        }


work = Work()
