"""The small embedding model, which is all that a batch of choices needs."""

from collections.abc import Callable

from pagelm import Capabilities, Model, Schema, has_only_choices
from pagelm.ui._base.html import file_size


class Classifier:
    def __init__(self, model: Model, on_change: Callable[[], None]) -> None:
        self.progress: float | None = None  # of its download
        self._model = model
        self._on_change = on_change
        self._known = Capabilities()

    async def look(self) -> None:
        self._known = await self._model.probe(task="classify")
        self._on_change()

    def serves(self, schema: Schema) -> bool:
        return self._known.availability == "available" and has_only_choices(schema)

    def download_for(self, schema: Schema) -> str | None:
        """The size of the download, if that would serve `schema`."""
        known = self._known
        if known.availability in ("downloadable", "downloading") and has_only_choices(schema):
            return file_size(known.download_size) if known.download_size else "a few MB"
        return None

    async def load(self) -> None:
        try:
            self._advance(0)
            self._known = await self._model.load(task="classify", on_progress=self._advance)
        finally:
            self._advance(None)

    def _advance(self, fraction: float | None) -> None:
        self.progress = fraction
        self._on_change()
