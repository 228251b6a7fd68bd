"""pagelm's own files and wheel, the same from a checkout and from an installation."""

import base64
import hashlib
import io
import zipfile
from collections.abc import Mapping
from importlib.metadata import distribution
from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
_INSTALLED_WEB = _PACKAGE / "_web"
WEB = _INSTALLED_WEB if _INSTALLED_WEB.is_dir() else _PACKAGE.parents[1] / "web"

_TAG = "py3-none-any"
_WHEEL_INFO = f"Wheel-Version: 1.0\nGenerator: pagelm\nRoot-Is-Purelib: true\nTag: {_TAG}\n"


def files_under(folder: Path, prefix: str = "") -> dict[str, Path]:
    """Each file by its relative name, without caches and hidden files."""
    names = (file.relative_to(folder) for file in sorted(folder.rglob("*")) if file.is_file())
    return {
        prefix + name.as_posix(): folder / name
        for name in names
        if not any(part.startswith(".") or part == "__pycache__" for part in name.parts)
    }


def package_files() -> dict[str, bytes]:
    """What installing pagelm puts in site-packages."""
    files = files_under(_PACKAGE, "pagelm/") | files_under(WEB, "pagelm/_web/")
    contents = {name: file.read_bytes() for name, file in files.items()}
    for name in ("METADATA", "entry_points.txt"):
        contents[f"{_stem()}.dist-info/{name}"] = (
            distribution("pagelm").read_text(name) or ""
        ).encode()
    return contents


def make_wheel(files: Mapping[str, bytes], stem: str | None = None) -> tuple[str, bytes]:
    """The name and content of a wheel, by default pagelm's, from files that have no project."""
    stem = stem or _stem()
    info = f"{stem}.dist-info"
    files = {**files, f"{info}/WHEEL": _WHEEL_INFO.encode()}
    record = [f"{name},sha256={_digest(data)},{len(data)}\n" for name, data in files.items()]
    files[f"{info}/RECORD"] = "".join([*record, f"{info}/RECORD,,\n"]).encode()
    wheel = io.BytesIO()
    with zipfile.ZipFile(wheel, "w") as archive:
        for name, data in files.items():
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    return f"{stem}-{_TAG}.whl", wheel.getvalue()


def _stem() -> str:
    return f"pagelm-{distribution('pagelm').version}"


def _digest(data: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
