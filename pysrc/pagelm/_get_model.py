"""Joins the API to the browser. Neither imports the other."""

from collections.abc import Sequence
from typing import Any

from ._api.model import Model
from ._browser.language_detector import guess_language
from ._browser.model.binding import Binding
from ._browser.model.embedder import SiteEmbedder
from ._runtime.backend import Backend
from ._runtime.embedder import Embedder
from ._runtime.engine import Engine, Lineup
from ._runtime.settings import Sampling, Settings


def get_model(
    *,
    backend: Any = None,
    fallback: Any = None,
    embedder: Embedder | None = None,
    languages: Sequence[str] = Settings.languages,
    sampling: Sampling = Settings.sampling,
    max_retries: int = Settings.max_retries,
    retry_delay: float = Settings.retry_delay,
    max_repairs: int = Settings.max_repairs,
    max_steps: int = Settings.max_steps,
    timeout: float = Settings.timeout,
    max_sessions: int = Settings.max_sessions,
    idle_timeout: float = Settings.idle_timeout,
) -> Model:
    """Make a model, with a session cache of its own. This does no I/O.

    Args:
        backend: Who answers in place of the browser's built-in model: a `pagelm.backends.Backend`
            or a JavaScript object shaped like `LanguageModel`. "built-in" or "fallback" uses only
            that one.
        fallback: Who answers if the first cannot: True for this site's open model, a GGUF URL, a
            `File`, anything that `backend` takes as an object, or a list of these in order.
        embedder: Who embeds in place of this site's embedding model.
        languages: The language tags of input and output.
        sampling: A mode such as "predictable", or numbers for "temperature" and "top_k".
        max_retries: How often a request is made again after a transient failure.
        retry_delay: Seconds before the first retry. Later ones wait longer.
        max_repairs: How often an invalid answer is asked for again.
        max_steps: How many steps with tool calls one turn may take.
        timeout: How many seconds the model may stay silent.
        max_sessions: How many idle sessions are kept. 0 turns the cache off.
        idle_timeout: How many seconds an idle session is kept.

    Returns:
        The model.

    Raises:
        ValueError: An option is out of range.
        TypeError: `backend`, `fallback` or `embedder` is not one of the things above.

    Example:
        >>> model = pagelm.get_model(fallback=True, languages=["en", "fr"])
    """
    settings = Settings(
        languages=languages,
        sampling=sampling,
        max_retries=max_retries,
        retry_delay=retry_delay,
        max_repairs=max_repairs,
        max_steps=max_steps,
        timeout=timeout,
        max_sessions=max_sessions,
        idle_timeout=idle_timeout,
    )
    if not isinstance(embedder, Embedder | None):
        raise TypeError(f"embedder must be a pagelm.backends.Embedder, not {embedder!r:.80}.")
    built_in = Binding.built_in()
    engine = Engine(settings, built_in)
    embedder = embedder or SiteEmbedder()
    return Model(engine, embedder, guess_language, _Backends(built_in), backend, fallback)


class _Backends:
    """Gives the same backend for the same source, so that switching back finds its sessions."""

    def __init__(self, built_in: Backend) -> None:
        self._built_in = built_in
        self._made: list[tuple[Any, Backend]] = []

    def __call__(self, backend: Any, fallback: Any) -> Lineup:
        only = backend if isinstance(backend, str) else None
        if only not in (None, "built-in", "fallback"):
            raise ValueError(
                'backend must be "built-in", "fallback", a Backend or an object shaped like '
                f"LanguageModel, not {backend!r}."
            )
        if only == "built-in":
            return [("built-in", self._built_in)]
        sources = fallback if isinstance(fallback, list | tuple) else [fallback]
        spares = [self._for(source) for source in sources if source not in (None, False)]
        if only == "fallback":
            return [("fallback", spare) for spare in spares or [self._for(True)]]
        first = self._built_in if backend is None else self._for(backend, must_be_model=True)
        return [("built-in", first), *(("fallback", spare) for spare in spares)]

    def _for(self, source: Any, *, must_be_model: bool = False) -> Backend:
        if isinstance(source, Backend):
            return source
        made = next((backend for known, backend in self._made if known == source), None)
        if made is None:
            shaped = must_be_model or hasattr(source, "create")
            made = Binding.of(source) if shaped else Binding.open_model(source)
            self._made.append((source, made))
        return made
