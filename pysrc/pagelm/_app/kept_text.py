"""A text box's content outlasts a reload. It may be private, so it ends with its tab."""

from collections.abc import Callable

from pagelm._app.saved_state import NAME, VERSION
from pagelm.ui._base.kept_input import KeptText
from pagelm.ui._base.view import View


def keep_text(view: View, name: str, current: Callable[[], str]) -> str:
    """Stores `current()` whenever the page is left, and returns what the page before stored."""
    return KeptText(f"{NAME}/{VERSION}/text/{name}").follow(view, current)
