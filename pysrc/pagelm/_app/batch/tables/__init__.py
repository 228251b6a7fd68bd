"""Files of rows to extract from, and the same rows with the results added."""

from .export import Results, export_csv, export_json_lines
from .grid import NO_HEADER, WHOLE_OBJECT, WHOLE_WORKBOOK, Findings, Reading
from .importing import MAX_BYTES, TABLE_SUFFIXES, TableFile, check_size, is_table, is_workbook
from .table import DOCUMENT_COLUMNS, MAX_ROWS, Table, cell_text
from .workbook_export import export_workbook

__all__ = [
    "DOCUMENT_COLUMNS",
    "MAX_BYTES",
    "MAX_ROWS",
    "NO_HEADER",
    "TABLE_SUFFIXES",
    "WHOLE_OBJECT",
    "WHOLE_WORKBOOK",
    "Findings",
    "Reading",
    "Results",
    "Table",
    "TableFile",
    "cell_text",
    "check_size",
    "export_csv",
    "export_json_lines",
    "export_workbook",
    "is_table",
    "is_workbook",
]
