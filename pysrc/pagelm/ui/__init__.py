"""Ready-made components for a PyScript or Pyodide page."""

from ._components import Chat, Extract

__all__ = ["Chat", "Extract"]
