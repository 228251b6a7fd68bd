"""Turns the name of a model into one file that the site can serve."""

import os
import re
from pathlib import Path

from pagelm._core.errors import InputError
from pagelm._site.models.embedding import EmbeddingSource
from pagelm._site.models.hub import HubSource
from pagelm._site.models.model_files import SUFFIXES
from pagelm._site.models.source import FileSource, ModelInfo, ModelSource
from pagelm._site.models.url import UrlSource

__all__ = [
    "DEFAULT_EMBEDDING_MODEL",
    "DEFAULT_MODEL",
    "LARGER_MODEL",
    "ModelInfo",
    "ModelSource",
    "resolve",
    "resolve_embedding",
]

DEFAULT_MODEL = "ibm-granite/granite-4.0-350m"
LARGER_MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
DEFAULT_EMBEDDING_MODEL = "Xenova/all-MiniLM-L6-v2"

_REPOSITORY = re.compile(r"(?P<name>\w[\w.-]*/\w[\w.-]*)(?::(?P<variant>[\w.-]+))?", re.ASCII)


def resolve(spec: str, cache_dir: Path) -> ModelSource:
    """Decide whether `spec` is a URL, a file or a repository, without using the network."""
    if _is_url(spec):
        return UrlSource(spec, cache_dir)
    if _path(spec).is_file():
        return FileSource(_path(spec))
    if repository := _repository(spec):
        return HubSource(repository["name"], repository["variant"], cache_dir)
    raise InputError(
        f"The model {spec!r} {_problem(spec)}. Name a GGUF or .pagelm file, its URL, or a Hugging "
        f"Face repository such as {DEFAULT_MODEL}."
    )


def resolve_embedding(spec: str, cache_dir: Path) -> ModelSource:
    """The same for an embedding model, which is a repository or a file made from one."""
    if _path(spec).is_file():
        return FileSource(_path(spec), embedding=True)
    if (repository := _repository(spec)) and not repository["variant"]:
        return EmbeddingSource(spec, cache_dir)
    subject = "cannot be a URL" if _is_url(spec) else f"{spec!r} {_problem(spec)}"
    raise InputError(
        f"The embedding model {subject}. Name a .pagelm file, or a Hugging Face repository such "
        f"as {DEFAULT_EMBEDDING_MODEL}."
    )


def _is_url(spec: str) -> bool:
    return spec.lower().startswith(("http://", "https://"))


def _path(spec: str) -> Path:
    return Path(os.path.expanduser(spec))  # Path's own method raises for an unknown user.


def _repository(spec: str) -> re.Match[str] | None:
    match = _REPOSITORY.fullmatch(spec)
    # "models/tiny.gguf" has the form of a repository's name, but is a mistyped path.
    return match if match and not match["name"].lower().endswith(SUFFIXES) else None


def _problem(spec: str) -> str:
    return "is a folder" if spec and _path(spec).is_dir() else "does not exist"
