"""The rules and the data, pure and synchronous: no I/O, no asyncio, no browser."""

from .rpds_stand_in import stand_in_for_rpds

stand_in_for_rpds()  # Before any module here imports jsonschema.
