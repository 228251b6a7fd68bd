"""Where conversations are kept (docs/conversations.md)."""

from .base import Store, open_log
from .memory import MemoryStore
from .stored_log import StoredLog

__all__ = ["MemoryStore", "Store", "StoredLog", "open_log"]
