"""What every kind of model source offers, and the cache that downloaded ones share."""

import hashlib
import json
import re
import shutil
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

from pagelm._core.errors import InputError, UnavailableError
from pagelm._site.models.model_files import is_embedding_model, suffix_of, wrong_kind

Progress = Callable[[str], None]

LICENCE_FILE = re.compile(r"licen[cs]e|copying|notice|use_policy", re.IGNORECASE)


@dataclass(frozen=True)
class Notice:
    """What a build says of a work that it redistributes. `licence` is usually an SPDX name."""

    name: str
    origin: str = ""
    licence: str = ""
    texts: Sequence[str] = ()


@dataclass(frozen=True)
class ModelInfo:
    """`file_name` changes with the weights, because browsers cache a model by its URL."""

    name: str
    file_name: str
    size: int | None


class ModelSource(ABC):
    name: str
    remote_url: str | None = None

    @abstractmethod
    def describe(self) -> ModelInfo:
        """What a visitor is shown before agreeing to the download. Fetches no weights."""

    @abstractmethod
    def prepare(self, on_progress: Progress) -> Path:
        """The model's file, downloaded and converted if this is the first time."""

    def notice(self) -> Notice:
        return Notice(f"The model {self.name}")


class FileSource(ModelSource):
    """A model's file on this machine, served from where it is."""

    def __init__(self, path: Path, *, embedding: bool = False) -> None:
        self.name = path.stem
        self._path = path.absolute()
        self._embedding = embedding
        self._check()

    def describe(self) -> ModelInfo:
        self._check()
        status = self._path.stat()
        stem = versioned_name(self.name, self._path, status.st_size, status.st_mtime_ns)
        return ModelInfo(self.name, stem + suffix_of(self._path, self.name), status.st_size)

    def prepare(self, on_progress: Progress) -> Path:
        self._check()
        return self._path

    def _check(self) -> None:
        try:
            embedding = is_embedding_model(self._path, str(self._path))
        except OSError as error:
            raise InputError(f"Cannot read the model {self._path}: {error.strerror}.") from error
        if embedding != self._embedding:
            raise wrong_kind(str(self._path), embedding=embedding)


@dataclass(frozen=True)
class Plan:
    """One version of a remote model. It is stored, so that later starts need no network."""

    file_name: str
    size: int | None
    revision: str = ""
    files: tuple[str, ...] = ()


class CachedSource(ModelSource):
    """A remote model. Its file appears in the cache complete and checked, or not at all."""

    def __init__(self, name: str, spec: str, cache_dir: Path) -> None:
        self.name = name
        self._folder = cache_dir / versioned_name(name, spec)
        self._plan_file = self._folder / "plan.json"
        self._outdated_plan: Plan | None = None

    @abstractmethod
    def _look_up(self, scratch: Path) -> Plan:
        """Ask the remote end what there is."""

    @abstractmethod
    def _fetch(self, plan: Plan, scratch: Path, on_progress: Progress) -> Path:
        """Make the model's file somewhere in `scratch`."""

    def _is_current(self, plan: Plan) -> bool:
        """False if this version of pagelm would make another file than the plan names."""
        return True

    def describe(self) -> ModelInfo:
        plan = self._plan()
        path = self._folder / plan.file_name
        return ModelInfo(self.name, path.name, path.stat().st_size if path.exists() else plan.size)

    def prepare(self, on_progress: Progress) -> Path:
        plan = self._plan()
        path = self._folder / plan.file_name
        if path.exists():
            return path
        with self._workspace("download") as scratch:
            if not path.exists():  # Whoever held the lock may have made it.
                try:
                    self._fetch(plan, scratch, on_progress).replace(path)
                except InputError:
                    self._plan_file.unlink(missing_ok=True)  # The publisher may yet mend it.
                    raise
        return path

    def _plan(self) -> Plan:
        if self._outdated_plan:
            return self._outdated_plan
        stored = self._stored_plan()
        if stored and self._is_current(stored):
            return stored
        try:
            return self._new_plan()
        except UnavailableError:
            if not (stored and (self._folder / stored.file_name).exists()):
                raise
            self._outdated_plan = stored  # Without a network, an older file is better than none.
            return stored

    def _new_plan(self) -> Plan:
        with self._workspace("look-up") as scratch:
            plan = self._stored_plan()  # Whoever held the lock may have made it.
            if not (plan and self._is_current(plan)):
                plan = self._look_up(scratch)
                draft = scratch / self._plan_file.name
                draft.write_text(json.dumps(asdict(plan)), encoding="utf-8")
                draft.replace(self._plan_file)
        return plan

    def _stored_plan(self) -> Plan | None:
        try:
            fields = json.loads(self._plan_file.read_bytes())
            return Plan(**fields | {"files": tuple(fields["files"])})
        except (OSError, ValueError, TypeError, KeyError):
            return None

    @contextmanager
    def _workspace(self, job: str) -> Iterator[Path]:
        """An empty folder that one thread of one process has at a time."""
        from filelock import FileLock

        scratch = self._folder / job
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            with FileLock(self._folder / f"{job}.lock"):
                shutil.rmtree(scratch, ignore_errors=True)  # Left by a run that was killed.
                scratch.mkdir()
                try:
                    yield scratch
                finally:
                    shutil.rmtree(scratch, ignore_errors=True)
        except OSError as error:
            raise UnavailableError(
                f"Cannot store {self.name} in {self._folder}: {error.strerror or error}. "
                "Free some space or make the folder writable, then try again."
            ) from error


def versioned_name(name: str, *version: object) -> str:
    """A file's stem that is safe in a URL and differs for each `version`."""
    stem = re.sub(r"[^A-Za-z0-9_.-]+", "-", name).strip(".-")[:80] or "model"
    return f"{stem}-{hashlib.sha256(repr(version).encode()).hexdigest()[:12]}"


def downloading(what: str, size: int | None) -> str:
    return f"Downloading {what}" + (f" ({size / 1e6:,.0f} MB)" if size else "")
