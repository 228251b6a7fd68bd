"""Lists of records: code finds the rows, the model says which column is which field, and code
copies the cells.

`listings` turns a document's tables into rows under their headings, and `totals` sets apart those
that are no records. The `column_map` gives each of the `fields` one of a row's `origins`, by the
`known_rows` of the examples and of the model, which is `asking`'s job. After `choosing` the tables
that hold the records, `copying` reads every row. Records that stand in no table are `prose`, which
is read by its `entries`. `unused` has what looks like a record and gave none. `finder` puts these
steps together, and `inner_lists` brings them to a list inside a record.
"""

from .finder import RowFinder
from .found import Gathered
from .inner_lists import extractor_for

__all__ = ["Gathered", "RowFinder", "extractor_for"]
