"""Joins the API to the browser. Neither imports the other."""

from collections.abc import Sequence
from typing import Any

from ._api.model import Model
from ._browser.model.binding import Binding
from ._runtime.backend import Backend
from ._runtime.engine import Engine
from ._runtime.settings import Sampling, Settings


def get_model(
    *,
    backend: Any = None,
    fallback: Any = None,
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
    """A model with a session cache of its own. This does no I/O.

    `backend` is any object shaped like `LanguageModel`, or "built-in" or "fallback" to use only
    that. `fallback` is True for this site's open model, a GGUF URL, or a `File`.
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
    return Model(Engine(settings), _Backends(), backend, fallback)


class _Backends:
    """Gives the same backend for the same source, so that switching back finds its sessions."""

    def __init__(self) -> None:
        self._built_in = Binding.built_in()
        self._made: list[tuple[Any, Backend]] = []

    def __call__(self, backend: Any, fallback: Any) -> tuple[Backend | None, Backend | None]:
        if isinstance(backend, str):
            if backend not in ("built-in", "fallback"):
                raise ValueError(
                    f'backend must be "built-in", "fallback" or an object shaped like '
                    f"LanguageModel, not {backend!r}."
                )
            if backend == "built-in":
                return self._built_in, None
            return None, self._for(True if fallback in (None, False) else fallback)
        first = self._built_in if backend is None else self._for(backend, must_be_model=True)
        return first, None if fallback in (None, False) else self._for(fallback)

    def _for(self, source: Any, *, must_be_model: bool = False) -> Backend:
        if isinstance(source, Backend):
            return source
        made = next((backend for known, backend in self._made if known == source), None)
        if made is None:
            shaped = must_be_model or hasattr(source, "create")
            made = Binding.of(source) if shaped else Binding.open_model(source)
            self._made.append((source, made))
        return made
