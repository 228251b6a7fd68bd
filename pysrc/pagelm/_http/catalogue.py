"""What a server says of its models. Each kind has routes of its own for that."""

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import quote

from pagelm._core.errors import BackendError, PagelmError

from .client import Listing, Server, UnreachableError

_CLOUD_TAG = re.compile(r"[:-]cloud$", re.IGNORECASE)


class Traits(NamedTuple):
    """A model that is not loaded has no window yet."""

    window: int | None = None
    has_tools: bool = True
    is_loaded: bool = True


class Catalogue:
    """A server of no known kind."""

    may_cut_prompts = True  # where they are too long, and not refuse them

    def __init__(self, server: Server, listing: Listing, details: Listing | None = None) -> None:
        self.listing = listing
        self._server = server
        self._details = details or {}

    def lists(self, name: str) -> bool:
        return name in self.listing

    def is_remote(self, name: str) -> bool:
        """Whether the server passes this model's requests on to another machine."""
        return bool(_CLOUD_TAG.search(name) or self.listing.get(name, {}).get("remote_host"))

    async def can_chat(self, name: str) -> bool:
        return True

    async def traits(self, name: str) -> Traits:
        return Traits(_tokens(self.listing.get(name, {}).get("max_model_len")))  # vLLM's


class _LlamaCpp(Catalogue):
    may_cut_prompts = False

    async def traits(self, name: str) -> Traits:
        """Its listing has only the window that the model was trained with."""
        if (traits := await self._properties("")).window:
            return traits
        with suppress(BackendError):  # a router, which refuses this until the model is loaded
            return await self._properties(f"?model={quote(name, safe='')}&autoload=false")
        return Traits(is_loaded=False)

    async def _properties(self, query: str) -> Traits:
        async with self._server.beside_api(f"/props{query}") as properties:
            return Traits(
                _tokens(properties["default_generation_settings"].get("n_ctx")),
                bool(properties.get("chat_template_caps", {}).get("supports_tools", True)),
            )


class _Ollama(Catalogue):
    def lists(self, name: str) -> bool:
        return _tagged(name) in self._details

    def is_remote(self, name: str) -> bool:
        details = self._details.get(_tagged(name))
        return details is None or bool(details.get("remote_host")) or super().is_remote(name)

    async def can_chat(self, name: str) -> bool:
        capabilities = self._details.get(_tagged(name), {}).get("capabilities")
        if capabilities is None:  # some versions tell them only model by model
            with suppress(PagelmError):
                async with self._server.beside_api("/api/show", {"model": name}) as shown:
                    capabilities = shown["capabilities"]
        return not isinstance(capabilities, list) or "completion" in capabilities

    async def traits(self, name: str) -> Traits:
        if self.is_remote(name):
            return Traits()
        async with self._server.beside_api("/api/ps") as running:
            loaded = _by_tag(running).get(_tagged(name))
            return Traits(_tokens(loaded["context_length"])) if loaded else Traits(is_loaded=False)


class _LMStudio(Catalogue):
    async def can_chat(self, name: str) -> bool:
        return bool(self._details.get(name, {}).get("type", "llm") in ("llm", "vlm"))

    async def traits(self, name: str) -> Traits:
        async with self._server.beside_api("/api/v1/models") as listed:
            for model in listed["models"]:
                for loaded in model["loaded_instances"]:
                    if name in (model["key"], loaded.get("id")):
                        return Traits(_tokens(loaded["config"]["context_length"]))
        return Traits(is_loaded=False)


async def catalogue_of(server: Server, listing: Listing) -> Catalogue:
    """It raises if the server may be Ollama, and does not say which of its models are remote."""
    owners = [entry.get("owned_by") for entry in listing.values()]
    if "llamacpp" in owners:
        return _LlamaCpp(server, listing)
    try:
        async with server.beside_api("/api/tags") as tags:
            return _Ollama(server, listing, _by_tag(tags))
    except PagelmError as error:
        # To a page, a missing route without CORS headers looks like a missing server.
        has_failed = getattr(error, "transient", False) and not isinstance(error, UnreachableError)
        if has_failed or "library" in owners:
            raise
    with suppress(PagelmError):
        async with server.beside_api("/api/v1/models") as listed:
            return _LMStudio(server, listing, {model["key"]: model for model in listed["models"]})
    return Catalogue(server, listing)


def _by_tag(answer: Any) -> dict[str, Mapping[str, Any]]:
    models = answer["models"] or ()
    return {_tagged(model.get("name") or model["model"]): model for model in models}


def _tagged(name: str) -> str:
    """To Ollama, "Qwen3" is "qwen3:latest"."""
    return name.lower() + ("" if ":" in name.rpartition("/")[2] else ":latest")


def _tokens(count: object) -> int | None:
    return count if isinstance(count, int) and count > 0 else None
