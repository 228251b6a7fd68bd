"""Other people's files that the page needs, fetched once through npm and pip."""

import gzip
import hashlib
import json
import shutil
import sys
import zipfile
from collections.abc import Iterable, Mapping
from importlib.metadata import PathDistribution
from pathlib import Path
from typing import Any

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name, parse_wheel_filename

from pagelm._site.cache import Progress, cached, key_of, program, run

NPM = {
    "pyodide": "314.0.8",
    "@pyscript/core": "0.7.31",
    "@wllama/wllama": "3.13.0",
    "onnxruntime-web": "1.31.1",
    "@huggingface/tokenizers": "0.2.0",
    "@huggingface/jinja": "0.5.13",
    "@mlc-ai/web-xgrammar": "0.1.27",
    "ws": "8.23.4",  # Pyodide imports it under Node.js.
}
PYTHON_VERSION = "3.14"
PLATFORM = "pyemscripten_2026_0_wasm32"
CONSTRAINTS = Path(__file__).with_name("constraints.txt")

# Listed in full because pip cannot resolve them: jsonschema asks for rpds-py, which has no wheel
# for this platform.
PAGE_PACKAGES = (
    "attrs",
    "charset-normalizer",
    "backrefs",
    "docstring-parser",
    "fqdn",
    "jiter",
    "jsonschema",
    "jsonschema-specifications",
    "markdown-it-py",
    "mdurl",
    "referencing",
    "rfc3339-validator",
    "rfc3986-validator",
    "six",
    "typing-extensions",
)
LAZY_PACKAGES = ("annotated-types", "pydantic", "pydantic-core", "typing-inspection")
# Loaded through the lock file, when a PDF or a workbook arrives.
_FILE_READERS = ("et-xmlfile", "openpyxl", "pypdf")
_WHEELS = (*PAGE_PACKAGES, *LAZY_PACKAGES, *_FILE_READERS, "micropip")

# Folder of the site -> patterns under node_modules.
_NPM_FILES = {
    "pyodide": ("pyodide/pyodide.mjs", "pyodide/pyodide.asm.*", "pyodide/python_stdlib.zip"),
    "pyscript": ("@pyscript/core/dist/*.js", "@pyscript/core/dist/*.css"),
    "wllama": ("@wllama/wllama/esm/index.js", "@wllama/wllama/esm/wasm/wllama.wasm"),
    "onnx": (
        "onnxruntime-web/dist/ort.wasm.min.mjs",
        "onnxruntime-web/dist/ort-wasm-simd-threaded.mjs",
        "onnxruntime-web/dist/ort-wasm-simd-threaded.wasm",
        "@huggingface/tokenizers/dist/tokenizers.min.mjs",
    ),
}
# File of the site -> one under node_modules whose own name says nothing.
_RENAMED_NPM_FILES = {
    "onnx/jinja.js": "@huggingface/jinja/dist/index.js",
    "onnx/xgrammar.js": "@mlc-ai/web-xgrammar/lib/index.js",
}


def npm_install(packages: Mapping[str, str], on_progress: Progress) -> Path:
    """A node_modules folder with exactly these versions."""

    def fill(folder: Path) -> None:
        npm = program("npm")
        on_progress(f"Fetching {', '.join(packages)} with npm")
        (folder / "package.json").write_text(json.dumps({"dependencies": packages}))
        options = ["--ignore-scripts", "--no-audit", "--no-fund"]
        run("fetch packages with npm", [npm, "install", *options], cwd=folder)

    return cached("npm", key_of(packages), fill) / "node_modules"


def vendor_files(on_progress: Progress) -> Path:
    """A folder of `pyodide/` (a small distribution, with wheels), `pyscript/` and the engines."""

    def fill(folder: Path) -> None:
        modules = npm_install(NPM, on_progress)
        for name, patterns in _NPM_FILES.items():
            (folder / name).mkdir()
            for pattern in patterns:
                for file in modules.glob(pattern):
                    shutil.copyfile(file, folder / name / file.name)
        for name, original in _RENAMED_NPM_FILES.items():
            shutil.copyfile(modules / original, folder / name)
        on_progress("Fetching the page's Python packages with pip")
        _download_wheels(folder / "pyodide")
        lock = json.loads((modules / "pyodide/pyodide-lock.json").read_bytes())
        lock["packages"] = {name: _lock_entry(name, folder) for name in _WHEELS}
        (folder / "pyodide/pyodide-lock.json").write_text(json.dumps(lock))
        for file in [*folder.glob("*/*.wasm"), folder / "pyodide/pyodide.asm.mjs"]:
            Path(f"{file}.gz").write_bytes(gzip.compress(file.read_bytes()))

    return cached(
        "vendor", key_of(NPM, CONSTRAINTS.read_bytes(), Path(__file__).read_bytes()), fill
    )


def unpack_wheels(names: Iterable[str], vendor: Path, target: Path) -> None:
    for name in names:
        with zipfile.ZipFile(_wheel(name, vendor)) as wheel:
            unused = {"tests", "benchmarks", "sboms"}
            used = [file for file in wheel.namelist() if unused.isdisjoint(file.split("/"))]
            wheel.extractall(target, used)


def _download_wheels(folder: Path) -> None:
    download = [sys.executable, "-m", "pip", "download", "--no-deps", "--only-binary=:all:"]
    target = ["--platform", PLATFORM, "--python-version", PYTHON_VERSION]
    pinned = ["--constraint", str(CONSTRAINTS), *_WHEELS]
    run("fetch packages with pip", [*download, *target, *pinned], cwd=folder)


def _wheel(name: str, vendor: Path) -> Path:
    wheels = vendor.glob("pyodide/*.whl")
    return next(wheel for wheel in wheels if parse_wheel_filename(wheel.name)[0] == name)


def _lock_entry(name: str, vendor: Path) -> dict[str, Any]:
    """With these in its lock file, Pyodide and micropip need no other origin."""
    wheel = _wheel(name, vendor)
    with zipfile.ZipFile(wheel) as archive:
        roots = {root.name: root for root in zipfile.Path(archive).iterdir()}
        info = next(roots.pop(root) for root in list(roots) if root.endswith(".dist-info"))
        requirements = map(Requirement, PathDistribution(info).requires or ())
    needed = {
        canonicalize_name(requirement.name)
        for requirement in requirements
        if not requirement.marker or requirement.marker.evaluate({"python_version": PYTHON_VERSION})
    }
    return {
        "name": name,
        "version": str(parse_wheel_filename(wheel.name)[1]),
        "file_name": wheel.name,
        "sha256": hashlib.sha256(wheel.read_bytes()).hexdigest(),
        "depends": sorted(needed.intersection(_WHEELS)),
        "imports": [root.removesuffix(".py") for root in roots],
        "install_dir": "site",
        "package_type": "package",
    }
