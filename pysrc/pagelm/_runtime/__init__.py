"""The asyncio machinery of a turn, written against the backend and store protocols."""
