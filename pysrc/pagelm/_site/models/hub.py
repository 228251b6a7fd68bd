"""A Hugging Face repository that holds GGUF files or a checkpoint to convert."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from pagelm._core.errors import InputError, UnavailableError
from pagelm._site.models.source import (
    CachedSource,
    Plan,
    Progress,
    check_download,
    downloading,
    versioned_name,
)

if TYPE_CHECKING:
    from huggingface_hub import HfApi

# Best first. Q4_K_M is the usual balance of size and quality.
_PREFERRED_VARIANTS = ("Q4_K_M", "Q4_0", "Q5_K_M", "Q8_0")
_SETTINGS_FILES = ("config.json", "tokenizer.json", "tokenizer_config.json", "chat_template.jinja")
_WEIGHTS_FILE = re.compile(r"model(-\d+-of-\d+)?\.safetensors")
_NOT_A_WHOLE_MODEL = re.compile(r"mmproj|imatrix|-\d{5}-of-\d{5}\.gguf$", re.IGNORECASE)


class HubSource(CachedSource):
    def __init__(self, repository: str, variant: str | None, cache_dir: Path) -> None:
        super().__init__(repository.partition("/")[2], f"{repository}:{variant}", cache_dir)
        self._repository = repository
        self._variant = variant

    def _look_up(self, scratch: Path) -> Plan:
        with self._hub_errors():
            info = _hub().model_info(self._repository, timeout=30)
        revision = info.sha or "main"
        files = [sibling.rfilename for sibling in info.siblings or ()]
        if chosen := choose_gguf(self._repository, files, self._variant):
            file_name = versioned_name(Path(chosen).stem, self._repository, revision, chosen)
            return Plan(file_name, self._size(chosen, revision), revision, (chosen,))

        weights = [name for name in files if _WEIGHTS_FILE.fullmatch(name)]
        if not weights:
            raise InputError(
                f"{self._repository} holds neither a one-file GGUF model nor a safetensors "
                "checkpoint. Name a repository that does."
            )
        from pagelm._site.models.convert import FORMAT_VERSION, Checkpoint

        settings = [name for name in _SETTINGS_FILES if name in files]
        for name in settings:
            self._download(name, revision, scratch)
        size = Checkpoint(scratch, self._repository).converted_size()
        file_name = versioned_name(f"{self.name}-Q8_0", self._repository, revision, FORMAT_VERSION)
        return Plan(file_name, size, revision, (*settings, *weights))

    def _fetch(self, plan: Plan, scratch: Path, on_progress: Progress) -> Path:
        for name in plan.files:
            if name not in _SETTINGS_FILES:
                size = self._size(name, plan.revision)
                on_progress(downloading(f"{self._repository}/{name}", size))
            path = self._download(name, plan.revision, scratch)
        if path.suffix == ".gguf":
            check_download(path, f"{self._repository}/{path.name}")
            return path

        from pagelm._site.models.convert import Checkpoint

        on_progress(f"Converting {self.name} to GGUF")
        converted = scratch / plan.file_name
        Checkpoint(scratch, self._repository).convert(converted)
        return converted

    def _size(self, name: str, revision: str) -> int | None:
        with self._hub_errors():
            from huggingface_hub import hf_hub_url

            url = hf_hub_url(self._repository, name, revision=revision)
            return _hub().get_hf_file_metadata(url=url).size

    def _download(self, name: str, revision: str, folder: Path) -> Path:
        with self._hub_errors():
            path = _hub().hf_hub_download(
                self._repository, name, revision=revision, local_dir=folder
            )
        return Path(path)

    @contextmanager
    def _hub_errors(self) -> Iterator[None]:
        try:
            yield
        # The hub's client lets its transports' errors through, and they share no base class.
        except Exception as error:
            status = getattr(getattr(error, "response", None), "status_code", None)
            if status in (401, 403, 404):
                raise InputError(
                    f"Hugging Face has no repository {self._repository} that you may read (HTTP "
                    f"{status}). Check the name; for a gated or private one, set HF_TOKEN."
                ) from error
            cause = str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
            raise UnavailableError(
                f"Could not download {self._repository} from Hugging Face: {cause}. Check the "
                "connection and try again, or give --model a GGUF file."
            ) from error


def _hub() -> "HfApi":
    from huggingface_hub import HfApi  # Slow to import, and a cached model does not need it.

    return HfApi()


def choose_gguf(repository: str, files: Sequence[str], variant: str | None) -> str | None:
    """The GGUF file that `variant` names, or the best for a browser, or None if there is none."""
    models = sorted(
        (name for name in files if name.endswith(".gguf") and not _NOT_A_WHOLE_MODEL.search(name)),
        key=lambda name: (len(name), name),
    )
    for wanted in (variant,) if variant else _PREFERRED_VARIANTS:
        for name in models:
            if wanted.lower() in name.lower():
                return name
    if variant:
        choices = f"It has {', '.join(models)}" if models else f"Leave out ':{variant}'"
        raise InputError(f"{repository} has no GGUF file named like {variant}. {choices}.")
    return models[0] if models else None
