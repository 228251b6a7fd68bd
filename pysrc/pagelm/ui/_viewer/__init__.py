"""A document with places marked in it, on its pages or in its text."""

from .marks import MarkStyle
from .view import DocumentViewer

__all__ = ["DocumentViewer", "MarkStyle"]
