"""Where a package comes from: the site itself, its owner, Pyodide's distribution, or PyPI."""

import hashlib
import json
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from http.client import HTTPException
from importlib.metadata import version
from pathlib import Path, PurePosixPath
from typing import Any, Self
from zipfile import BadZipFile

from packaging import tags
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name, parse_wheel_filename

from pagelm._core.errors import InputError, UnavailableError
from pagelm._site.cache import Progress, SiteError
from pagelm._site.network import open_url
from pagelm._site.packages.local import built_wheel
from pagelm._site.vendor import (
    LOCK,
    NPM,
    PLATFORM,
    PYTHON_VERSION,
    download_wheels,
    npm_install,
    read_wheel,
)

OFFICIAL_DISTRIBUTION = f"https://cdn.jsdelivr.net/pyodide/v{NPM['pyodide']}/full/"
_PYTHON = tuple(map(int, PYTHON_VERSION.split(".")))
_ABI = f"cp{PYTHON_VERSION.replace('.', '')}"
_PAGE_TAGS = {
    *tags.cpython_tags(_PYTHON, [_ABI], [PLATFORM]),
    *tags.compatible_tags(_PYTHON, _ABI, [PLATFORM]),
}


@dataclass(frozen=True)
class Package:
    """`entry` is for Pyodide's lock file. One that every site has is without a `file`."""

    name: str
    version: str
    entry: dict[str, Any]
    requires: Sequence[Requirement] = ()
    file: Path | None = None

    @classmethod
    def of_wheel(cls, wheel: Path) -> Self:
        try:
            runs = _PAGE_TAGS & parse_wheel_filename(wheel.name)[3]
            entry, requires = read_wheel(wheel)
        except (ValueError, BadZipFile) as error:
            raise InputError(f"{wheel} is not a sound wheel: {error}.") from error
        if not runs:
            raise InputError(
                f"{wheel.name} was made for another Python or platform, and cannot run in a page.",
                advice=f"Use a pure-Python package, or a wheel for {_ABI}-{PLATFORM}.",
            )
        return cls(entry["name"], entry["version"], entry, requires, wheel)

    def satisfies(self, requirement: Requirement) -> bool:
        return not requirement.specifier or requirement.specifier.contains(self.version, True)


class Sources:
    def __init__(
        self,
        own: Sequence[Package],
        distribution: str | None,
        vendor: Path,
        scratch: Path,
        on_progress: Progress,
    ) -> None:
        self._scratch = scratch
        self._on_progress = on_progress
        self._distribution = _Distribution(distribution) if distribution else None
        of_site = _entries((vendor / "pyodide" / LOCK).read_bytes())
        of_site["pagelm"] = {"version": version("pagelm")}
        self._fixed = {name: Package(name, each["version"], each) for name, each in of_site.items()}
        for package in own:
            if self._fixed.setdefault(package.name, package) is not package:
                raise InputError(f"The site already has a package named {package.name}.")

    def find(self, requirement: Requirement) -> Package:
        """Only the site's and the owner's own packages may fail to satisfy `requirement`."""
        if fixed := self._fixed.get(requirement.name):
            return fixed
        listed = self._distribution and self._distribution.fetch(requirement, self._scratch)
        return listed or self._from_index(requirement)

    def _from_index(self, requirement: Requirement) -> Package:
        name = requirement.name
        spec = f"{name} @ {requirement.url}" if requirement.url else str(requirement)
        self._on_progress(f"Fetching {name}{requirement.specifier} with pip")
        folder = Path(tempfile.mkdtemp(dir=self._scratch))
        try:
            download_wheels([spec], folder)
        except SiteError:
            self._refuse_if_compiled(name)
            return Package.of_wheel(built_wheel(spec, self._scratch))  # It may be source only.
        return Package.of_wheel(next(folder.glob("*.whl")))

    def _refuse_if_compiled(self, name: str) -> None:
        official = _entries((npm_install(NPM, self._on_progress) / "pyodide" / LOCK).read_bytes())
        if name in official and not official[name]["file_name"].endswith("-none-any.whl"):
            raise InputError(
                f"{name} has compiled code, and pip found no wheel of it for WebAssembly. "
                f"Pyodide's own distribution has {name} {official[name]['version']}.",
                advice=f"To use that, add --distribution {OFFICIAL_DISTRIBUTION}",
            )


class _Distribution:
    """A folder or a URL that holds Pyodide's lock file and the packages that it lists."""

    def __init__(self, place: str) -> None:
        is_url = place.lower().startswith(("http://", "https://"))
        self._place = place
        self._root = (place if is_url else Path(place).absolute().as_uri()).rstrip("/") + "/"
        lock = self._read(LOCK)
        try:
            abi, self._entries = json.loads(lock)["info"]["abi_version"], _entries(lock)
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise InputError(f"{self._root}{LOCK} is not a lock file of Pyodide's.") from error
        if f"_{abi}_" not in PLATFORM:
            raise InputError(
                f"The distribution at {place} is for another version of Pyodide.",
                advice=f"Use that of Pyodide {NPM['pyodide']}.",
            )

    def fetch(self, requirement: Requirement, scratch: Path) -> Package | None:
        if requirement.url or not (entry := self._entries.get(requirement.name)):
            return None
        file = scratch / PurePosixPath(entry["file_name"]).name
        depends = [Requirement(name) for name in entry["depends"]]
        ours = entry | {"name": requirement.name, "file_name": file.name}
        if not Package(requirement.name, entry["version"], ours).satisfies(requirement):
            return None
        content = self._read(entry["file_name"])
        if hashlib.sha256(content).hexdigest() != entry["sha256"]:
            raise UnavailableError(f"{file.name} from {self._place} does not match its hash.")
        file.write_bytes(content)
        return Package(requirement.name, entry["version"], ours, depends, file)

    def _read(self, name: str) -> bytes:
        try:
            with open_url(self._root + name) as response:
                return response.read()
        except (OSError, HTTPException) as error:
            raise UnavailableError(
                f"Could not read {name} from the distribution at {self._place}: {error}.",
                advice="Check the address and the connection.",
            ) from error


def _entries(lock: bytes) -> dict[str, dict[str, Any]]:
    return {canonicalize_name(name): each for name, each in json.loads(lock)["packages"].items()}
