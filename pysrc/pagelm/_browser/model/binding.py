"""The one binding. The built-in API, the open model and any polyfill all pass through it."""

import re
import sys
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, Self, get_args

from pagelm._browser.host import import_script, is_in_worker
from pagelm._core.errors import ForVisitors, InputError, PagelmError, UnavailableError
from pagelm._core.history.messages import Audio, Image, Media, Message, check_attachment_size
from pagelm._core.prompting.fingerprint import SessionSpec
from pagelm._core.prompting.profiles import ModelProfile, open_model_profile
from pagelm._core.results import LANGUAGE_MODEL, Availability
from pagelm._runtime.backend import Backend, Description, OnProgress, Session
from pagelm._runtime.backend_handle import answered

from . import wire
from .failures import FRAME_FORBIDS
from .operation import Operation, result_of, session_from
from .session import BrowserSession

_OR_FALL_BACK = "or pass fallback=True to run an open model in the page."
_START_THE_RELAY = (
    "Import pagelm.js in the page, or in a notebook run `await pagelm.notebook.connect()`, or run "
    "Python on the page's main thread."
)
# Each is a cause and its advice.
_OBSTACLES = {
    "worker": (
        "LanguageModel does not exist in a worker, and this worker's page has no relay to it.",
        _START_THE_RELAY,
    ),
    "relay-gone": ("The page's relay to the built-in model has gone.", _START_THE_RELAY),
    "insecure": (
        "LanguageModel needs a secure origin, and this one is insecure.",
        ForVisitors(
            "Open the page with https:// in place of http://.",
            programmer="Serve the page over HTTPS or from localhost.",
        ),
    ),
    "frame": FRAME_FORBIDS,
    "missing": (
        "This browser has no LanguageModel API.",
        ForVisitors("Use desktop Chrome.", programmer=f"Use desktop Chrome, {_OR_FALL_BACK}"),
    ),
}
_MEDIA: dict[str, type[Image] | type[Audio]] = {"image": Image, "audio": Audio}

_IN_BROWSER = sys.platform == "emscripten"


class Binding(Backend):
    def __init__(
        self, name: str, find: Callable[[str], Awaitable[Any]], *, ours: bool = False
    ) -> None:
        """`find` gives the object that implements the API of a name, or raises."""
        self._name = name
        self._find = find
        self._is_ours = ours  # the open model, whose ways need no probing

    @classmethod
    def built_in(cls) -> Self:
        async def find(api: str) -> Any:
            source = await _bridge()
            obstacle = source.obstacleTo(api)
            if obstacle and is_in_worker():
                source = await import_script("relay-client")
                obstacle = await source.obstacleTo(api)
            if obstacle:
                cause, advice = _OBSTACLES[obstacle]
                raise UnavailableError(cause, advice=advice)
            return source.builtIn(api)

        return cls(_built_in_name(), find)

    @classmethod
    def of(cls, model: Any) -> Self:
        if not all(hasattr(model, name) for name in ("availability", "create", "js_id")):
            raise TypeError(
                "backend must be a pagelm.backends.Backend, or a JavaScript object with "
                f"availability() and create(), not {type(model).__name__}."
            )

        async def find(api: str) -> Any:
            _require_language_model(api)
            return model

        return cls("This page's model", find)

    @classmethod
    def open_model(cls, source: Any) -> Self:
        if not (source is True or (isinstance(source, str) and source) or hasattr(source, "slice")):
            raise TypeError(f"fallback must be True, a GGUF URL or a File, not {source!r:.80}.")
        model = None

        async def find(api: str) -> Any:
            nonlocal model
            _require_language_model(api)
            if model is None:
                bridge = await _bridge()
                module = await import_script("open-model")
                if not bridge.isSource(source):
                    raise UnavailableError(f"The fallback {source!r:.80} is not a URL or a File.")
                model = module.openModel(source)
            return model

        return cls("The open model", find, ours=True)

    async def describe(self) -> Description:
        model = await self._find(LANGUAGE_MODEL)
        described = await result_of((await _bridge()).describe(model), "start") or {}
        name, converted = described.get("name") or self._name, described.get("converted")
        # Only pagelm's own open model says whether it is converted.
        profile = (
            ModelProfile() if converted is None else open_model_profile(name, converted=converted)
        )
        return Description(name, described.get("size"), profile)

    async def availability(self, spec: SessionSpec) -> Availability:
        word: Availability = await self._ask("availability", spec)
        return word if word in get_args(Availability) else "unavailable"

    async def explain_unavailable(self, spec: SessionSpec) -> UnavailableError:
        # Only create() says why, and it cannot download what is unavailable.
        try:
            (await answered(self._open(spec, ()))).destroy()
        except UnavailableError as error:
            return error
        except PagelmError as error:
            return UnavailableError(f"The model is unavailable. {error.cause}", advice=error.advice)
        return UnavailableError(
            "The model is unavailable on this device.",
            advice=ForVisitors("Try again later.", programmer=f"Try again later, {_OR_FALL_BACK}"),
        )

    async def reads_tools(self, spec: SessionSpec) -> bool:
        return bool(await self._ask("readsTools", spec))

    async def reads_sampling_mode(self, spec: SessionSpec) -> bool:
        return self._is_ours or bool(await self._ask("readsSamplingMode", spec))

    async def create(self, spec: SessionSpec, history: Sequence[Message]) -> Session:
        # After any click, create() would start a download that nobody has asked for.
        if await self.availability(spec) in ("downloadable", "downloading"):
            raise UnavailableError(
                "The model that this request needs is not loaded.",
                advice="Call `await model.load()` from a click.",
            )
        return await self._open(spec, history)

    async def download(self, spec: SessionSpec, on_progress: OnProgress) -> None:
        api, bridge = await self._find(spec.api), await _bridge()
        # The session is left unclaimed, so it is destroyed.
        with Operation(bridge.create(api, wire.options(spec), "[]"), "start") as operation:
            await operation.finish(on_progress)

    async def decode(self, source: object, media_type: str) -> Media:
        bridge = await _bridge()
        from pyodide.ffi import to_js

        if isinstance(source, bytes):
            source = to_js(source)
        elif not hasattr(source, "js_id") or not bridge.isAttachable(source):
            kind = getattr(getattr(source, "constructor", None), "name", type(source).__name__)
            raise InputError(f"it must be bytes, a path, a Blob, a File or a canvas, not {kind}.")
        elif hasattr(source, "size"):
            check_attachment_size(int(source.size))
        decoded = await bridge.decode(source, media_type)
        if decoded.kind not in _MEDIA and is_in_worker():
            relay = await import_script("relay-client")
            decoded = await relay.decode(source, media_type) or decoded
        if decoded.kind not in _MEDIA:
            raise InputError(
                f"it could not be decoded as an image or as audio ({decoded.reason}).",
                advice="Save it as PNG, JPEG, WebP, WAV or MP3.",
            )
        check_attachment_size(int(decoded.bytes.length))
        return _MEDIA[decoded.kind](decoded.bytes.to_bytes(), decoded.type)

    async def _ask(self, question: str, spec: SessionSpec) -> Any:
        api, bridge = await self._find(spec.api), await _bridge()
        return await result_of(getattr(bridge, question)(api, wire.options(spec)), "start")

    async def _open(self, spec: SessionSpec, history: Sequence[Message]) -> Session:
        api, bridge = await self._find(spec.api), await _bridge()
        creating = bridge.create(api, wire.options(spec), *wire.initial_prompts(spec, history))
        return BrowserSession(await session_from(creating, "start"), spec)


async def _bridge() -> Any:
    if not _IN_BROWSER:
        raise UnavailableError(
            "There is no LanguageModel API outside a browser, and no open model.",
            advice="Use a local server with get_model(backend=pagelm.backends."
            'OpenAICompatible("http://localhost:11434/v1")), run the open model with the '
            "command `pagelm extract`, or in tests pass backend=pagelm.testing.ScriptedModel(...).",
        )
    return await import_script("bridge")


def _built_in_name() -> str:
    """Each browser has a model of its own. Those built on Chromium add their name to Chrome's."""
    agent = ""
    if _IN_BROWSER:
        import js

        agent = js.navigator.userAgent
    if " Edg" in agent:
        return "Edge's built-in model"
    is_chrome = re.search(r"Chrome/[\d.]+ (Mobile )?Safari/[\d.]+$", agent)
    return "Chrome's built-in model" if is_chrome else "The browser's built-in model"


def _require_language_model(api: str) -> None:
    if api != LANGUAGE_MODEL:
        raise UnavailableError(f"Only the browser itself has a {api}.")
