"""A document with places marked in it, on its pages or in its text."""

from .marks import MarkStyle
from .view import DocumentViewer, is_read_in_part

__all__ = ["DocumentViewer", "MarkStyle", "is_read_in_part"]
