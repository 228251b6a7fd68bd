"""The documents behind the texts that outlast a reload: their pages, boxes and tables."""

import asyncio
from collections.abc import Iterable
from typing import Any

from pagelm import Document
from pagelm._app.saved_state import storage_key
from pagelm.ui._base.dom import new_file, read_bytes
from pagelm.ui._base.kept_input import KeptFiles


class KeptDocuments:
    """Each is one file: its JSON, a zero byte, and its original. A password is never kept."""

    def __init__(self) -> None:
        self.lost: list[str] = []  # the names of those that the browser did not keep
        self._files = KeptFiles(storage_key("documents"))
        self._kept: list[tuple[Document, Any]] = []
        self._turn = asyncio.Lock()

    async def read(self) -> dict[str, Document]:
        """Each by its text."""
        async with self._turn:
            files, self.lost = await self._files.read()
            for file in files:
                stored, _, original = (await read_bytes(file)).partition(b"\0")
                document = Document.from_json(stored.decode(), original=original or None)
                self._kept.append((document, file))
            return {document.text: document for document, _ in self._kept}

    async def keep(self, texts: Iterable[str]) -> None:
        """Those of `texts` that are documents, or stand for one that is kept."""
        async with self._turn:
            kept = []
            for text in texts:
                same = [each for each in self._kept if each[0] == text]
                if isinstance(text, Document) and not any(each[0] is text for each in same):
                    file = new_file(text.name, text.to_json(), b"\0", text.original or b"")
                    same = [(text, file)]
                kept += same[:1]
            self._kept = kept
            await self._files.write([file for _, file in kept])
