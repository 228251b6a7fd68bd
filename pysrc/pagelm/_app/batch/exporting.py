"""A file from a batch. The page gets its turn throughout."""

from pathlib import PurePosixPath
from typing import Any

from pagelm.ui._base.documents import load_workbook_library
from pagelm.ui._base.dom import download, paced

from .row_result import Path, RowResult, list_of
from .saved_batch import Batch
from .tables import Results, Table, export_csv, export_json_lines, export_workbook

FORMATS = {"xlsx": "Excel", "csv": "CSV", "jsonl": "JSON Lines"}
_WORKBOOK = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"


async def export_batch(batch: Batch, extension: str, *, with_review: bool) -> None:
    found = await results_of(batch, with_review=with_review)
    name = f"{PurePosixPath(batch.header.name).stem}-results.{extension}"
    if extension == "xlsx":
        await load_workbook_library()
        await download(name, _WORKBOOK, paced(export_workbook(found, batch.shape.date_fields)))
    elif extension == "csv":
        await download(name, "text/csv", paced(export_csv(found)))
    else:
        await download(name, "application/jsonl", paced(export_json_lines(found)))


async def results_of(batch: Batch, *, with_review: bool) -> Results:
    table, outputs, errors, shape = Table(), {}, {}, batch.shape
    remarks: dict[int, Any] = {}
    for chunk in batch.chunks:
        results = await batch.results_in(chunk)
        for index, row in (await batch.rows(chunk)).items():
            if shape.whole_list and (file := await batch.file_name(index)):
                row = {"file": file}  # or each record would repeat the whole document
            table.add(tuple(row), tuple(row.values()))
            result = results.get(index, RowResult({}, {}))
            if result.has_output:
                outputs[index] = result.output
            if result.error:
                errors[index] = result.error
            # What each line of the export is about: one of the row's records, or all of it.
            records = result.kept_records(()) if shape.whole_list else ()
            parts: list[Path] = [(number,) for number in records] or [()]
            remarks[index] = [
                _review_of(result, part, shape.columns) if with_review else {} for part in parts
            ]
            if result.unused:
                text = await batch.text(index)
                lines = (text[start:end].strip() for start, end in result.unused)
                remarks[index][0]["unused lines"] = "\n".join(lines)
    return Results(table, outputs, errors, remarks, fields=shape.columns)


def _review_of(result: RowResult, part: Path, columns: list[str]) -> dict[str, Any]:
    paths = (each["path"] for each in result.corrections.values())
    own = [path[len(part) :] for path in paths if tuple(path[: len(part)]) == part]
    changed = (str(path[0]) if path and list_of(path) != () else "output" for path in own)
    fields = {name: (*part, name) for name in columns} or {"output": part}
    return {
        "review": result.state.label,
        "corrected": "added"
        if part and result.is_added(part)
        else ", ".join(dict.fromkeys(changed)),
        **{
            f"{name} confidence": result.evidence(p).lowest_confidence for name, p in fields.items()
        },
    }
