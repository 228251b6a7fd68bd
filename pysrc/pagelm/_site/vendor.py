"""Other people's files that the page needs, fetched once through npm and pip."""

import gzip
import hashlib
import json
import shutil
import sys
import zipfile
from collections.abc import Iterable, Mapping
from importlib.metadata import PathDistribution
from itertools import chain
from pathlib import Path
from typing import Any

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name, parse_wheel_filename

from pagelm._site.cache import Progress, cached, discard_damaged, key_of, program, run

NPM = {
    "pyodide": "314.0.8",
    "@pyscript/core": "0.7.31",
    "@wllama/wllama": "3.13.0",
    "onnxruntime-web": "1.31.1",
    "@huggingface/tokenizers": "0.2.0",
    "@huggingface/jinja": "0.5.13",
    "@mlc-ai/web-xgrammar": "0.1.27",
    "@embedpdf/pdfium": "2.15.1",
    "ws": "8.23.4",  # Pyodide imports it under Node.js.
}
PYTHON_VERSION = "3.14"
PLATFORM = "pyemscripten_2026_0_wasm32"
CONSTRAINTS = Path(__file__).with_name("constraints.txt")
LOCK = "pyodide-lock.json"
# What a requirement's marker sees in the page.
_PAGE = {
    "implementation_name": "cpython",
    "os_name": "posix",
    "platform_machine": "wasm32",
    "platform_python_implementation": "CPython",
    "platform_system": "Emscripten",
    "python_full_version": f"{PYTHON_VERSION}.2",
    "python_version": PYTHON_VERSION,
    "sys_platform": "emscripten",
}

# Listed in full, because pip would add rpds-py for jsonschema. _core/rpds_stand_in.py replaces it.
PAGE_PACKAGES = (
    "attrs",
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
# Large and seldom needed. Each archive is fetched by the first import of one of its packages.
LAZY_ARCHIVES = {
    "backrefs": ("backrefs",),
    "chardet": ("chardet",),
    "readers": (
        *("compressed-rtf", "cssselect2", "olefile", "striprtf", "tinycss2", "webencodings"),
        "xlfmt",
    ),
    "pydantic": ("annotated-types", "pydantic", "pydantic-core", "typing-inspection"),
}
# Loaded through the lock file, when a workbook arrives.
_FILE_READERS = ("et-xmlfile", "openpyxl")
_WHEELS = (*PAGE_PACKAGES, *chain(*LAZY_ARCHIVES.values()), *_FILE_READERS, "micropip")

# File of the site -> one under node_modules. nginx and others give .mjs a type that a browser will
# not run, so pagelm loads only .js. Pyodide's folder also stays whole under its usual names, which
# its copies must contain: it recognises its own stack frames by them.
_NPM_FILES = {
    "pyodide/pyodide.mjs": "pyodide/pyodide.mjs",
    "pyodide/pyodide.mjs.js": "pyodide/pyodide.mjs",
    "pyodide/pyodide.asm.mjs": "pyodide/pyodide.asm.mjs",
    "pyodide/pyodide.asm.mjs.js": "pyodide/pyodide.asm.mjs",
    "pyodide/pyodide.asm.wasm": "pyodide/pyodide.asm.wasm",
    "pyodide/python_stdlib.zip": "pyodide/python_stdlib.zip",
    "pyscript/core.js": "@pyscript/core/dist/core.js",
    "wllama/index.js": "@wllama/wllama/esm/index.js",
    "wllama/wllama.wasm": "@wllama/wllama/esm/wasm/wllama.wasm",
    "pdfium/index.js": "@embedpdf/pdfium/dist/index.browser.js",
    "pdfium/pdfium.wasm": "@embedpdf/pdfium/dist/pdfium.wasm",
    "onnx/ort.js": "onnxruntime-web/dist/ort.wasm.min.mjs",
    "onnx/ort-wasm-simd-threaded.js": "onnxruntime-web/dist/ort-wasm-simd-threaded.mjs",
    "onnx/ort-wasm-simd-threaded.wasm": "onnxruntime-web/dist/ort-wasm-simd-threaded.wasm",
    "onnx/tokenizers.js": "@huggingface/tokenizers/dist/tokenizers.min.mjs",
    "onnx/jinja.js": "@huggingface/jinja/dist/index.js",
    "onnx/xgrammar.js": "@mlc-ai/web-xgrammar/lib/index.js",
}
# The rest of PyScript, whose names change with each version.
_PYSCRIPT_FILES = ("@pyscript/core/dist/*.js", "@pyscript/core/dist/*.css")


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
        for name, original in _NPM_FILES.items():
            if not (modules / original).is_file():
                raise discard_damaged(modules.parent, f"node_modules/{original}")
            (folder / name).parent.mkdir(exist_ok=True)
            shutil.copyfile(modules / original, folder / name)
        for pattern in _PYSCRIPT_FILES:
            for file in modules.glob(pattern):
                shutil.copyfile(file, folder / "pyscript" / file.name)
        on_progress("Fetching the page's Python packages with pip")
        download_wheels(["--constraint", str(CONSTRAINTS), *_WHEELS], folder / "pyodide")
        lock = json.loads((modules / "pyodide" / LOCK).read_bytes())
        lock["packages"] = {name: _lock_entry(name, folder) for name in _WHEELS}
        (folder / "pyodide" / LOCK).write_text(json.dumps(lock))
        for file in [*folder.glob("*/*.wasm"), folder / "pyodide/pyodide.asm.mjs.js"]:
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


def download_wheels(requirements: Iterable[str], folder: Path) -> None:
    """Fetch the wheels that run in a page, without those that they need."""
    download = [sys.executable, "-m", "pip", "download", "--no-deps", "--only-binary=:all:"]
    target = ["--platform", PLATFORM, "--python-version", PYTHON_VERSION]
    run("fetch packages with pip", [*download, *target, *requirements], cwd=folder)


def applies_in_page(requirement: Requirement, extras: Iterable[str] = ()) -> bool:
    marker = requirement.marker
    return not marker or any(marker.evaluate(_PAGE | {"extra": each}) for each in ("", *extras))


def read_wheel(wheel: Path) -> tuple[dict[str, Any], list[Requirement]]:
    """Its entry for Pyodide's lock file, but for `depends`, and all of its requirements."""
    name, version, *_ = parse_wheel_filename(wheel.name)
    with zipfile.ZipFile(wheel) as archive:
        roots = list(zipfile.Path(archive).iterdir())
        if not (infos := [root for root in roots if root.name.endswith(".dist-info")]):
            raise ValueError("it has no .dist-info folder")
        requirements = list(map(Requirement, PathDistribution(infos[0]).requires or ()))
    entry = {
        "name": name,
        "version": str(version),
        "file_name": wheel.name,
        "sha256": hashlib.sha256(wheel.read_bytes()).hexdigest(),
        "imports": [root.name.removesuffix(".py") for root in roots if root not in infos],
        "install_dir": "site",
        "package_type": "package",
    }
    return entry, requirements


def _wheel(name: str, vendor: Path) -> Path:
    wheels = vendor.glob("pyodide/*.whl")
    return next(wheel for wheel in wheels if parse_wheel_filename(wheel.name)[0] == name)


def _lock_entry(name: str, vendor: Path) -> dict[str, Any]:
    """With these in its lock file, Pyodide and micropip need no other origin."""
    entry, requirements = read_wheel(_wheel(name, vendor))
    needed = {canonicalize_name(each.name) for each in requirements if applies_in_page(each)}
    return entry | {"depends": sorted(needed.intersection(_WHEELS))}
