"""The part of Unicode's CLDR that a page needs, so that it does without Babel."""

import json
from importlib.metadata import version
from pathlib import Path

from pagelm._site.cache import cached, key_of
from pagelm._values import cldr, folding


def cldr_extract() -> dict[str, bytes]:
    """One more file for the package."""
    name = cldr.EXTRACT.name

    def fill(folder: Path) -> None:
        extract = json.dumps(cldr.from_babel(), ensure_ascii=False, separators=(",", ":"))
        (folder / name).write_text(extract, encoding="utf-8")

    recipe = (Path(str(module.__file__)).read_bytes() for module in (cldr, folding))
    folder = cached("cldr", key_of(version("babel"), *recipe), fill)
    return {f"pagelm/_values/{name}": (folder / name).read_bytes()}
