"""The list of a site's files, which the server serves and the static build writes out."""

import base64
import hashlib
import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from pagelm._site.cache import Progress, key_of
from pagelm._site.cldr import cldr_extract
from pagelm._site.image import dependency_image, pagelm_image
from pagelm._site.language_detector import detector_files
from pagelm._site.models import ModelInfo
from pagelm._site.packages import ENTRIES, owners_packages
from pagelm._site.parts import LIST_SUFFIX, FilePart
from pagelm._site.recognition import recognition_files
from pagelm._site.vendor import LAZY_ARCHIVES, LOCK, NPM, vendor_files
from pagelm._site.wheel import WEB, files_under, make_wheel, package_files

# URL relative to the site's root -> its content, or the file that holds it.
Site = dict[str, bytes | Path]

# Under this folder a URL changes whenever its content does.
IMMUTABLE = "static/"
MODELS = "models/"
MODEL_INFO = "model.json"
SERVICE_WORKER = "service-worker.js"


def assemble(
    on_progress: Progress,
    *,
    offline: bool = False,
    packages: Sequence[str] = (),
    distribution: str | None = None,
    languages: Sequence[str] = (),
) -> Site:
    """Everything but the models. Only what is not cached yet needs the network."""
    package = package_files() | cldr_extract()
    vendor = vendor_files(on_progress)
    added = owners_packages(packages, distribution, vendor, on_progress) if packages else None
    dependencies = dependency_image(vendor, on_progress)
    image = pagelm_image(_for_page(package), dependencies, on_progress)

    pyodide = f"{IMMUTABLE}pyodide-{vendor.name}/"
    site: Site = {**files_under(WEB)}
    if not offline:
        site.pop(SERVICE_WORKER, None)
    for folder in ("pyodide", "pyscript", "wllama", "onnx", "pdfium"):
        files = files_under(vendor / folder, pyodide if folder == "pyodide" else f"{folder}/")
        site |= {name: file for name, file in files.items() if file.suffix != ".gz"}
    site |= detector_files(on_progress)
    wheel_name, wheel = make_wheel(package)
    site[wheel_name] = wheel

    archives = {}
    for file in filter(Path.is_file, [*dependencies.iterdir(), *image.iterdir()]):
        content = file.read_bytes()
        entry = archives[file.stem] = _manifest_entry(file, content)
        site[entry["url"]] = content
    manifest = {"version": NPM["pyodide"], "pyodide": pyodide, "offline": offline, **archives}
    manifest["lazy"] = {
        package.replace("-", "_"): archive
        for archive, packages in LAZY_ARCHIVES.items()
        for package in packages
    }
    recognition, manifest["recognition"] = recognition_files(languages, on_progress)
    site |= recognition
    if added:
        manifest["added"] = _add_packages(site, added, vendor)
    site["manifest.js"] = f"export default {json.dumps(manifest, sort_keys=True)};\n".encode()
    return site


def _add_packages(site: Site, added: Path, vendor: Path) -> dict[str, Any]:
    """Add them with a lock file that lists them too, and give the manifest's entry for them."""
    entries = json.loads((added / ENTRIES).read_bytes())
    lock = json.loads((vendor / "pyodide" / LOCK).read_bytes())
    for name, entry in entries.items():
        # A folder each, so that an edit of one costs visitors no download of the others.
        path = f"added-{entry['sha256'][:12]}/{entry['file_name']}"
        site[IMMUTABLE + path] = added / entry["file_name"]
        lock["packages"][name] = entry | {"file_name": f"../{path}"}  # From Pyodide's own folder.
    url = f"{IMMUTABLE}lock-{key_of(lock)}.json"
    site[url] = json.dumps(lock).encode()
    return {"lock": url, "names": list(entries)}


def content_of(file: bytes | Path | FilePart) -> bytes:
    return file if isinstance(file, bytes) else file.read_bytes()


def model_json(
    model: ModelInfo | str | None,
    choices: Iterable[ModelInfo | str | None],
    embedding: ModelInfo | str | None,
) -> bytes:
    """A string in a model's place says why it cannot be had. Such a choice is left out."""
    others = dict.fromkeys(
        each for each in choices if isinstance(each, ModelInfo) and each != model
    )
    more = {
        "choices": [_model_entry(each) for each in others],
        "embedding": _model_entry(embedding) if embedding else None,
    }
    return json.dumps(_model_entry(model) | more).encode()


def _model_entry(model: ModelInfo | str | None) -> dict[str, Any]:
    if isinstance(model, ModelInfo):
        url = MODELS + model.file_name
        return {"name": model.name, "url": url, "size": model.size, "parts": url + LIST_SUFFIX}
    return {"url": None, "reason": model} if model else {"name": None, "url": None, "size": None}


def _manifest_entry(file: Path, content: bytes) -> dict[str, Any]:
    digest = hashlib.sha256(content).digest()
    entry: dict[str, Any] = {
        "url": f"{IMMUTABLE}{file.stem}-{digest.hex()[:12]}{file.suffix}",
        "integrity": f"sha256-{base64.b64encode(digest).decode()}",
    }
    if file.suffix == ".bin":
        entry["size"] = int.from_bytes(content[-4:], "little")  # gzip ends with the unzipped size.
    return entry


def _for_page(package: dict[str, bytes]) -> dict[str, bytes]:
    """A page imports its scripts from the site. Python reads only the components' markup."""
    return {
        name: data
        for name, data in package.items()
        if name.startswith("pagelm/_web/ui/")
        or not name.startswith(("pagelm/_site/", "pagelm/_web/"))
    }
