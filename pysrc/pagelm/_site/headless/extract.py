"""`pagelm extract`: a table of records from files."""

import argparse
import hashlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from pagelm import InputError, Schema
from pagelm._app.batch.shape import Shape
from pagelm._app.batch.tables import (
    Results,
    Table,
    cell_text,
    export_csv,
    export_json_lines,
    export_workbook,
    is_table,
)
from pagelm._app.batch.tables.table import unused_name
from pagelm._site.cache import cache_dir

from .cases import drawn, example_pairs, is_list, read_cases, read_fields
from .in_page import Json
from .inputs import files_named, read_table
from .journal import Journal, digest
from .worker import Worker, file_source, report

_SUFFIXES = (".xlsx", ".csv", ".jsonl")

# A row's own cells, and the answer for it. Each comes with a label for the progress.
Row = tuple[Json, Json]


def run(options: argparse.Namespace) -> bool:
    """Whether every row has its record."""
    out: Path = options.out
    if out.suffix.lower() not in _SUFFIXES or out.is_dir():
        raise InputError(f"--out must name a file that ends in {', '.join(_SUFFIXES)}.")
    try:
        with FileLock(cache_dir() / "runs" / f"{digest(str(out.resolve()))}.lock", timeout=0):
            return _extract(options, out)
    except Timeout:
        raise InputError(f"Another run is writing {out}.", advice="Let it end first.") from None


def _extract(options: argparse.Namespace, out: Path) -> bool:
    fields = read_fields(options.fields)
    schema, many = fields.schema, options.all and not is_list(fields.schema)
    cases = read_cases(options.examples, schema) if options.examples else []
    if cases and not drawn(cases, schema, None):
        raise InputError(f"No case of {options.examples} has the schema of {options.fields}.")
    cases = drawn(cases, schema, options.example_count)
    journal = Journal(out.with_name(f".{out.name}.progress"))
    files = _inputs(options, journal, [case.file for case in cases if case.file])
    out.parent.mkdir(parents=True, exist_ok=True)

    # Before the browser starts, so that what is noted of a table is seen before a long wait.
    as_rows = options.column or not (options.whole or options.all)
    tables = {f: _table(f, options) for f in files if as_rows and is_table(f.name)}
    rows: list[Row] = []
    with Worker(options, journal) as worker:
        worker.prepare(schema, example_pairs(fields.examples, cases, many=many), [])
        for number, file in enumerate(files, 1):
            if file in tables:
                found = _of_table(worker, file, tables[file], many=many, is_named=len(files) > 1)
            else:
                found = _of_file(worker, file, many=many)
            for label, row in found:
                rows.append(row)
                report(f"[{number}/{len(files)}] {label}: {row[1].get('error', 'done')}")
    shape = Shape(Schema(schema), each_record=many)
    _write(out, _results(rows, shape), shape, journal)
    failed = sum("error" in answer for _, answer in rows)
    report(f"{len(rows) - failed:,} done, {failed:,} failed. The results are in {out}")
    return not failed


def _of_file(worker: Worker, path: Path, *, many: bool) -> Iterator[tuple[str, Row]]:
    name = _name_of(path)
    try:
        source = file_source(path)
    except InputError as error:
        yield name, ({"file": name}, {"error": str(error)})
        return
    for inner, answer in worker.extract_parts(source, many=many):
        yield name + inner, ({"file": name + inner}, answer)


def _of_table(
    worker: Worker, path: Path, read: tuple[Table, str] | InputError, *, many: bool, is_named: bool
) -> Iterator[tuple[str, Row]]:
    name = _name_of(path)
    if isinstance(read, InputError):
        yield name, ({"file": name}, {"error": str(read)})
        return
    table, column = read
    origin = {unused_name("file", table.columns): name} if is_named else {}
    for index in range(len(table)):
        cells, answer = table.row(index), {"error": "The row has no text in this column."}
        if (text := cell_text(cells.get(column))).strip():
            answer = worker.answer("extract", source={"text": text}, many=many)
        yield f"{name}, row {index + 1:,} of {len(table):,}", (origin | cells, answer)


def _name_of(path: Path) -> str:
    return os.fsencode(path).decode(errors="replace")


def _inputs(options: argparse.Namespace, journal: Journal, examples: list[Path]) -> list[Path]:
    """A folder's files are without the fields, the cases and an output that a run has written."""
    out, files = options.out, files_named(options.files)
    settings = [file for file in (options.fields, options.examples) if file]
    is_ours = out.is_file() and journal.get(_digest_of(out.read_bytes())) is not None
    left_out = [*settings, out] if is_ours else settings
    inputs = [f for f, in_folder in files.items() if not (in_folder and _is_among(f, left_out))]
    if _is_among(out, [*inputs, *settings, *examples]):
        raise InputError(f"{out} is one of the inputs.", advice="Give another --out.")
    if not any(file.exists() for file in inputs):
        raise InputError(f"There are no files at {', '.join(options.files)}.")
    return inputs


def _is_among(file: Path, others: list[Path]) -> bool:
    return os.path.exists(file) and any(os.path.exists(o) and file.samefile(o) for o in others)


def _table(path: Path, options: argparse.Namespace) -> tuple[Table, str] | InputError:
    try:
        return read_table(path, options)
    except InputError as error:
        return error


def _results(rows: list[Row], shape: Shape) -> Results:
    table, answers = Table(), {index: answer for index, (_, answer) in enumerate(rows)}
    for cells, _ in rows:
        table.add(tuple(cells), tuple(cells.values()))
    return Results(
        table,
        {index: answer["output"] for index, answer in answers.items() if "output" in answer},
        {index: answer["error"] for index, answer in answers.items() if "error" in answer},
        {index: _remarks(answer) for index, answer in answers.items()},
        fields=shape.columns,
    )


def _remarks(answer: Json) -> Any:
    """For a row, or for each record of its list, of which the first has the notes."""

    def under(path: str) -> Json:
        doubts = (each for each in answer.get("doubts", ()) if f"{each}/".startswith(f"{path}/"))
        names = ", ".join(each[len(path) + 1 :] or "output" for each in doubts)
        notes = " ".join(answer.get("notes", ())) if path in ("", "/0") else ""
        return {"to check": names or None, "notes": notes or None}

    output = answer.get("output")
    if output and isinstance(output, list) and all(isinstance(each, dict) for each in output):
        return [under(f"/{number}") for number in range(len(output))]
    return under("")


def _write(out: Path, results: Results, shape: Shape, journal: Journal) -> None:
    """The file appears whole or not at all."""
    if out.suffix.lower() == ".xlsx":
        content = b"".join(export_workbook(results, shape.date_fields))
    else:
        export = export_csv if out.suffix.lower() == ".csv" else export_json_lines
        content = "".join(export(results)).encode(errors="replace")
    journal.keep(_digest_of(content), {})
    draft = out.with_name(f".{out.name}.part")
    try:
        draft.write_bytes(content)
        draft.replace(out)
    finally:
        draft.unlink(missing_ok=True)


def _digest_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
