"""Writes the site to a folder, for any file server to host."""

import json
import shutil
import zlib
from contextlib import suppress
from fnmatch import fnmatch
from pathlib import Path
from typing import NamedTuple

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


class _Record(NamedTuple):
    files: set[str]
    pages: set[str]  # Their digests, which tell a page that the owner has changed.


def build(folder: Path, model: ModelSource | None, on_progress: Progress) -> None:
    earlier = _earlier_build(folder)
    site = assemble(on_progress, offline=True)
    for name in sorted(filter(_is_page, site.keys() | earlier.files)):
        # The owner's front page has to be called index.html, as the app is.
        if (folder / name).exists() and _digest(folder / name) not in earlier.pages:
            on_progress(f"Keeping your own {folder / name}")
            site.pop(name, None)
            earlier.files.discard(name)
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


def _is_page(name: str) -> bool:
    return name.endswith(".html")


def _digest(file: bytes | Path) -> str:
    return key_of(content_of(file))


def _earlier_build(folder: Path) -> _Record:
    if folder.exists() and not folder.is_dir():
        raise SiteError(f"{folder} is a file. Name a new or empty folder.")
    # A fresh checkout of a branch for publishing holds hidden files only.
    if all(file.name.startswith(".") for file in folder.glob("*")):
        return _Record(set(), set())
    try:
        record = json.loads((folder / RECORD).read_bytes())
        names = set(record["files"])
        if all((folder / name).resolve().is_relative_to(folder.resolve()) for name in names):
            return _Record(names, set(record.get("pages", ())))
    except (OSError, ValueError, KeyError, TypeError):
        pass
    raise SiteError(
        f"{folder} is not empty and is not a pagelm build, so it was left alone. "
        "Name a new or empty folder."
    )


def _write(site: Site, folder: Path, earlier: _Record) -> None:
    for name in site.keys() - earlier.files:
        if (folder / name).exists():
            raise SiteError(f"The build would replace your own {folder / name}. Move it first.")
    folder.mkdir(parents=True, exist_ok=True)
    this = _Record(set(site), {_digest(site[name]) for name in filter(_is_page, site)})
    # First, so that an interrupted build is still ours.
    _record(folder, _Record(earlier.files | this.files, earlier.pages | this.pages))
    # The folder may be live: what others point to comes first, and the worker last.
    for name in sorted(site, key=lambda n: (not n.startswith(IMMUTABLE), n == SERVICE_WORKER)):
        _put(folder / name, site[name])
    for name in earlier.files - this.files:
        (folder / name).unlink(missing_ok=True)
        with suppress(OSError):  # It still holds other files.
            (folder / name).parent.rmdir()
    _record(folder, this)


def _record(folder: Path, record: _Record) -> None:
    _put(folder / RECORD, json.dumps(record._asdict(), indent=1, default=sorted).encode())


def _put(target: Path, file: bytes | Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{target.name}.draft")
    if isinstance(file, Path):
        shutil.copyfile(file, draft)
    else:
        draft.write_bytes(file)
    draft.replace(target)
