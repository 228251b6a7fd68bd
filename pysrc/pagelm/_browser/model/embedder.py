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


class SiteEmbedder(Embedder):
    async def describe(self) -> Description:
        described = await result_of(await _begin("describe"), "start")
        return Description(described["name"], described["size"])

    async def availability(self) -> Availability:
        word: Availability = await result_of(await _begin("availability", "{}"), "start")
        if word == "unavailable":
            raise UnavailableError(
                "This site has no embedding model.",
                advice=ForVisitors(
                    "Use the language model.", programmer="Build it with --embedding-model."
                ),
            )
        return word

    async def download(self, on_progress: OnProgress) -> None:
        with Operation(await _begin("load"), "start") as operation:
            await operation.finish(on_progress)

    async def embed(self, texts: Sequence[str]) -> list[list[float]]:
        return list(await result_of(await _begin("embed", json.dumps(texts)), "start"))


async def _begin(operation: str, *arguments: str) -> Any:
    """One of bridge.js's operations, on the embedding model."""
    if sys.platform != "emscripten":
        raise UnavailableError(
            "The site's embedding model runs only in a browser.",
            advice="Pass get_model(embedder=...), in tests a pagelm.testing.ScriptedEmbedder.",
        )
    bridge, model = await import_script("bridge"), await import_script("embedding-model")
    return getattr(bridge, operation)(model, *arguments)
