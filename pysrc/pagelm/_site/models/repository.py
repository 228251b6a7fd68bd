"""Reads one Hugging Face repository, and puts its client's failures in our words."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from pagelm._core.errors import InputError, UnavailableError
from pagelm._site.models.source import Progress, downloading

if TYPE_CHECKING:
    from huggingface_hub import HfApi

_WORTH_MENTIONING = (".gguf", ".onnx", ".safetensors")


class Repository:
    def __init__(self, name: str) -> None:
        self.name = name

    def latest(self) -> tuple[str, list[str]]:
        """The newest revision, and the names of its files."""
        with self._hub_errors():
            info = _hub().model_info(self.name, timeout=30)
        return info.sha or "main", [sibling.rfilename for sibling in info.siblings or ()]

    def size(self, file: str, revision: str) -> int | None:
        with self._hub_errors():
            from huggingface_hub import hf_hub_url

            url = hf_hub_url(self.name, file, revision=revision)
            return _hub().get_hf_file_metadata(url=url).size

    def download(
        self, files: Iterable[str], revision: str, folder: Path, on_progress: Progress | None = None
    ) -> None:
        for file in files:
            if on_progress and file.endswith(_WORTH_MENTIONING):
                on_progress(downloading(f"{self.name}/{file}", self.size(file, revision)))
            with self._hub_errors():
                _hub().hf_hub_download(self.name, file, revision=revision, local_dir=folder)

    @contextmanager
    def _hub_errors(self) -> Iterator[None]:
        try:
            yield
        # The hub's client lets its transports' errors through, and they share no base class.
        except Exception as error:
            status = getattr(getattr(error, "response", None), "status_code", None)
            if status in (401, 403, 404):
                raise InputError(
                    f"Hugging Face has no repository {self.name} that you may read (HTTP "
                    f"{status}). Check the name; for a gated or private one, set HF_TOKEN."
                ) from error
            cause = str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
            raise UnavailableError(
                f"Could not download {self.name} from Hugging Face: {cause}. Check the "
                "connection and try again, or name a model file on this machine."
            ) from error


def _hub() -> "HfApi":
    from huggingface_hub import HfApi  # Slow to import, and a cached model does not need it.

    return HfApi()
