"""Where web/elements.js hands an element to Python."""

from typing import Any

from ._chat.view import ChatView
from ._extract.view import ExtractView
from ._frame.view import ElementView

_VIEWS: dict[str, type[ElementView]] = {"pagelm-chat": ChatView, "pagelm-extract": ExtractView}


def connect(element: Any) -> None:
    """Bring `element` to life. It keeps its view until it is removed."""
    _VIEWS[element.localName](element, {})
