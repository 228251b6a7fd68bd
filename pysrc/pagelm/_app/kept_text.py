"""A text box's content outlasts a reload. It may be private, so it ends with its tab."""

from collections.abc import Callable

from pagelm._app.saved_state import NAME, VERSION
from pagelm.ui._base.dom import window
from pagelm.ui._base.preferences import read_in_tab, write_in_tab
from pagelm.ui._base.view import View


def keep_text(view: View, name: str, current: Callable[[], str]) -> str:
    """Stores `current()` whenever the page is left, and returns what the page before stored."""
    key = f"{NAME}/{VERSION}/text/{name}"

    def store(_: object) -> None:
        write_in_tab(key, "")  # or a text too long would bring back an old one
        write_in_tab(key, current())

    view.listen(window.document, "visibilitychange", store)
    return read_in_tab(key) or ""
