"""Reads one Hugging Face repository, and puts its client's failures in our words."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from pagelm._core.errors import InputError, UnavailableError
from pagelm._site.models.source import LICENCE_FILE, CachedSource, Notice, Progress, downloading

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

    def notice(self, scratch: Path) -> Notice:
        """The licence that its card names, and the files that go with it."""
        from huggingface_hub import CardData

        with self._hub_errors():
            info = _hub().model_info(self.name, timeout=30)
        card = info.card_data or CardData()
        names = [sibling.rfilename for sibling in info.siblings or ()]
        files = [name for name in names if LICENCE_FILE.match(name) and not name.endswith(".pdf")]
        self.download(files, info.sha or "main", scratch)
        named = [card.get("license_name") or card.get("license"), card.get("license_link")]
        return Notice(
            f"The model {self.name}, which may have been converted to 8 bits",
            f"https://huggingface.co/{self.name}",
            " ".join(map(str, filter(None, named))),
            [(scratch / name).read_text("utf-8", "replace") for name in files],
        )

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


class RepositorySource(CachedSource):
    def __init__(self, repository: str, spec: str, cache_dir: Path) -> None:
        super().__init__(repository.partition("/")[2], spec, cache_dir)
        self._repository = Repository(repository)

    def notice(self) -> Notice:
        """It is kept, so that later builds need no network."""
        kept = self._folder / "notice.json"
        with self._workspace("notice") as scratch:
            if not kept.exists():
                try:
                    notice = self._repository.notice(scratch)
                except (InputError, UnavailableError):
                    return super().notice()
                (draft := scratch / kept.name).write_text(json.dumps(asdict(notice)), "utf-8")
                draft.replace(kept)
        return Notice(**json.loads(kept.read_bytes()))


def _hub() -> "HfApi":
    from huggingface_hub import HfApi  # Slow to import, and a cached model does not need it.

    return HfApi()
