"""Puts a page's form XObjects in line, since pypdf's layout mode passes over their text.

A letterhead, a template or a whole imported page is often drawn as one.
"""

from collections.abc import Iterator
from typing import Any

from pypdf import PageObject
from pypdf.generic import ContentStream, DictionaryObject, NameObject

_MAX_DEPTH = 16
# Forms that each draw the next many times would stand for more than any page holds.
_MAX_OPERATIONS = 1_000_000
_FOR_TEXT = {
    *(b"q", b"Q", b"cm", b"BT", b"ET", b"Tc", b"Tw", b"Tz", b"TL", b"Ts", b"Td", b"TD", b"Tm"),
    *(b"T*", b"Tj", b"TJ", b"'", b'"'),
}

_Operation = tuple[Any, bytes]


def with_forms_in_line(page: PageObject) -> PageObject:
    """A page with the same text in the same places, and nothing else."""
    flat, content = _Flattening(page), ContentStream(None, None)
    # Strings stay bytes, since only their font can decode them.
    own = ContentStream(page.get_contents(), page.pdf, "bytes")
    # Outside a q and its Q, layout mode also overlooks a change of coordinates.
    drawn = flat.operations(own, _entry(page, "/Resources"), ())
    content.operations = [([], b"q"), *drawn, ([], b"Q")]
    resources = DictionaryObject({NameObject("/Font"): flat.fonts})
    result = PageObject(page.pdf)
    result.update({NameObject("/Contents"): content, NameObject("/Resources"): resources})
    return result


class _Flattening:
    def __init__(self, page: PageObject) -> None:
        self.fonts = DictionaryObject()
        self._pdf = page.pdf
        self._parsed: dict[int, ContentStream] = {}
        self._count = 0

    def operations(
        self, content: ContentStream, resources: Any, inside: tuple[int, ...]
    ) -> Iterator[_Operation]:
        depth = 0
        for operands, operator in content.operations:
            self._count += bool(inside)
            if self._count > _MAX_OPERATIONS:
                raise ValueError("a page draws too much")
            if operator == b"Do" and operands:
                form = _entry(_entry(resources, "/XObject"), operands[0])
                if _entry(form, "/Subtype") == "/Form" and id(form) not in inside:
                    yield from self._form(form, resources, (*inside, id(form)))
            elif operator == b"Tf" and operands:
                font = _entry(_entry(resources, "/Font"), operands[0])
                name = NameObject(f"/F{id(font)}")  # Each form has names of its own.
                if font is not None:
                    self.fonts[name] = font
                yield [name, *operands[1:]], operator
            elif operator in _FOR_TEXT and (operator != b"Q" or depth):
                depth += (operator == b"q") - (operator == b"Q")
                yield operands, operator
        yield from [([], b"Q")] * depth

    def _form(self, form: Any, resources: Any, inside: tuple[int, ...]) -> Iterator[_Operation]:
        if len(inside) > _MAX_DEPTH:
            raise ValueError("a page's forms are nested too deeply")
        if id(form) not in self._parsed:
            self._parsed[id(form)] = ContentStream(form, self._pdf, "bytes")
        yield [], b"q"
        if matrix := _entry(form, "/Matrix"):
            yield [number.get_object() for number in matrix], b"cm"
        own = _entry(form, "/Resources") or resources
        yield from self.operations(self._parsed[id(form)], own, inside)
        yield [], b"Q"


def _entry(dictionary: Any, key: Any) -> Any:
    """Unlike get(), indexing follows a reference."""
    return dictionary[key] if isinstance(dictionary, dict) and key in dictionary else None
