"""A model's options, checked once."""

import math
import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pagelm._core.prompting.fingerprint import SessionSpec

_LONGEST_BACKOFF = 16  # times the first
_SAMPLING_NAMES = {"temperature": "temperature", "top_k": "topK", "topK": "topK"}

Sampling = str | Mapping[str, float] | None


@dataclass(frozen=True)
class Settings:
    languages: Sequence[str] = ("en",)
    sampling: Sampling = None
    max_retries: int = 3
    retry_delay: float = 0.25
    max_repairs: int = 2
    max_steps: int = 8
    timeout: float = 120.0
    max_sessions: int = 8
    idle_timeout: float = 300.0

    def __post_init__(self) -> None:
        least = {"max_retries": 0, "max_repairs": 0, "max_steps": 1, "max_sessions": 0}
        for name, minimum in least.items():
            if not isinstance(value := getattr(self, name), int) or value < minimum:
                raise ValueError(f"{name} must be a whole number from {minimum} up, not {value!r}.")
        for name in ("timeout", "idle_timeout", "retry_delay"):
            value = getattr(self, name)
            if not isinstance(value, int | float) or not (
                value > 0 or (value == 0 and name == "retry_delay")
            ):
                raise ValueError(f"{name} must be a positive number of seconds, not {value!r}.")
        tags = (self.languages,) if isinstance(self.languages, str) else tuple(self.languages)
        if not tags or not all(isinstance(tag, str) and tag for tag in tags):
            raise ValueError(f'languages must be tags such as ["en"], not {self.languages!r}.')
        object.__setattr__(self, "languages", tuple(dict.fromkeys(tags)))
        self._sampling_options()

    @property
    def base_spec(self) -> SessionSpec:
        # The open model would otherwise keep a prefix of its own, with caching turned off.
        caching = {} if self.max_sessions else {"reusePrefix": False}
        options = {**self._sampling_options(), **caching}
        return SessionSpec(languages=tuple(self.languages), options=options)

    def backoff(self, retry: int) -> float:
        longest: float = self.retry_delay * min(2 ** (retry - 1), _LONGEST_BACKOFF)
        return longest * random.uniform(0.5, 1)

    def _sampling_options(self) -> dict[str, Any]:
        if self.sampling is None:
            return {}
        if isinstance(self.sampling, str):
            return {"samplingMode": self.sampling}
        if isinstance(self.sampling, Mapping) and all(
            name in _SAMPLING_NAMES and isinstance(value, int | float) and math.isfinite(value)
            for name, value in self.sampling.items()
        ):
            return {_SAMPLING_NAMES[name]: value for name, value in self.sampling.items()}
        raise ValueError(
            'sampling must be a mode such as "predictable", or numbers for "temperature" and '
            f'"top_k", not {self.sampling!r}.'
        )
