"""Ready-made components for a PyScript or Pyodide page."""

from ._components import Chat, Extract, ModelBar
from ._page_model import PageModel

__all__ = ["Chat", "Extract", "ModelBar", "PageModel"]
