"""Each tab keeps its own fields, and a new one begins with the latest of any."""

import json
from typing import NamedTuple

from pagelm._app.saved_state import recall, remember, storage_key
from pagelm.ui._base.preferences import read_in_tab, write_in_tab

from .flat_fields import from_text, to_schema
from .samples import sample_for

_KEYS = ("schema", "examples")
_MOST_SET_ASIDE = 10


class Definition(NamedTuple):
    text: str  # of the JSON Schema, which may be unfinished
    set_name: str  # of the saved set whose examples are in use

    @property
    def is_own(self) -> bool:
        """Whether a user has worked on it."""
        fields = from_text(self.text)
        is_sample = fields and (sample := sample_for(to_schema(fields))) and sample.fields == fields
        return bool(self.text.strip()) and not is_sample


class KeptFields:
    def __init__(self) -> None:
        text, set_name = (read_in_tab(storage_key(key)) for key in _KEYS)
        self._hold(_latest() if text is None else Definition(text, set_name or ""))

    @property
    def set_aside(self) -> list[Definition]:
        """The user's own fields that others have replaced, the latest last."""
        return [Definition(*each) for each in json.loads(recall("set-aside") or "[]")]

    def keep(self, definition: Definition) -> None:
        """What another tab has stored meanwhile is set aside: that tab may be closed by now."""
        if definition == self.current:
            return
        if (latest := _latest()).text not in (self.current.text, definition.text):
            self.put_aside(latest)
        self._hold(definition)
        for key, value in zip(_KEYS, definition, strict=True):
            remember(key, value)

    def put_aside(self, definition: Definition) -> None:
        if definition.is_own:
            _store([*self.set_aside, definition])

    def take_back(self) -> Definition | None:
        """The current fields go to the back, so that pressing on goes through them all."""
        if not (entries := self.set_aside):
            return None
        latest = entries.pop()
        _store([self.current, *entries] if self.current.is_own else entries)
        return latest

    def _hold(self, definition: Definition) -> None:
        self.current = definition
        for key, value in zip(_KEYS, definition, strict=True):
            write_in_tab(storage_key(key), value)


def _latest() -> Definition:
    return Definition(*(recall(key) or "" for key in _KEYS))


def _store(entries: list[Definition]) -> None:
    distinct = [each for n, each in enumerate(entries, 1) if each not in entries[n:]]
    remember("set-aside", json.dumps(distinct[-_MOST_SET_ASIDE:]))
