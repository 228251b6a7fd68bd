"""Puts a page's form XObjects in line, since pypdf's layout mode passes over their text.

A letterhead, a template or a whole imported page is often drawn as one.
"""

from collections.abc import Iterator
from typing import Any

from pypdf import PageObject
from pypdf.generic import ContentStream, DictionaryObject, NameObject

from .pdf_directions import Operation, upright

_MAX_DEPTH = 16
# Forms that each draw the next many times would stand for more than any page holds.
_MAX_OPERATIONS = 1_000_000
_FOR_TEXT = {
    *(b"q", b"Q", b"cm", b"BT", b"ET", b"Tc", b"Tw", b"Tz", b"TL", b"Ts", b"Td", b"TD", b"Tm"),
    *(b"T*", b"Tj", b"TJ", b"'", b'"'),
}


def text_layers(page: PageObject) -> Iterator[PageObject]:
    """For each direction that text runs in, a page with that text upright, and nothing else."""
    flat = _Flattening(page)
    # Strings stay bytes, since only their font can decode them.
    own = ContentStream(page.get_contents(), page.pdf, "bytes")
    drawn = list(flat.operations(own, _entry(page, "/Resources"), ()))
    resources = DictionaryObject({NameObject("/Font"): flat.fonts})
    for operations in upright(drawn):
        layer, content = PageObject(page.pdf), ContentStream(None, None)
        content.operations = operations
        layer.update({NameObject("/Contents"): content, NameObject("/Resources"): resources})
        yield layer


class _Flattening:
    def __init__(self, page: PageObject) -> None:
        self.fonts = DictionaryObject()
        self._pdf = page.pdf
        self._parsed: dict[int, ContentStream] = {}
        self._count = 0

    def operations(
        self, content: ContentStream, resources: Any, inside: tuple[int, ...]
    ) -> Iterator[Operation]:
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

    def _form(self, form: Any, resources: Any, inside: tuple[int, ...]) -> Iterator[Operation]:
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
