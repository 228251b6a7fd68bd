"""The documents that a conversation's questions are about, between its log and `ask()`."""

import base64
import hashlib
from collections.abc import Sequence
from dataclasses import replace

from pagelm._core.history.log import Log
from pagelm._core.history.messages import MAX_ATTACHMENT_BYTES, said
from pagelm._core.history.records import Answered, Attached, Cited
from pagelm._core.spans import Span
from pagelm._documents.document import Document
from pagelm._runtime.report import Report

from .answers import Citation
from .questions import Questions

NOT_SAID = "The documents do not say."


class ConversationDocuments:
    """Each is written out once and read back once."""

    def __init__(self, questions: Questions) -> None:
        self._questions = questions
        self._opened: dict[str, tuple[Attached, Document]] = {}

    def attached(self, documents: Sequence[Document]) -> list[Attached]:
        return list({each.id: each for each in map(self._attached, documents)}.values())

    def asked_about(self, log: Log, index: int) -> list[Document]:
        return [self._document(log, id) for id in log.documents_of(index)]

    def cited(self, log: Log, index: int) -> list[Citation]:
        return [
            Citation(self._document(log, id), Span(start, end))
            for id, start, end in log.citations_of(index)
        ]

    async def answer(self, system: str, log: Log, report: Report) -> Answered:
        ids = log.documents_of(log.turn_start)
        documents = self.asked_about(log, log.turn_start)
        answer = await self._questions.answer(log.turn[0].text, documents, system)
        report.usage += answer.usage
        id_of = dict(zip(map(id, documents), ids, strict=True))
        cited = tuple(Cited(id_of[id(each.document)], *each.span) for each in answer.citations)
        return Answered(said("assistant", answer.text or NOT_SAID), citations=cited)

    def _attached(self, document: Document) -> Attached:
        for record, opened in self._opened.values():
            if opened is document:
                return record
        # An e-mail's attachments are documents of their own here.
        stored = replace(document, attachments=()).to_json()
        file = document.original if len(document.original or b"") <= MAX_ATTACHMENT_BYTES else None
        digest = hashlib.sha256(stored.encode() + (file or b"")).hexdigest()[:32]
        record = Attached(digest, stored, base64.b64encode(file).decode() if file else None)
        self._opened[digest] = record, document
        return record

    def _document(self, log: Log, id: str) -> Document:
        if id not in self._opened:
            record = log.attached[id]
            file = base64.b64decode(record.original) if record.original else None
            self._opened[id] = record, Document.from_json(record.document, original=file)
        return self._opened[id][1]
