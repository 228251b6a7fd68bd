"""A file from a batch. The page gets its turn throughout."""

from pathlib import PurePosixPath
from typing import Any

from pagelm.ui._base.dom import download, paced
from pagelm.ui._base.files import load_workbook_library

from .row_result import RowResult
from .saved_batch import Batch
from .tables import Results, Table, export_csv, export_json_lines, export_workbook

FORMATS = {"xlsx": "Excel", "csv": "CSV", "jsonl": "JSON Lines"}
_WORKBOOK = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"


async def export_batch(batch: Batch, extension: str, *, with_review: bool) -> None:
    table, outputs, errors, remarks = Table(), {}, {}, {}
    for chunk in batch.chunks:
        results = await batch.results_in([chunk])
        for index, row in (await batch.rows(chunk)).items():
            table.add(tuple(row), tuple(row.values()))
            result = results.get(index, RowResult({}, {}))
            if result.has_output:
                outputs[index] = result.output
            if result.error:
                errors[index] = result.error
            if with_review:
                remarks[index] = _remarks(batch, result)
    found = Results(table, outputs, errors, remarks, fields=[n for n in batch.fields if n])
    name = f"{PurePosixPath(batch.header.name).stem}-results.{extension}"
    if extension == "xlsx":
        await load_workbook_library()
        await download(name, _WORKBOOK, paced(export_workbook(found, _date_fields(batch))))
    elif extension == "csv":
        await download(name, "text/csv", paced(export_csv(found)))
    else:
        await download(name, "application/jsonl", paced(export_json_lines(found)))


def _remarks(batch: Batch, result: RowResult) -> dict[str, Any]:
    changed = (each["field"] or "output" for each in result.corrections.values())
    confidence = {
        f"{name or 'output'} confidence": result.evidence(name).lowest_confidence
        for name in batch.fields
    }
    return {"review": result.status, "corrected": ", ".join(changed), **confidence}


def _date_fields(batch: Batch) -> list[str]:
    schema = batch.header.schema
    fields = schema.get("properties", {}) if isinstance(schema, dict) else {}
    return [
        n for n, each in fields.items() if isinstance(each, dict) and each.get("format") == "date"
    ]
