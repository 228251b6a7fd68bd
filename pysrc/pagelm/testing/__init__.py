"""A scripted model with faults, for testing under pytest and in Playwright (docs/testing.md)."""

from ._page import language_model_script
from ._script import Call, Delay, Fail, Stall
from ._scripted_embedder import ScriptedEmbedder
from ._scripted_model import Request, ScriptedModel

__all__ = [
    "Call",
    "Delay",
    "Fail",
    "Request",
    "ScriptedEmbedder",
    "ScriptedModel",
    "Stall",
    "language_model_script",
]
