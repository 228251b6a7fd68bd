"""How every format's tables are written."""

import re
from collections.abc import Iterable

_BREAK = re.compile(r"[\t\r\n]\s*")


def row_text(cells: Iterable[str]) -> str:
    """One line, with a tab between cells. An empty cell keeps its place."""
    return "\t".join(_BREAK.sub(" ", cell.strip()) for cell in cells).rstrip("\t")
