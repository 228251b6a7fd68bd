"""What shapes a session, and the digest that the cache is keyed by."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from pagelm._core.history.messages import Modality
from pagelm._core.results import LANGUAGE_MODEL


@dataclass(frozen=True)
class SessionSpec:
    """Everything that a session is created with, but its history.

    Attributes:
        system: The system prompt.
        examples: Questions and their answers, which the session reads before its history.
        written_from: What those two were written from. It stands for them in the fingerprint,
            because prose about a schema changes with the order of the schema's keys.
        tools: Each has a `name`, a `description` and an `inputSchema`.
        native_tools: Whether to declare `tools` to the model. If not, `system` describes them.
        modalities: The kinds of attachment that the session will be given.
        languages: The language tags of input and output.
        options: `samplingMode`, `temperature` and `topK`, where the caller has set them.
        api: "LanguageModel", or the name of one of Chrome's task APIs.

    Example:
        >>> spec = SessionSpec(system="Be brief.")
    """

    system: str = ""
    examples: tuple[tuple[str, str], ...] = ()
    written_from: Any = None
    # Each is {name, description, inputSchema}. They are declared to the browser if `native_tools`.
    tools: tuple[Mapping[str, Any], ...] = ()
    native_tools: bool = False
    modalities: frozenset[Modality] = frozenset()
    languages: tuple[str, ...] = ("en",)
    # Further create() options, by their JavaScript names: sampling, or a task API's own.
    options: Mapping[str, Any] = field(default_factory=dict)
    api: str = LANGUAGE_MODEL

    @property
    def stateless(self) -> bool:
        """A task API's session remembers nothing between requests."""
        return self.api != LANGUAGE_MODEL

    def fingerprint(self, backend: str) -> str:
        """Give the key under which sessions of this spec are cached.

        Args:
            backend: What tells this back end from the model's others.

        Example:
            >>> SessionSpec("Be brief.").fingerprint("a") == SessionSpec().fingerprint("a")
            False
        """
        unordered = {
            "tools": sorted(self.tools, key=lambda tool: tool["name"]),
            "modalities": sorted(self.modalities),
            "languages": sorted(self.languages),
        }
        prose = {} if self.written_from is None else {"system": None, "examples": None}
        return digest({**vars(self), **unordered, **prose, "backend": backend})


def digest(value: Any) -> str:
    canonical = json.dumps(value, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(canonical.encode("ascii")).hexdigest()
