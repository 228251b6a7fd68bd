"""Folders that are slow to make, shared by every run on this machine."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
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
    """The folder that `fill` filled for this key. It appears complete or not at all.

    One that has since lost a file raises `SiteError`, and is made again by the next call.
    """
    shelf = cache_dir() / kind
    entry = shelf / key
    if not _is_made(entry):
        shelf.mkdir(parents=True, exist_ok=True)
        with FileLock(shelf / "lock"):
            if not _is_made(entry):  # Whoever held the lock may have made it.
                _remove(entry)
                draft = shelf / "draft"
                shutil.rmtree(draft, ignore_errors=True)  # Left by a run that was interrupted.
                draft.mkdir()
                fill(draft)
                _write_inventory(draft, _inventory_of(entry))
                draft.rename(entry)
                _prune(shelf)
    _check_inventory(entry)
    entry.touch()
    return entry


def discard_damaged(entry: Path, name: str) -> SiteError:
    """Remove an entry whose file `name` is not as it was made, and give the error to raise."""
    with FileLock(entry.parent / "lock"):
        _remove(entry)
    return SiteError(f"{entry / name} is missing or incomplete. Run this again to make it anew.")


def _is_made(entry: Path) -> bool:
    return entry.is_dir() and _inventory_of(entry).exists()


def _inventory_of(entry: Path) -> Path:
    return entry.with_name(f"{entry.name}.json")


def _write_inventory(folder: Path, inventory: Path) -> None:
    files = filter(Path.is_file, folder.rglob("*"))
    sizes = {file.relative_to(folder).as_posix(): file.stat().st_size for file in files}
    inventory.write_text(json.dumps(sizes), encoding="utf-8")


def _check_inventory(entry: Path) -> None:
    """A disk cleaner or a virus scanner may have removed a single file."""
    for name, size in json.loads(_inventory_of(entry).read_bytes()).items():
        file = entry / name
        if not file.is_file() or file.stat().st_size != size:
            raise discard_damaged(entry, name)


def _prune(shelf: Path) -> None:
    entries = sorted(filter(Path.is_dir, shelf.iterdir()), key=os.path.getmtime)
    for entry in entries[:-_ENTRIES_KEPT]:
        with suppress(PermissionError):  # Windows will not move a folder that is being read.
            _remove(entry)


def _remove(entry: Path) -> None:
    draft = entry.with_name("draft")
    shutil.rmtree(draft, ignore_errors=True)
    with suppress(FileNotFoundError):  # Another run has just removed it.
        # Renamed first, so that a half-deleted entry never passes for a whole one.
        shutil.rmtree(entry.rename(draft), ignore_errors=True)
    _inventory_of(entry).unlink(missing_ok=True)


def program(name: str) -> str:
    # On Windows, Python 3.12.0 would find the shell script that lies beside npm.cmd.
    is_batch_file = sys.platform == "win32" and name == "npm"
    if found := (is_batch_file and shutil.which("npm.cmd")) or shutil.which(name):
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
