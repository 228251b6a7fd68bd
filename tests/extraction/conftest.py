from api.conftest import pytest_asyncio_loop_factories, scripted

__all__ = ["pytest_asyncio_loop_factories", "scripted"]
