"""Turns what `--model` names into one GGUF file that the site can serve."""

import os
import re
from pathlib import Path

from pagelm._core.errors import InputError
from pagelm._site.models.hub import HubSource
from pagelm._site.models.source import FileSource, ModelInfo, ModelSource
from pagelm._site.models.url import UrlSource

__all__ = ["DEFAULT_MODEL", "ModelInfo", "ModelSource", "resolve"]

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"

_REPOSITORY = re.compile(r"(?P<name>\w[\w.-]*/\w[\w.-]*)(?::(?P<variant>[\w.-]+))?", re.ASCII)


def resolve(spec: str, cache_dir: Path) -> ModelSource:
    """Decide whether `spec` is a URL, a file or a repository, without using the network."""
    if spec.lower().startswith(("http://", "https://")):
        return UrlSource(spec, cache_dir)
    path = Path(os.path.expanduser(spec))  # Path's own method raises for an unknown user.
    if path.is_file():
        return FileSource(path)
    repository = _REPOSITORY.fullmatch(spec)
    # "models/tiny.gguf" has the form of a repository's name, but is a mistyped path.
    if repository and not repository["name"].lower().endswith(".gguf"):
        return HubSource(repository["name"], repository["variant"], cache_dir)
    problem = "is a folder" if spec and path.is_dir() else "does not exist"
    raise InputError(
        f"The model {spec!r} {problem}. Name a GGUF file, its URL, or a Hugging Face "
        f"repository such as {DEFAULT_MODEL}."
    )
