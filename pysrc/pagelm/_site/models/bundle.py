"""A converted model as one file: an uncompressed tar, which a page can slice without reading it."""

import io
import json
import tarfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

SUFFIX = ".pagelm"
SETTINGS = "pagelm-model.json"
# A tar begins with the name of its first member.
MAGIC = SETTINGS.encode()


def write_bundle(
    target: Path, settings: dict[str, Any], members: Iterable[tuple[str, bytes]]
) -> None:
    """Write `settings`, then the members, of which one is in memory at a time."""
    with tarfile.open(target, "w", format=tarfile.USTAR_FORMAT) as archive:
        _add(archive, SETTINGS, json.dumps(settings).encode())
        for name, content in members:
            _add(archive, name, content)
            del content  # Or it would stay while the next is made.


def read_settings(path: Path) -> dict[str, Any]:
    """The settings of a whole bundle. A damaged or truncated one raises `ValueError`."""
    try:
        with tarfile.open(path, "r:") as archive:
            first, *_ = archive.getmembers()
            # tarfile takes a file that stops between two members for a whole one.
            archive.fileobj.seek(archive.offset)
            if archive.fileobj.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
                raise ValueError("it has no end")
            archive.fileobj.seek(first.offset_data)
            return dict(json.loads(archive.fileobj.read(first.size)))
    except (tarfile.TarError, TypeError) as error:
        raise ValueError(str(error)) from error


def _add(archive: tarfile.TarFile, name: str, content: bytes) -> None:
    member = tarfile.TarInfo(name)
    member.size = len(content)
    archive.addfile(member, io.BytesIO(content))
