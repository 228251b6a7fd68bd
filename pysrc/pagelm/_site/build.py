"""Writes the site to a folder, for any file server to host."""

import json
import shutil
import zlib
from collections.abc import Iterable
from contextlib import suppress
from fnmatch import fnmatch
from pathlib import Path

from pagelm._site.cache import Progress, SiteError, key_of
from pagelm._site.models import ModelSource
from pagelm._site.site import (
    IMMUTABLE,
    MODEL_INFO,
    MODELS,
    SERVICE_WORKER,
    Site,
    assemble,
    content_of,
    model_json,
)

# Lists what a build wrote, which is all that the next one may replace or remove.
RECORD = "pagelm-build.json"


def build(folder: Path, model: ModelSource | None, on_progress: Progress) -> None:
    earlier = _earlier_files(folder)
    site = assemble(on_progress, offline=True)
    weights: Site = {}
    if model:
        file = model.prepare(on_progress)
        weights[MODELS + model.describe().file_name] = file
    site[MODEL_INFO] = model_json(model.describe() if model else None)
    site[SERVICE_WORKER] = _service_worker(site, has_model=bool(model))
    _write(site | weights, folder, earlier)


def _service_worker(site: Site, *, has_model: bool) -> bytes:
    """A browser installs the worker again when its text changes, so the text names the build."""
    files = {name: content_of(file) for name, file in sorted(site.items())}
    source = files.pop(SERVICE_WORKER)
    # The page keeps the snapshot itself.
    names = [name for name in files if not name.startswith(f"{IMMUTABLE}snapshot-")]
    seldom_used = (f"{IMMUTABLE}pydantic-*", "*.whl", *(() if has_model else ["wllama/*"]))
    this_build = {
        "id": key_of({name: zlib.crc32(content) for name, content in files.items()}),
        "files": names,
        "keptOnUse": [name for name in names if any(fnmatch(name, each) for each in seldom_used)],
    }
    return f"const BUILD = {json.dumps(this_build)};\n".encode() + source


def _earlier_files(folder: Path) -> set[str]:
    if folder.exists() and not folder.is_dir():
        raise SiteError(f"{folder} is a file. Name a new or empty folder.")
    # A fresh checkout of a branch for publishing holds hidden files only.
    if all(file.name.startswith(".") for file in folder.glob("*")):
        return set()
    try:
        names = set(json.loads((folder / RECORD).read_bytes())["files"])
        if all((folder / name).resolve().is_relative_to(folder.resolve()) for name in names):
            return names
    except (OSError, ValueError, KeyError, TypeError):
        pass
    raise SiteError(
        f"{folder} is not empty and is not a pagelm build, so it was left alone. "
        "Name a new or empty folder."
    )


def _write(site: Site, folder: Path, earlier: set[str]) -> None:
    for name in site.keys() - earlier:
        if (folder / name).exists():
            raise SiteError(f"The build would replace your own {folder / name}. Move it first.")
    folder.mkdir(parents=True, exist_ok=True)
    _record(folder, earlier | site.keys())  # First, so that an interrupted build is still ours.
    # The folder may be live: what others point to comes first, and the worker last.
    for name in sorted(site, key=lambda n: (not n.startswith(IMMUTABLE), n == SERVICE_WORKER)):
        _put(folder / name, site[name])
    for name in earlier - site.keys():
        (folder / name).unlink(missing_ok=True)
        with suppress(OSError):  # It still holds other files.
            (folder / name).parent.rmdir()
    _record(folder, site)


def _record(folder: Path, names: Iterable[str]) -> None:
    _put(folder / RECORD, json.dumps({"files": sorted(names)}, indent=1).encode())


def _put(target: Path, file: bytes | Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{target.name}.draft")
    if isinstance(file, Path):
        shutil.copyfile(file, draft)
    else:
        draft.write_bytes(file)
    draft.replace(target)
