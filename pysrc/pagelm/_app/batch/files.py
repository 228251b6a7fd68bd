"""A batch from dropped files, and a file from a batch. The page gets its turn throughout."""

from collections.abc import AsyncIterator, Callable, Iterable
from pathlib import PurePosixPath
from typing import Any, TypeVar

from pagelm._app.batch.tables import Table, check_size, export_csv, export_json_lines, read_files
from pagelm.ui._base.dom import breathe, download, read_bytes

from .saved_batch import Batch, BatchHeader

T = TypeVar("T")

_EXPORTS = {"csv": (export_csv, "text/csv"), "jsonl": (export_json_lines, "application/jsonl")}


async def import_batch(files: list[Any], on_progress: Callable[[float], None]) -> Batch:
    check_size(sum(file.size for file in files))
    on_progress(0)
    table = Table()
    contents = [(file.name, await read_bytes(file)) for file in files]
    async for fraction in _paced(read_files(contents, table)):
        on_progress(fraction / 2)
    name = files[0].name if len(files) == 1 else f"{len(files):,} files"
    batch = Batch(
        BatchHeader(name, table.columns, len(table), table.wordiest_column(), table.notes)
    )
    await batch.create(table, lambda fraction: on_progress((1 + fraction) / 2))
    return batch


async def export_batch(batch: Batch, extension: str) -> None:
    table, outputs, errors = Table(), {}, {}
    for chunk in batch.chunks:
        for row in (await batch.rows(chunk)).values():
            table.add(tuple(row), tuple(row.values()))
        for index, outcome in (await batch.outcomes(chunk)).items():
            if "error" in outcome:
                errors[index] = outcome["error"]
            else:
                outputs[index] = outcome["output"]
    write, media_type = _EXPORTS[extension]
    name = f"{PurePosixPath(batch.header.name).stem}-results.{extension}"
    await download(name, media_type, _paced(write(table, outputs, errors)))


async def _paced(steps: Iterable[T]) -> AsyncIterator[T]:
    for step in steps:
        yield step
        await breathe()
