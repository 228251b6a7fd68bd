"""pagelm in JupyterLite and in marimo's WebAssembly notebooks."""

import sys

from ._api import extract_many
from ._browser.model.relay import start_relay
from ._browser.notebooks import running_notebook
from ._core.errors import UnavailableError

__all__ = ["connect"]


async def connect() -> None:
    """Let this notebook use the browser's built-in model, and show a progress bar for batches.

    A notebook's Python runs in a worker, which has no `LanguageModel`. This starts a relay to it in
    the notebook's page. It downloads nothing, and may be called again.

    Raises:
        UnavailableError: Python does not run in a browser or in one of these notebooks, or the page
            did not run the relay's script.

    Example:
        >>> await pagelm.notebook.connect()
        >>> model = pagelm.get_model(fallback=True)
        >>> await model.load()
    """
    if sys.platform != "emscripten":
        raise UnavailableError(
            "This Python does not run in a browser, so it cannot reach the browser's model.",
            advice="Use JupyterLite or marimo's WebAssembly export, or pass get_model() a backend "
            "from pagelm.backends.",
        )
    notebook = running_notebook()
    extract_many.show_progress = notebook.progress
    try:
        await start_relay(notebook.run_in_page)
    finally:
        notebook.forget_script()
