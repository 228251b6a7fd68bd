"""Folders that are slow to make, shared by every run on this machine."""

import hashlib
import os
import shutil
import subprocess
from collections.abc import Callable, Sequence
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from pagelm._core.errors import PagelmError

Progress = Callable[[str], None]

# Every edit of the package makes a new entry, and a running server may still be reading an old one.
_ENTRIES_KEPT = 12


class SiteError(PagelmError):
    """The site cannot be set up, served or built."""


def cache_dir() -> Path:
    return Path(os.environ.get("PAGELM_CACHE") or user_cache_path("pagelm")).absolute()


def key_of(*inputs: object) -> str:
    return hashlib.sha256(repr(inputs).encode()).hexdigest()[:12]


def cached(kind: str, key: str, fill: Callable[[Path], None]) -> Path:
    """The folder that `fill` filled for this key. It appears complete or not at all."""
    shelf = cache_dir() / kind
    entry = shelf / key
    if not entry.is_dir():
        shelf.mkdir(parents=True, exist_ok=True)
        with FileLock(shelf / "lock"):
            if not entry.is_dir():  # Whoever held the lock may have made it.
                draft = shelf / "draft"
                shutil.rmtree(draft, ignore_errors=True)  # Left by a run that was interrupted.
                draft.mkdir()
                fill(draft)
                draft.rename(entry)
                _prune(shelf)
    entry.touch()
    return entry


def _prune(shelf: Path) -> None:
    entries = sorted(filter(Path.is_dir, shelf.iterdir()), key=os.path.getmtime)
    for entry in entries[:-_ENTRIES_KEPT]:
        # Renamed first, so that a half-deleted entry never passes for a whole one.
        shutil.rmtree(entry.rename(shelf / "draft"))


def program(name: str) -> str:
    if found := shutil.which(name):
        return found
    raise SiteError(f"{name} is not on PATH. Install Node.js with npm, from https://nodejs.org.")


def run(job: str, command: Sequence[str | Path], *, cwd: Path, **env: str) -> str:
    """Run a program quietly. Its output is returned, or kept in a log if it fails."""
    done = subprocess.run(
        command,
        cwd=cwd,
        env=os.environ | env,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
    )
    if done.returncode:
        log = cache_dir() / "failure.log"
        log.write_text(done.stdout, encoding="utf-8")
        raise SiteError(f"Could not {job}. The reason is in {log}; run this again to retry.")
    return done.stdout
