"""The answers so far, on disk, so that an interrupted run goes on where it stopped."""

import hashlib
import json
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from pagelm._core.errors import InputError

from .in_page import Json

_FIRST_LINE = b'{"format": "pagelm-progress"}\n'


def digest(*inputs: object) -> str:
    return hashlib.sha256(json.dumps(inputs).encode()).hexdigest()


class Journal:
    """One line for each answer, under a digest of all that went into it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._answers: dict[str, Json] = {}
        content = path.read_bytes() if path.exists() else b""
        if content and not content.startswith(_FIRST_LINE):
            raise InputError(f"{path} is not a file of pagelm's progress, and is left as it is.")
        for line in content.splitlines()[1:]:
            with suppress(ValueError):  # The last one may have been cut short.
                key, self._answers[key] = json.loads(line)

    def get(self, key: str) -> Json | None:
        return self._answers.get(key)

    def answer(self, key: str, ask: Callable[[], Json]) -> Json:
        """A failure is not kept, so the next run tries it again."""
        if key in self._answers:
            return self._answers[key]
        if "error" not in (answer := ask()):
            self.keep(key, answer)
        return answer

    def keep(self, key: str, answer: Json) -> None:
        self._answers[key] = answer
        with self.path.open("ab") as file:
            file.write((b"\n" if file.tell() else _FIRST_LINE) + json.dumps([key, answer]).encode())
            file.flush()
            os.fsync(file.fileno())
