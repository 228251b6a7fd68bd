"""Where conversations are kept (docs/storage.md)."""

from .base import Store, open_log
from .log import StoredLog
from .memory import MemoryStore

__all__ = ["MemoryStore", "Store", "StoredLog", "open_log"]
