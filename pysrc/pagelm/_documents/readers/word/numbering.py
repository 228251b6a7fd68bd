"""The numbers that Word puts before paragraphs, which are in no paragraph's text."""

import re
from xml.etree.ElementTree import Element

from ..inline import numeral
from .markup import Styles, child, is_on, setting, value, within

_LEVELS = 9


class Numbering:
    def __init__(self, root: Element, styles: Styles) -> None:
        self._styles = styles
        self._lists = {value(each, "numId"): each for each in within(root, "num")}
        self._designs = {value(a, "abstractNumId"): a for a in within(root, "abstractNum")}
        # Lists of one design count on from each other, unless one says where it starts.
        self._counts: dict[Element, list[int | None]] = {}
        self._begun: set[tuple[str, int]] = set()

    def next_label(self, sources: list[Element]) -> str:
        """Counts a paragraph, which is given with its styles."""
        id = value(setting(sources, "pPr", "numPr", "numId"))
        if id == "0" or setting(sources, "pPr", "numPr") is None:
            return ""
        if (design := self._design(id)) is None:
            return "- "
        overrides = {value(each, "ilvl"): each for each in within(self._lists[id], "lvlOverride")}
        designed = [*within(design, "lvl"), *within(self._lists[id], "lvl")]
        levels = {value(each, "ilvl"): each for each in designed}
        tied = {value(child(level, "pStyle")): number for number, level in levels.items()}
        by_style = (tied.get(name) for each in sources if (name := value(each, "styleId")))
        stated = value(setting(sources, "pPr", "numPr", "ilvl")) or next(filter(None, by_style), 0)
        depth = min(max(int(stated), 0), _LEVELS - 1)
        counts = self._counts.setdefault(design, [None] * _LEVELS)

        def start(depth: int) -> int:
            first = child(overrides.get(str(depth)), "startOverride")
            return int(value(first) or value(child(levels.get(str(depth)), "start")) or 0)

        restarts = child(overrides.get(str(depth)), "startOverride") is not None
        last = None if restarts and (id, depth) not in self._begun else counts[depth]
        self._begun.add((id, depth))
        counts[:depth] = (start(n) if c is None else c for n, c in enumerate(counts[:depth]))
        counts[depth] = start(depth) if last is None else last + 1
        for deeper in range(depth + 1, _LEVELS):
            if depth < int(value(child(levels.get(str(deeper)), "lvlRestart")) or deeper):
                counts[deeper] = None
        return _label(levels, depth, counts)

    def _design(self, id: str) -> Element | None:
        design = self._designs.get(value(child(self._lists.get(id), "abstractNumId")))
        if link := value(child(design, "numStyleLink")):
            id = value(setting(self._styles.chain(link), "pPr", "numPr", "numId"))
            return self._designs.get(value(child(self._lists.get(id), "abstractNumId")))
        return design


def _label(levels: dict[str, Element], depth: int, counts: list[int | None]) -> str:
    level = levels.get(str(depth))
    if level is None or value(child(level, "numFmt")) == "bullet":
        return "- "

    def number(found: re.Match[str]) -> str:
        of = int(found[1]) - 1
        form = "" if is_on(child(level, "isLgl")) else value(child(levels.get(str(of)), "numFmt"))
        return numeral(counts[of] or 0, form)

    label = re.sub(r"%([1-9])", number, value(child(level, "lvlText"))).strip()
    return label and f"{label} "
