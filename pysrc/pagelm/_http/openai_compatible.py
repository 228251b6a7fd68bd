"""The back end itself."""

from collections.abc import AsyncGenerator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from pagelm._core.errors import BackendError, ForVisitors, PagelmError, UnavailableError
from pagelm._core.history.messages import Message
from pagelm._core.prompting.draft import Chunk
from pagelm._core.prompting.fingerprint import SessionSpec
from pagelm._core.prompting.likelihoods import Likelihoods
from pagelm._core.results import Availability
from pagelm._runtime.backend import Backend, Description, Session
from pagelm._runtime.transcript_session import TranscriptSession

from .chat_request import TEMPERATURES, chat_request
from .client import Server, Traits, UnreachableError
from .failures import NotServedError

# Ollama's default. It does not say what it has, and cuts a longer prompt without a word.
_ASSUMED_WINDOW = 4096


class OpenAICompatible(Backend):
    """A model on a server with OpenAI's chat API, such as llama.cpp's, Ollama or LM Studio.

    Every text that the model reads is sent to `base_url`. Making one does no I/O.

    Args:
        base_url: The API's address, which usually ends in "/v1".
        model: The model's name on the server. Left out, it is the first that the server lists.
        api_key: Sent as a bearer token.
        context_window: The model's window on the server, in tokens. Left out, it is what the
            server reports, or 4,096 if it reports none.
        native_tools: Whether to declare tools through the API. If not, or if the server refuses
            them, the prompt describes them.
        images: Whether the model takes images.
        extra_body: More fields for every request, such as `{"reasoning_effort": "none"}`.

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
    ) -> None:
        if model is not None and not (isinstance(model, str) and model):
            raise ValueError(f"model must be a name, not {model!r:.80}.")
        if context_window is not None and not (
            isinstance(context_window, int) and context_window > 0
        ):
            raise ValueError(f"context_window must be a number of tokens, not {context_window!r}.")
        self._server = Server(base_url, api_key)
        self._model = model
        self._stated_window = context_window
        self._traits = Traits()
        self._native_tools = native_tools
        self._modalities = {"image"} if images else set()
        self._extra_body = dict(extra_body or {})

    async def models(self) -> list[str]:
        """Ask the server for the names of its models.

        Returns:
            The names, in the server's order.

        Raises:
            BackendError: No server answered, or not as this API does.
            UnavailableError: The address or the key is wrong.

        Example:
            >>> names = await OpenAICompatible("http://localhost:11434/v1").models()
        """
        return list(await self._server.listing())

    async def describe(self) -> Description:
        return Description(self._model or self._server.url)

    async def availability(self, spec: SessionSpec) -> Availability:
        if spec.stateless or spec.modalities - self._modalities:
            return "unavailable"
        if not (spec.native_tools or spec.modalities):  # those are asked after the plain question
            await self._meet_server()
        return "available"

    async def reads_tools(self, spec: SessionSpec) -> bool:
        return self._native_tools and self._traits.has_tools

    async def reads_sampling_mode(self, spec: SessionSpec) -> bool:
        return True

    async def create(self, spec: SessionSpec, history: Sequence[Message]) -> Session:
        if (mode := spec.options.get("samplingMode", "balanced")) not in TEMPERATURES:
            raise BackendError(f"sampling must be one of {', '.join(TEMPERATURES)}, not {mode!r}.")
        fields = {"model": self._model, **self._extra_body}
        window = self._stated_window or self._traits.window or _ASSUMED_WINDOW
        return _ServerSession(spec, history, self._server, fields, window)

    async def _meet_server(self) -> None:
        try:
            listing = await self._server.listing()
        except UnreachableError as error:  # not worth a retry: the fallback may answer
            raise UnavailableError(error.cause, advice=error.advice) from error
        except NotServedError:  # a server need not list its models
            if self._model is None:
                raise
            return
        self._model = self._model or next(iter(listing), None)
        if self._model is None:
            raise UnavailableError(
                f"The server at {self._server.url} has no model.",
                advice=ForVisitors("Download or load one there."),
            )
        if any(entry.get("owned_by") == "llamacpp" for entry in listing.values()):
            with suppress(PagelmError):
                self._traits = await self._server.llama_cpp_traits()


class _ServerSession(TranscriptSession):
    def __init__(
        self,
        spec: SessionSpec,
        history: Sequence[Message],
        server: Server,
        fields: Mapping[str, Any],
        window: int,
    ) -> None:
        super().__init__(spec, history)
        self.window = window
        self._server = server
        self._fields = fields

    def reply(
        self, transcript: Sequence[Message], constraint: Any
    ) -> AsyncGenerator[Chunk | Likelihoods, None]:
        return self._server.chat(
            {**chat_request(self.spec, transcript, constraint), **self._fields}
        )
