"""Long work that a page can interrupt, without asyncio."""

from collections.abc import Generator
from typing import TypeVar

T = TypeVar("T")

# It yields wherever it may be paused, and returns its result.
Steps = Generator[None, None, T]
