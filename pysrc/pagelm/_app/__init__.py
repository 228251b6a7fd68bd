"""The app in web/index.html, made of the same components that pages embed."""

from .shell import start

__all__ = ["start"]
