"""The app's address in 0.1.0. A build keeps an edited index.html, which still imports this."""

from pagelm._app import start

__all__ = ["start"]
