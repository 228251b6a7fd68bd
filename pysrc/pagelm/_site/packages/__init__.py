"""The packages that a site's owner adds with --package, and all that they need."""

import json
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement

from pagelm._core.errors import InputError
from pagelm._site.cache import Progress, cached, key_of
from pagelm._site.packages.local import wheel_from
from pagelm._site.packages.resolving import resolve
from pagelm._site.packages.sources import Package, Sources

ENTRIES = "entries.json"


def owners_packages(
    specs: Sequence[str], distribution: str | None, vendor: Path, on_progress: Progress
) -> Path:
    """A folder of the packages' files, and of `ENTRIES`: theirs for Pyodide's lock file."""
    with tempfile.TemporaryDirectory() as scratch:
        # Made each time, since the owner edits them.
        wheels = {spec: wheel_from(spec, Path(scratch), on_progress) for spec in specs}
        own = [Package.of_wheel(wheel) for wheel in wheels.values() if wheel]
        named = [_requirement(spec) for spec, wheel in wheels.items() if not wheel]

        def fill(folder: Path) -> None:
            sources = Sources(own, distribution, vendor, Path(scratch), on_progress)
            entries = {}
            wanted = [*(Requirement(each.name) for each in own), *named]
            for package, depends in resolve(wanted, sources.find):
                if package.file:
                    on_progress(f"Adding {package.name} {package.version}")
                    shutil.copyfile(package.file, folder / package.file.name)
                    entries[package.name] = package.entry | {"depends": depends}
            (folder / ENTRIES).write_text(json.dumps(entries), encoding="utf-8")

        inputs = [each.entry for each in own], list(map(str, named)), distribution, vendor.name
        return cached("packages", key_of(*inputs), fill)


def _requirement(spec: str) -> Requirement:
    try:
        return Requirement(spec)
    except InvalidRequirement:
        raise InputError(
            f"--package {spec!r} is not a file, a folder or a package's name.",
            advice='Write it as NAME, "NAME==1.2", or the path of a wheel.',
        ) from None
