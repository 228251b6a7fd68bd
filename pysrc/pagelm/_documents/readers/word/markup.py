"""Finding things in Word's XML, whose namespaces differ between its two dialects."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

OFF = ("0", "false", "off")
# Deleted text, the second copy of a text box, a pronunciation guide, and a paragraph's tab stops.
_UNSEEN = {"del", "moveFrom", "Fallback", "rt", "pPr"}
_MAX_STYLE_DEPTH = 16


class Styles:
    def __init__(self, root: Element) -> None:
        self._by_id = {value(style, "styleId"): style for style in within(root, "style")}

    def chain(self, name: str) -> list[Element]:
        """A style, and those that it is based on."""
        found: list[Element] = []
        while name and name in self._by_id and len(found) < _MAX_STYLE_DEPTH:
            found.append(self._by_id[name])
            name = value(child(found[-1], "basedOn"))
        return found


def within(element: Element, *tags: str) -> Iterator[Element]:
    """The outermost elements of these kinds, through links, fields and other wrappers."""
    for each in element:
        if (tag := tag_of(each)) in tags:
            yield each
        elif tag not in _UNSEEN:
            yield from within(each, *tags)


def child(element: Element | None, *path: str) -> Element | None:
    for tag in path:
        children = () if element is None else element
        element = next((each for each in children if tag_of(each) == tag), None)
    return element


def setting(sources: list[Element], *path: str) -> Element | None:
    """The property in the first of an element and its styles that has it."""
    return next((found for each in sources if (found := child(each, *path)) is not None), None)


def is_on(switch: Element | None) -> bool:
    return switch is not None and value(switch) not in OFF


def tag_of(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def value(element: Element | None, name: str = "val") -> str:
    attributes = {} if element is None else element.attrib
    return next((text for key, text in attributes.items() if key.endswith(f"}}{name}")), "")
