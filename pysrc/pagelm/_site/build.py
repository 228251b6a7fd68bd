"""Writes the site to a folder, for any file server to host."""

import base64
import hashlib
import json
import zlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from fnmatch import fnmatch
from importlib.metadata import requires
from pathlib import Path
from typing import NamedTuple

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from pagelm._site.cache import Progress, SiteError, key_of
from pagelm._site.models import ModelSource
from pagelm._site.models.model_files import GGUF, is_embedding_model, suffix_of
from pagelm._site.notices import NOTICES, notices
from pagelm._site.parts import LIST_SUFFIX, MOST_FILE_BYTES, FilePart, list_of_parts, split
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
from pagelm._site.vendor import LOCK, applies_in_page

# Lists what a build wrote, which is all that the next one may replace or remove.
RECORD = "pagelm-build.json"

_MOST_ON_GITHUB_PAGES = 10**9

# Patterns of the files that run each kind of model.
_GGUF_ENGINE = ("wllama/*",)
_BUNDLE_ENGINE = ("onnx/*",)
_EMBEDDING_ENGINE = ("onnx/ort*", "onnx/tokenizers*")
_READING_ENGINES = ("pdfium/*", "tesseract/*")


class _Record(NamedTuple):
    files: set[str]
    pages: set[str]  # Their digests, which tell a page that the owner has changed.


def build(
    folder: Path,
    model: ModelSource | None,
    on_progress: Progress,
    *,
    choices: Sequence[ModelSource] = (),
    embedding: ModelSource | None = None,
    packages: Sequence[str] = (),
    distribution: str | None = None,
    languages: Sequence[str] = (),
    isolate: bool = False,
) -> None:
    earlier = _earlier_build(folder)
    site = assemble(
        on_progress, offline=True, packages=packages, distribution=distribution, languages=languages
    )
    for name in sorted(filter(_is_page, site.keys() | earlier.files)):
        # The owner's front page has to be called index.html, as the app is.
        if (folder / name).exists() and _digest(folder / name) not in earlier.pages:
            on_progress(f"Keeping your own {folder / name}")
            site.pop(name, None)
            earlier.files.discard(name)
    weights: dict[str, bytes | FilePart] = {}
    engines: list[str] = []
    sources = list(filter(None, (model, *choices, embedding)))
    for source in sources:
        file = source.prepare(on_progress)
        weights |= _model_files(file, source.describe().file_name)
        if source is embedding:
            engines += _EMBEDDING_ENGINE
        else:
            engines += _GGUF_ENGINE if suffix_of(file, source.name) == GGUF else _BUNDLE_ENGINE
    site[MODEL_INFO] = model_json(
        model.describe() if model else None,
        [choice.describe() for choice in choices],
        embedding.describe() if embedding else None,
    )
    site[SERVICE_WORKER] = _service_worker(site, engines, isolate)
    _check_sizes(site)
    site[NOTICES] = notices(site, sources, languages, on_progress)
    files = {**site, **weights}
    _write(files, folder, earlier)
    if (size := sum((folder / name).stat().st_size for name in files)) > _MOST_ON_GITHUB_PAGES:
        on_progress(
            f"The build has {size / 1e9:.2f} GB, and GitHub Pages takes at most 1 GB. Use another "
            "host, or leave out a model."
        )


def _model_files(file: Path, name: str) -> dict[str, bytes | FilePart]:
    is_embedding_model(file, str(file))  # It refuses a converted model that has been cut short.
    parts = {MODELS + url: part for url, part in split(file, name).items()}
    return {**parts, MODELS + name + LIST_SUFFIX: list_of_parts(file, name)}


def _check_sizes(site: Site) -> None:
    for name, file in site.items():
        if (size := len(content_of(file))) > MOST_FILE_BYTES:
            raise SiteError(
                f"{name} has {size / 2**20:.1f} MiB, and common hosts refuse a file of more than "
                f"{MOST_FILE_BYTES // 2**20} MiB. Leave it out, and load it by its URL in the page."
            )


def _service_worker(site: Site, engines: Sequence[str], isolate: bool) -> bytes:
    """A browser installs the worker again when its text changes, so the text names the build."""
    files = {name: content_of(file) for name, file in sorted(site.items())}
    source = files.pop(SERVICE_WORKER)
    # The page keeps the snapshot itself.
    names = [name for name in files if not name.startswith(f"{IMMUTABLE}snapshot-")]
    seldom_used = [f"{IMMUTABLE}pydantic-*", "*.whl", "*.mjs"]
    seldom_used += [*_GGUF_ENGINE, *_BUNDLE_ENGINE, *_READING_ENGINES]
    needed = (*engines, f"{IMMUTABLE}added-*", *_wheels_of_examples(files))
    this_build = {
        "id": key_of({name: zlib.crc32(content) for name, content in files.items()}),
        "files": names,
        # An engine that a model needs is fetched whole: it loads some of its files only later.
        "keptOnUse": [
            name for name in names if _matches(name, seldom_used) and not _matches(name, needed)
        ],
        # These pages are known to need nothing of another origin, which isolation would block.
        "pageDigests": [
            base64.b64encode(hashlib.sha256(files[name]).digest()).decode()
            for name in filter(_is_page, names)
        ],
        "isolateAll": isolate,
    }
    return f"const BUILD = {json.dumps(this_build)};\n".encode() + source


def _wheels_of_examples(files: Mapping[str, bytes]) -> list[str]:
    """Patterns of the wheels that it takes to install pagelm's own with micropip."""
    lock = json.loads(next(content for name, content in files.items() if name.endswith(LOCK)))
    required = filter(applies_in_page, map(Requirement, requires("pagelm") or ()))
    names = ["micropip", *(canonicalize_name(each.name) for each in required)]
    entries = {}
    while names:
        if (name := names.pop()) not in entries and name in lock["packages"]:
            entries[name] = lock["packages"][name]
            names += entries[name]["depends"]
    return ["pagelm-*.whl", *(f"*/{entry['file_name']}" for entry in entries.values())]


def _matches(name: str, patterns: Sequence[str]) -> bool:
    return any(fnmatch(name, pattern) for pattern in patterns)


def _is_page(name: str) -> bool:
    return name.endswith(".html")


def _digest(file: bytes | Path | FilePart) -> str:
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


def _write(site: Mapping[str, bytes | Path | FilePart], folder: Path, earlier: _Record) -> None:
    for name in site.keys() - earlier.files:
        if (folder / name).exists():
            raise SiteError(f"The build would replace your own {folder / name}. Move it first.")
    folder.mkdir(parents=True, exist_ok=True)
    this = _Record(set(site), {_digest(site[name]) for name in filter(_is_page, site)})
    # First, so that an interrupted build is still ours.
    _record(folder, _Record(earlier.files | this.files, earlier.pages | this.pages))
    # The folder may be live: what others point to comes first, and the worker last.
    pointed_to = (IMMUTABLE, MODELS)
    for name in sorted(site, key=lambda n: (not n.startswith(pointed_to), n == SERVICE_WORKER)):
        _put(folder / name, site[name])
    for name in earlier.files - this.files:
        (folder / name).unlink(missing_ok=True)
        with suppress(OSError):  # It still holds other files.
            (folder / name).parent.rmdir()
    _record(folder, this)


def _record(folder: Path, record: _Record) -> None:
    _put(folder / RECORD, json.dumps(record._asdict(), indent=1, default=sorted).encode())


def _put(target: Path, file: bytes | Path | FilePart) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{target.name}.draft")
    draft.write_bytes(content_of(file))
    draft.replace(target)
