"""The site's embedding model, which web/embedding-model.js runs."""

import json
import sys
from collections.abc import Sequence
from typing import Any

from pagelm._browser.host import import_script
from pagelm._core.errors import ForVisitors, UnavailableError
from pagelm._core.results import Availability
from pagelm._runtime.backend import Description, OnProgress
from pagelm._runtime.embedder import Embedder

from .operation import Operation, result_of

_IN_BROWSER = sys.platform == "emscripten"


class SiteEmbedder(Embedder):
    _bridge: Any = None
    _model: Any = None

    async def describe(self) -> Description:
        await self._find()
        described = await result_of(self._bridge.describe(self._model), "start")
        return Description(described["name"], described["size"])

    async def availability(self) -> Availability:
        await self._find()
        word: Availability = await result_of(self._bridge.availability(self._model, "{}"), "start")
        if word == "unavailable":
            raise UnavailableError(
                "This site has no embedding model.",
                advice=ForVisitors(
                    "Use the language model.", programmer="Build it with --embedding-model."
                ),
            )
        return word

    async def download(self, on_progress: OnProgress) -> None:
        await self._find()
        # The session is left unclaimed, so it is destroyed.
        with Operation(self._bridge.create(self._model, "{}", "[]"), "start") as operation:
            await operation.finish(on_progress)

    async def embed(self, texts: Sequence[str]) -> list[list[float]]:
        await self._find()
        return list(await result_of(self._bridge.embed(self._model, json.dumps(texts)), "start"))

    async def _find(self) -> None:
        if self._model is not None:
            return
        if not _IN_BROWSER:
            raise UnavailableError(
                "The site's embedding model runs only in a browser.",
                advice="Pass get_model(embedder=...), in tests a pagelm.testing.ScriptedEmbedder.",
            )
        self._bridge = await import_script("bridge")
        self._model = (await import_script("embedding-model")).embeddingModel()
