"""Pure and synchronous: no I/O, no asyncio, no browser."""
