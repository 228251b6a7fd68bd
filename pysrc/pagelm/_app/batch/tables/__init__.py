"""Files of texts to extract from, and the same files with the results added."""

from .export import export_csv, export_json_lines
from .importing import MAX_BYTES, MAX_ROWS, check_size, read_files
from .table import Table, cell_text

__all__ = [
    "MAX_BYTES",
    "MAX_ROWS",
    "Table",
    "cell_text",
    "check_size",
    "export_csv",
    "export_json_lines",
    "read_files",
]
