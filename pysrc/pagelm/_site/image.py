"""What makes Python start quickly: packages as bytecode, and a snapshot of its memory."""

import gzip
import shutil
import tarfile
from collections.abc import Mapping
from pathlib import Path

from pagelm._site.cache import Progress, cached, key_of, program, run
from pagelm._site.vendor import LAZY_ARCHIVES, NPM, PAGE_PACKAGES, npm_install, unpack_wheels

_HERE = Path(__file__).parent
_RECIPE = [_HERE / name for name in ("image.py", "image.mjs", "freeze.py")]


def dependency_image(vendor: Path, on_progress: Progress) -> Path:
    """A folder of `stdlib.zip`, `packages.bin`, which every page unpacks, and the lazy ones."""
    archives = {"packages": PAGE_PACKAGES, **LAZY_ARCHIVES}

    def fill(folder: Path) -> None:
        on_progress("Compiling the page's Python packages")
        for name, packages in archives.items():
            unpack_wheels(packages, vendor, folder / name)
        _run_in_pyodide(folder, on_progress, "dependencies")
        for name in archives:
            _pack(folder / name, folder / f"{name}.bin")

    key = key_of(vendor.name, archives, *map(Path.read_bytes, _RECIPE))
    return cached("dependencies", key, fill)


def pagelm_image(sources: Mapping[str, bytes], dependencies: Path, on_progress: Progress) -> Path:
    """A folder of `pagelm.bin` and, if one could be made, `snapshot.bin`.

    Its name covers everything that went in: the sources, the recipe and every pinned version.
    """

    def fill(folder: Path) -> None:
        on_progress("Taking a snapshot of Python with pagelm imported")
        site_packages, snapshot = folder / "site-packages", folder / "snapshot"
        shutil.copytree(dependencies / "packages", site_packages)
        for name, content in sources.items():
            (site_packages / name).parent.mkdir(parents=True, exist_ok=True)
            (site_packages / name).write_bytes(content)
        _run_in_pyodide(
            site_packages, on_progress, "snapshot", dependencies / "stdlib.zip", snapshot
        )
        _pack(site_packages, folder / "pagelm.bin", "pagelm*")
        shutil.rmtree(site_packages)
        if snapshot.exists():
            (folder / "snapshot.bin").write_bytes(gzip.compress(snapshot.read_bytes(), 6, mtime=0))
            snapshot.unlink()

    return cached("images", key_of(dependencies.name, sorted(sources.items())), fill)


def _run_in_pyodide(site_packages: Path, on_progress: Progress, *job: str | Path) -> None:
    """Only the page's own version of Python can write its bytecode."""
    pyodide = npm_install(NPM, on_progress) / "pyodide"
    command = [program("node"), _HERE / "image.mjs", pyodide, *job]
    warnings = run("run Pyodide under Node.js", command, cwd=site_packages, TZ="UTC")
    for warning in warnings.splitlines():
        on_progress(warning)


def _pack(folder: Path, archive: Path, pattern: str = "*") -> None:
    """A gzipped tar. Named `.gz`, some file servers would have the browser unzip it first."""
    files = sorted(file for top in folder.glob(pattern) for file in (top, *top.rglob("*")))
    with (
        gzip.GzipFile(archive, "wb", mtime=0) as zipped,
        tarfile.open(fileobj=zipped, mode="w", format=tarfile.USTAR_FORMAT) as tar,
    ):
        for file in filter(Path.is_file, files):
            entry = tarfile.TarInfo(file.relative_to(folder).as_posix())  # No owner and no date.
            entry.size = file.stat().st_size
            with file.open("rb") as content:
                tar.addfile(entry, content)
