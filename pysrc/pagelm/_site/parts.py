"""A model's file as parts that a page downloads, checks and keeps one by one."""

import functools
import hashlib
import json
from dataclasses import dataclass
from pathlib import Path

# Cloudflare Pages refuses a larger file, and GitHub Pages one of 100 MiB.
MOST_FILE_BYTES = 25 * 2**20
# A page hashes a part in one step, which must be brief.
PART_BYTES = 10_000_000
LIST_SUFFIX = ".parts.json"


@dataclass(frozen=True)
class FilePart:
    file: Path
    start: int
    size: int

    def read_bytes(self) -> bytes:
        with self.file.open("rb") as file:
            file.seek(self.start)
            return file.read(self.size)


def split(file: Path, name: str) -> dict[str, FilePart]:
    """The parts by their file names. A model that any host takes is one part, and keeps `name`."""
    size = file.stat().st_size
    if size <= MOST_FILE_BYTES:
        return {name: FilePart(file, 0, size)}
    starts = range(0, size, PART_BYTES)
    return {
        f"{name}.{number:03}.bin": FilePart(file, start, min(PART_BYTES, size - start))
        for number, start in enumerate(starts, 1)
    }


# `name` changes with the file's content, so a server need not hash it for each visitor.
@functools.cache
def list_of_parts(file: Path, name: str) -> bytes:
    """What the site has at `name + LIST_SUFFIX`."""
    parts = [
        {"url": url, "size": part.size, "sha256": hashlib.sha256(part.read_bytes()).hexdigest()}
        for url, part in split(file, name).items()
    ]
    return json.dumps(parts, indent=1).encode()


def model_name_in(name: str) -> str:
    """The name of the model's file, from that of its list, of one of its parts, or its own."""
    if name.endswith(".bin"):
        return name.rsplit(".", 2)[0]
    return name.removesuffix(LIST_SUFFIX)
