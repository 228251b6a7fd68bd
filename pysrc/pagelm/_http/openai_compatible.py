"""The back end itself."""

from collections.abc import Mapping, Sequence
from typing import Any

from pagelm._core.errors import BackendError, ForVisitors, PagelmError, UnavailableError
from pagelm._core.history.messages import Message
from pagelm._core.prompting.fingerprint import SessionSpec
from pagelm._core.results import Availability
from pagelm._runtime.backend import Backend, CannotStartError, Description, Session

from .catalogue import Catalogue, catalogue_of
from .chat_request import TEMPERATURES
from .client import Listing, Server, UnreachableError
from .failures import NotServedError
from .served_model import ServedModel
from .session import ServerSession


class OpenAICompatible(Backend):
    """A model on a server with OpenAI's chat API, such as llama.cpp's, Ollama or LM Studio.

    Every text that the model reads is sent to `base_url`. Making one does no I/O.

    Args:
        base_url: The API's address, which usually ends in "/v1".
        model: The model's name on the server. Left out, it is the first of `models()`.
        api_key: Sent as a bearer token.
        context_window: The model's window on the server, in tokens. A smaller one that the
            server reports wins. If there is neither, it is 4,096.
        native_tools: Whether to declare tools through the API. If not, or if the server refuses
            them, the prompt describes them.
        images: Whether the model takes images.
        extra_body: More fields for every request, such as `{"reasoning_effort": "none"}`.
        local_only: Whether to refuse `model` if the server passes its requests on, as Ollama does
            for a cloud model. A model that you do not name is never such a one.

    Raises:
        ValueError: An argument is malformed.

    Example:
        >>> ollama = OpenAICompatible("http://localhost:11434/v1", model="qwen3")
        >>> model = pagelm.get_model(backend=ollama)
    """

    def __init__(
        self,
        base_url: str,
        *,
        model: str | None = None,
        api_key: str | None = None,
        context_window: int | None = None,
        native_tools: bool = True,
        images: bool = False,
        extra_body: Mapping[str, Any] | None = None,
        local_only: bool = False,
    ) -> None:
        if model is not None and not (isinstance(model, str) and model):
            raise ValueError(f"model must be a name, not {model!r:.80}.")
        if context_window is not None and not (
            isinstance(context_window, int) and context_window > 0
        ):
            raise ValueError(f"context_window must be a number of tokens, not {context_window!r}.")
        self._server = Server(base_url, api_key)
        self._name = model
        self._must_be_local = local_only or model is None
        self._model: ServedModel | None = None
        self._stated_window = context_window
        self._native_tools = native_tools
        self._modalities = {"image"} if images else set()
        self._extra_body = dict(extra_body or {})

    async def models(self) -> list[str]:
        """Ask the server for the names of the models that it runs itself, and that can chat.

        Ollama's cloud models are left out, because their requests leave the machine.

        Returns:
            The names, in the server's order.

        Raises:
            BackendError: No server answered, or not as this API does.
            UnavailableError: The address or the key is wrong.

        Example:
            >>> names = await OpenAICompatible("http://localhost:11434/v1").models()
        """
        catalogue = await catalogue_of(self._server, await self._server.listing())
        return [name for name in catalogue.listing if await _is_offered(catalogue, name)]

    async def describe(self) -> Description:
        return Description(self._name or self._server.url, address=self._server.url)

    async def availability(self, spec: SessionSpec) -> Availability:
        if spec.stateless or spec.modalities - self._modalities:
            return "unavailable"
        if not (spec.native_tools or spec.modalities):  # those are asked after the plain question
            await self._meet_server()
        return "available"

    async def reads_tools(self, spec: SessionSpec) -> bool:
        return self._native_tools and (self._model or await self._meet_server()).traits.has_tools

    async def reads_sampling_mode(self, spec: SessionSpec) -> bool:
        return True

    async def create(self, spec: SessionSpec, history: Sequence[Message]) -> Session:
        if (mode := spec.options.get("samplingMode", "balanced")) not in TEMPERATURES:
            raise BackendError(f"sampling must be one of {', '.join(TEMPERATURES)}, not {mode!r}.")
        model = self._model or await self._meet_server()
        await model.wake()
        if spec.native_tools and not model.traits.has_tools:  # llama.cpp would drop them in silence
            raise CannotStartError(f"The template of {self._name} has no tools.")
        return ServerSession(spec, history, model)

    async def _meet_server(self) -> ServedModel:
        listing = await self._listing()
        if self._model and self._model.catalogue.listing == listing:
            return self._model
        self._model = None
        try:
            catalogue = await catalogue_of(self._server, listing)
        except PagelmError:
            if self._must_be_local:
                raise
            catalogue = Catalogue(self._server, listing)
        self._name = name = self._name or await self._first_offered(catalogue)
        if self._must_be_local and (not catalogue.lists(name) or catalogue.is_remote(name)):
            raise UnavailableError(
                f"The server at {self._server.url} does not run {name} itself.",
                advice=ForVisitors("Choose another model."),
            )
        model = ServedModel(self._server, catalogue, name, self._extra_body, self._stated_window)
        await model.refresh()
        self._model = model
        return model

    async def _listing(self) -> Listing:
        try:
            return await self._server.listing()
        except UnreachableError as error:  # not worth a retry: the fallback may answer
            raise UnavailableError(error.cause, advice=error.advice) from error
        except NotServedError:  # a server need not list its models
            if self._must_be_local:
                raise
            return {}

    async def _first_offered(self, catalogue: Catalogue) -> str:
        for name in catalogue.listing:
            if await _is_offered(catalogue, name):
                return name
        raise UnavailableError(
            f"The server at {self._server.url} has no model that it runs itself and that can chat.",
            advice=ForVisitors("Download or load one there."),
        )


async def _is_offered(catalogue: Catalogue, name: str) -> bool:
    return not catalogue.is_remote(name) and await catalogue.can_chat(name)
