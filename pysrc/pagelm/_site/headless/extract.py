"""`pagelm extract`: a table of records from files."""

import argparse
import hashlib
import os
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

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

from .cases import drawn, example_pairs, is_list, read_cases, read_fields
from .in_page import Json
from .inputs import files_named, read_table
from .journal import Journal, digest
from .worker import Worker, file_source, report

_SUFFIXES = (".xlsx", ".csv", ".jsonl")

# A row's own cells, and the answer for it.
Row = tuple[Json, Json]


def run(options: argparse.Namespace) -> bool:
    """Whether every row has its record."""
    out: Path = options.out
    if out.suffix.lower() not in _SUFFIXES or out.is_dir():
        raise InputError(f"--out must name a file that ends in {', '.join(_SUFFIXES)}.")
    fields = read_fields(options.fields)
    schema, many = fields.schema, options.all and not is_list(fields.schema)
    cases = read_cases(options.examples, schema) if options.examples else []
    if cases and not (cases := drawn(cases, schema, options.example_count)):
        raise InputError(f"No case of {options.examples} has the schema of {options.fields}.")
    journal = Journal(out.with_name(f".{out.name}.progress"))
    files = _inputs(options, journal, [options.fields, options.examples, *(c.file for c in cases)])
    out.parent.mkdir(parents=True, exist_ok=True)

    # Before the browser starts, so that what is noted of a table is seen before a long wait.
    as_rows = options.column or not (options.whole or options.all)
    tables = {f: _table(f, options) for f in files if as_rows and is_table(f.name)}
    rows: list[Row] = []
    with Worker(options) as worker:
        worker.prepare(schema, example_pairs(fields.examples, cases, many=many), [])
        extraction = _Extraction(worker, journal, many=many)
        for number, file in enumerate(files, 1):
            if file in tables:
                found = extraction.of_table(file, tables[file], is_named=len(files) > 1)
            else:
                found = extraction.of_file(file)
            for label, row in found:
                rows.append(row)
                report(f"[{number}/{len(files)}] {label}: {row[1].get('error', 'done')}")
    shape = Shape(Schema(schema), each_record=many)
    _write(out, _results(rows, shape), shape, journal)
    failed = sum("error" in answer for _, answer in rows)
    report(f"{len(rows) - failed:,} done, {failed:,} failed. The results are in {out}")
    return not failed


class _Extraction:
    """Its rows come with a label for the progress."""

    def __init__(self, worker: Worker, journal: Journal, *, many: bool) -> None:
        self._worker, self._journal, self._many = worker, journal, many

    def of_file(self, path: Path) -> Iterator[tuple[str, Row]]:
        name = os.fsencode(path).decode(errors="replace")
        try:
            source = file_source(path)
        except InputError as error:
            yield name, ({"file": name}, {"error": str(error)})
            return
        key, is_open = digest(self._worker.key, self._many, source), False

        def open_file() -> Json:
            nonlocal is_open
            opened = self._worker.call("open", source=source)
            is_open = "error" not in opened
            return opened

        def extract(part: int) -> Json:
            nonlocal is_open
            if not is_open and "error" in (opened := open_file()):
                return opened
            answer = self._worker.call("extract_part", number=part, many=self._many)
            is_open = self._worker.has_page
            return answer

        opened = self._journal.answer(key, open_file)
        if "error" in opened:
            yield name, ({"file": name}, opened)
        for part, inner in enumerate(opened.get("parts", ())):
            answer = self._journal.answer(digest(key, part), partial(extract, part))
            yield name + inner, ({"file": name + inner}, answer)

    def of_table(
        self, path: Path, read: tuple[Table, str] | InputError, *, is_named: bool
    ) -> Iterator[tuple[str, Row]]:
        name = os.fsencode(path).decode(errors="replace")
        if isinstance(read, InputError):
            yield name, ({"file": name}, {"error": str(read)})
            return
        table, column = read
        origin = {unused_name("file", table.columns): name} if is_named else {}
        for index in range(len(table)):
            cells, answer = table.row(index), {"error": "The row has no text in this column."}
            if (text := cell_text(cells.get(column))).strip():
                ask = partial(self._worker.call, "extract", source={"text": text}, many=self._many)
                answer = self._journal.answer(digest(self._worker.key, self._many, text), ask)
            yield f"{name}, row {index + 1:,} of {len(table):,}", (origin | cells, answer)


def _inputs(options: argparse.Namespace, journal: Journal, others: list[Path | None]) -> list[Path]:
    """The output may lie in a folder of inputs only if an earlier run wrote it."""
    out, files = options.out, files_named(options.files)
    if out.is_file():
        is_ours = journal.get(_digest_of([out.read_bytes()])) is not None
        for file in [*files, *others]:
            if file and file.exists() and file.samefile(out):
                if not (is_ours and files.get(file)):
                    raise InputError(f"{out} is one of the inputs.", advice="Give another --out.")
                del files[file]
    if not any(file.exists() for file in files):
        raise InputError(f"There are no files at {', '.join(options.files)}.")
    return list(files)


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
        chunks = list(export_workbook(results, shape.date_fields))
    else:
        export = export_csv if out.suffix.lower() == ".csv" else export_json_lines
        chunks = [chunk.encode(errors="replace") for chunk in export(results)]
    journal.keep(_digest_of(chunks), {})
    draft = out.with_name(f".{out.name}.part")
    try:
        draft.write_bytes(b"".join(chunks))
        draft.replace(out)
    finally:
        draft.unlink(missing_ok=True)


def _digest_of(chunks: Iterable[bytes]) -> str:
    return hashlib.sha256(b"".join(chunks)).hexdigest()
