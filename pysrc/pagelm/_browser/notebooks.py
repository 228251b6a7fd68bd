"""What JupyterLite and marimo each offer for running a script and for showing progress."""

import json
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from pagelm._core.errors import UnavailableError

# It is given how many texts are done, and how many of those failed.
Advance = Callable[[int, int], None]

_SECONDS_BETWEEN_UPDATES = 0.1


class Jupyter:
    """Comms are no use here: their replies wait until the running cell has ended."""

    def __init__(self) -> None:
        self._script_output: Any = None

    def run_in_page(self, script: str) -> None:
        self._script_output = self._show({"application/javascript": script, "text/plain": ""})

    def forget_script(self) -> None:
        """Or it would be saved with the notebook."""
        if self._script_output:
            self._script_output.update({"text/plain": ""}, raw=True)

    @contextmanager
    def progress(self, total: int | None) -> Iterator[Advance]:
        counts, shown_at = (0, 0), time.monotonic()

        def bar(*, running: bool) -> dict[str, str]:
            done, failed = counts
            words = _progress_words(done, failed, total)
            # Without a value it shows that something goes on, with no end in sight.
            value = "" if running and total is None else f' value="{done}" max="{total or done}"'
            html = f"<label><progress{value}></progress> {words}</label>"
            return {"text/html": html, "text/plain": words}

        def advance(done: int, failed: int) -> None:
            nonlocal counts, shown_at
            counts = done, failed
            if time.monotonic() - shown_at > _SECONDS_BETWEEN_UPDATES:
                shown_at = time.monotonic()
                output.update(bar(running=True), raw=True)

        output = self._show(bar(running=True))
        try:
            yield advance
        finally:
            output.update(bar(running=False), raw=True)

    def _show(self, formats: dict[str, str]) -> Any:
        return sys.modules["IPython.display"].display(formats, raw=True, display_id=True)


class Marimo:
    def __init__(self, marimo: Any) -> None:
        self._marimo = marimo

    def run_in_page(self, script: str) -> None:
        """Only a frame may run scripts. It hands this one to the page, which outlives the frame."""
        literal = json.dumps(script).replace("<", "\\u003c")
        element = f'Object.assign(parent.document.createElement("script"), {{ text: {literal} }})'
        page = f'<body style="margin: 0"><script>parent.document.head.append({element})</script>'
        self._marimo.output.append(self._marimo.iframe(page, height="0"))

    def forget_script(self) -> None:
        """Its outputs are not part of the notebook's file."""

    @contextmanager
    def progress(self, total: int | None) -> Iterator[Advance]:
        status = self._marimo.status
        with status.progress_bar(total=total) if total else status.spinner() as bar:
            yield lambda done, failed: bar.update(subtitle=_progress_words(done, failed, total))


def running_notebook() -> Jupyter | Marimo:
    if (marimo := sys.modules.get("marimo")) and marimo.running_in_notebook():
        return Marimo(marimo)
    if (ipython := sys.modules.get("IPython")) and ipython.get_ipython():
        return Jupyter()
    raise UnavailableError(
        "This is not a notebook of JupyterLite or marimo.",
        advice="For any other worker, import pagelm.js in its page.",
    )


def _progress_words(done: int, failed: int, total: int | None) -> str:
    words = f"{done:,} done" if total is None else f"{done:,} of {total:,} done"
    return f"{words}, {failed:,} failed" if failed else words
