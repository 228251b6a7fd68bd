"""A Hugging Face repository that holds GGUF files or a checkpoint to convert."""

import re
from collections.abc import Sequence
from pathlib import Path

from pagelm._core.errors import InputError
from pagelm._site.models import bundle
from pagelm._site.models.model_files import GGUF, check_download
from pagelm._site.models.repository import RepositorySource
from pagelm._site.models.source import Plan, Progress, versioned_name

# Best first. Q4_K_M is the usual balance of size and quality.
_PREFERRED_VARIANTS = ("Q4_K_M", "Q4_0", "Q5_K_M", "Q8_0")
_SETTINGS_FILES = (
    "config.json",
    "tokenizer.json",
    "tokenizer_config.json",
    "chat_template.jinja",
    "generation_config.json",
)
_WEIGHTS_FILE = re.compile(r"model(-\d+-of-\d+)?\.safetensors")
_NOT_A_WHOLE_MODEL = re.compile(r"mmproj|imatrix|-\d{5}-of-\d{5}\.gguf$", re.IGNORECASE)


class HubSource(RepositorySource):
    def __init__(self, repository: str, variant: str | None, cache_dir: Path) -> None:
        super().__init__(repository, f"{repository}:{variant}", cache_dir)
        self._variant = variant

    def _look_up(self, scratch: Path) -> Plan:
        repository = self._repository
        revision, files = repository.latest()
        if chosen := choose_gguf(repository.name, files, self._variant):
            stem = versioned_name(Path(chosen).stem, repository.name, revision, chosen)
            return Plan(stem + GGUF, repository.size(chosen, revision), revision, (chosen,))

        weights = [name for name in files if _WEIGHTS_FILE.fullmatch(name)]
        if not weights:
            raise InputError(
                f"{repository.name} holds neither a one-file GGUF model nor a safetensors "
                "checkpoint. Name a repository that does."
            )
        from pagelm._site.models.convert import Checkpoint

        settings = [name for name in _SETTINGS_FILES if name in files]
        repository.download(settings, revision, scratch)
        size = Checkpoint(scratch, repository.name).converted_size()
        return Plan(self._converted_name(revision), size, revision, (*settings, *weights))

    def _is_current(self, plan: Plan) -> bool:
        return not _converts(plan) or plan.file_name == self._converted_name(plan.revision)

    def _fetch(self, plan: Plan, scratch: Path, on_progress: Progress) -> Path:
        self._repository.download(plan.files, plan.revision, scratch, on_progress)
        if not _converts(plan):
            path = scratch / plan.files[0]
            check_download(path, f"{self._repository.name}/{path.name}")
            return path

        from pagelm._site.models.convert import Checkpoint

        on_progress(f"Converting {self.name}")
        converted = scratch / plan.file_name
        Checkpoint(scratch, self._repository.name).convert(converted)
        return converted

    def _converted_name(self, revision: str) -> str:
        from pagelm._site.models.convert import FORMAT_VERSION

        version = (self._repository.name, revision, FORMAT_VERSION)
        return versioned_name(self.name, *version) + bundle.SUFFIX


def _converts(plan: Plan) -> bool:
    return any(map(_WEIGHTS_FILE.fullmatch, plan.files))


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
