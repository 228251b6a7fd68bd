"""The two kinds of model file, GGUF and our bundle. A file's first bytes tell which it is."""

from pathlib import Path

from pagelm._core.errors import InputError
from pagelm._site.models import bundle

GGUF = ".gguf"
_MAGICS = {GGUF: b"GGUF", bundle.SUFFIX: bundle.MAGIC}
SUFFIXES = tuple(_MAGICS)
MAGIC_LENGTH = max(map(len, _MAGICS.values()))


def suffix_for(start: bytes, origin: str) -> str:
    """The suffix that suits a file which begins with `start`."""
    for suffix, magic in _MAGICS.items():
        if start.startswith(magic):
            return suffix
    raise InputError(
        f"{origin} is not a GGUF model or a {bundle.SUFFIX} file. Name the file itself (not a web "
        "page about it), or a Hugging Face repository."
    )


def suffix_of(path: Path, origin: str) -> str:
    with path.open("rb") as file:
        return suffix_for(file.read(MAGIC_LENGTH), origin)


def is_embedding_model(path: Path, origin: str) -> bool:
    if suffix_of(path, origin) == GGUF:
        return False
    try:
        return bundle.read_settings(path).get("kind") == "embedding"
    except ValueError as error:
        raise _damaged(origin) from error


def check_download(path: Path, origin: str) -> None:
    """Refuse anything but a language model that holds all that it lists."""
    from gguf import GGUFReader

    if is_embedding_model(path, origin):
        raise wrong_kind(origin, embedding=True)
    try:
        complete = suffix_of(path, origin) != GGUF or bool(GGUFReader(path).tensors)
    except (ValueError, IndexError, KeyError, OverflowError):
        complete = False
    if not complete:
        raise _damaged(origin)


def wrong_kind(origin: str, *, embedding: bool) -> InputError:
    if embedding:
        return InputError(f"{origin} is an embedding model. Give it to --embedding-model.")
    return InputError(f"{origin} is not an embedding model. Give a language model to --model.")


def _damaged(origin: str) -> InputError:
    return InputError(f"{origin} is a damaged or incomplete model file. Use another copy.")
